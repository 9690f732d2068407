//! Folders that a release wrote, which every later release must open whole.

mod common;

use std::fs;
use std::path::Path;

use common::{Sandbox, parse_csv};

const FILES: [&str; 7] = [
    "sweep.toml",
    "heart.txt",
    "out/manifest.json",
    "out/results.csv",
    "out/timings.csv",
    "out/retired/results.csv",
    "out/retired/timings.csv",
];

fn format_1() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in FILES {
        sandbox.write(
            name,
            fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/format-1").join(name)).unwrap(),
        );
    }
    sandbox
}

#[test]
fn it_is_finished_as_it_stands() {
    let sandbox = format_1();
    let before = ["out/results.csv", "out/timings.csv"].map(|name| sandbox.rows(name));
    sandbox.ok("run sweep.toml --out out").says("nothing to run");
    assert_eq!(["out/results.csv", "out/timings.csv"].map(|name| sandbox.rows(name)), before);
}

#[test]
fn it_resumes_after_a_cut_with_the_rows_that_it_had() {
    let sandbox = format_1();
    let whole = sandbox.read("out/results.csv");
    sandbox.write("out/results.csv", &whole[..whole.len() - 200]);
    sandbox.ok("run sweep.toml --out out").says("running 2 cases");
    assert_eq!(sandbox.rows("out/results.csv"), parse_csv(&whole));
}

#[test]
fn its_retired_rows_come_back_without_a_rerun() {
    let sandbox = format_1();
    let rows = sandbox.rows("out/results.csv").len() + sandbox.rows("out/retired/results.csv").len();
    sandbox.write("sweep.toml", sandbox.read("sweep.toml").replace("\"4..6\"", "\"4..7\""));
    sandbox.ok("run sweep.toml --out out").says("nothing to run");
    assert_eq!(sandbox.rows("out/results.csv").len(), rows);
}

#[test]
fn it_compares_reports_merges_and_replays() {
    let sandbox = format_1();
    let rows = sandbox.rows("out/results.csv");
    let scores = parse_csv(&sandbox.ok("compare out --format csv").stdout);
    let compared: usize = scores.iter().map(|score| score["cases"].parse::<usize>().unwrap()).sum();
    assert_eq!(compared, rows.iter().filter(|row| row["status"] != "unsupported").count());

    sandbox.ok("report out");
    assert!(sandbox.read("out/report/index.html").contains("warnsdorff:random"));

    sandbox.ok("merge out --out merged");
    assert_eq!(sandbox.rows("merged/results.csv"), rows);

    let on_mask = rows.iter().find(|row| row["board_shape"] == "mask:heart" && row["solver"] == "warnsdorff:random");
    sandbox.ok(&format!("show out {}", on_mask.unwrap()["case_id"]));
}
