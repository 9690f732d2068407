//! Folders that a release wrote, which every later release must open whole.

use std::fs;
use std::path::Path;

use crate::common::{Row, Sandbox, parse_csv};

const FILES: [&str; 7] = [
    "sweep.toml",
    "heart.txt",
    "out/manifest.json",
    "out/results.csv",
    "out/timings.csv",
    "out/retired/results.csv",
    "out/retired/timings.csv",
];

fn copy_of(fixture: &str, files: &[&str]) -> Sandbox {
    let (sandbox, folder) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(fixture));
    files.iter().for_each(|name| sandbox.write(name, fs::read(folder.join(name)).unwrap()));
    sandbox
}

fn format_1() -> Sandbox {
    copy_of("format-1", &FILES)
}

const CSVS: [&str; 4] = ["out/results.csv", "out/timings.csv", "out/retired/results.csv", "out/retired/timings.csv"];

/// The rows of a file of format 1, as this release has them.
fn migrated(sandbox: &Sandbox, name: &str) -> Vec<Row> {
    let new: &[&str] =
        if name.ends_with("timings.csv") { &["peak_bytes", "metrics"] } else { &["last_row", "last_col"] };
    let mut rows = sandbox.rows(name);
    for row in &mut rows {
        for decimal in ["probability", "log10_probability", "std_error", "time_limit_s", "wall_ns", "cpu_ns"] {
            if let Some(cell) = row.get_mut(decimal).filter(|cell| cell.parse::<i64>().is_ok()) {
                cell.push_str(".0");
            }
        }
        row.extend(["end_row", "end_col"].iter().chain(new).map(|&column| (column.into(), String::new())));
        row.insert("piece".into(), "knight".into());
    }
    rows
}

#[test]
fn format_1_is_migrated_whole_and_has_the_ids_of_a_fresh_run() {
    let sandbox = format_1();
    let before = CSVS.map(|name| migrated(&sandbox, name));
    sandbox.ok("run sweep.toml --out out").says("nothing to run");
    assert_eq!(CSVS.map(|name| sandbox.rows(name)), before);
    assert!(sandbox.read("out/manifest.json").contains("\"format_version\": 3"));
    sandbox.ok("run sweep.toml --out fresh");
    let ids = |rows: &[Row]| Vec::from_iter(rows.iter().map(|row| row["case_id"].clone() + &row["instance_id"]));
    assert_eq!(ids(&sandbox.rows("fresh/results.csv")), ids(&before[0]));
}

#[test]
fn a_migration_that_is_killed_at_any_step_is_finished_or_begun_again() {
    let done = format_1();
    done.ok("run sweep.toml --out out");
    // In the order of their renames.
    let files = [CSVS[3], CSVS[2], CSVS[1], CSVS[0], "out/manifest.json"];
    for renamed in [None, Some(0), Some(1), Some(2), Some(3), Some(4), Some(5)] {
        let sandbox = format_1();
        for (index, name) in files.iter().enumerate() {
            let (folder, file) = name.rsplit_once('/').unwrap();
            match renamed {
                None => sandbox.write(&format!("{folder}/.{file}.new"), &done.read(name)[..300]),
                Some(count) if index < count => sandbox.write(name, done.read(name)),
                Some(_) => sandbox.write(&format!("{folder}/.{file}.new"), done.read(name)),
            }
        }
        sandbox.write(if renamed.is_some() { "out/.swapping" } else { "out/.scratch" }, "");
        assert_eq!(sandbox.ok("compare out").stdout, done.ok("compare out").stdout);
        sandbox.ok("run sweep.toml --out out").says("nothing to run");
        assert_eq!(CSVS.map(|name| sandbox.read(name)), CSVS.map(|name| done.read(name)));
        assert_eq!(sandbox.files("out").len(), files.len());
    }
}

#[test]
fn format_1_resumes_after_a_cut_with_the_rows_that_it_had() {
    let sandbox = format_1();
    let (whole, mut rows) = (sandbox.read("out/results.csv"), migrated(&sandbox, "out/results.csv"));
    rows.iter_mut().for_each(|row| row.retain(|column, _| !column.starts_with("last_")));
    sandbox.write("out/results.csv", &whole[..whole.len() - 200]);
    sandbox.ok("run sweep.toml --out out").says("running 2 cases");
    assert_eq!(sandbox.rows_without_last_square("out/results.csv"), rows);
}

#[test]
fn a_part_of_format_1_merges_with_a_new_shard_either_way() {
    for out in ["out", "new", "both"] {
        let sandbox = format_1();
        let (old, rows) = (sandbox.read("out/results.csv"), migrated(&sandbox, "out/results.csv"));
        sandbox.ok("run sweep.toml --shard 1/2 --out new");
        let new = sandbox.read("new/results.csv");
        let rest = old.lines().filter(|line| line.starts_with("case_id") || !new.contains(&line[..17]));
        sandbox.write("out/results.csv", rest.map(|line| format!("{line}\n")).collect::<String>());
        sandbox.ok(&format!("merge out new --out {out}"));
        let answers = |rows: &[Row]| Vec::from_iter(rows.iter().map(|row| row["case_id"].clone() + &row["status"]));
        assert_eq!(answers(&sandbox.rows(&format!("{out}/results.csv"))), answers(&rows));
    }
}

#[test]
fn retired_rows_of_format_1_come_back_without_a_rerun() {
    let sandbox = format_1();
    let rows = sandbox.rows("out/results.csv").len() + sandbox.rows("out/retired/results.csv").len();
    sandbox.write("sweep.toml", sandbox.read("sweep.toml").replace("\"4..6\"", "\"4..7\""));
    sandbox.ok("run sweep.toml --out out").says("nothing to run");
    assert_eq!(sandbox.rows("out/results.csv").len(), rows);
}

#[test]
fn format_1_compares_reports_merges_and_replays() {
    let sandbox = format_1();
    let (rows, before) = (migrated(&sandbox, "out/results.csv"), FILES.map(|name| sandbox.read(name)));
    let scores = parse_csv(&sandbox.ok("compare out --format csv").stdout);
    let compared: usize = scores.iter().map(|score| score["cases"].parse::<usize>().unwrap()).sum();
    assert_eq!(compared, rows.iter().filter(|row| row["status"] != "unsupported").count());

    sandbox.ok("report out");
    assert!(sandbox.read("out/report/index.html").contains("warnsdorff:random"));

    sandbox.ok("merge out --out merged");
    assert_eq!(sandbox.rows("merged/results.csv"), rows);

    let on_mask = rows.iter().find(|row| row["board_shape"] == "mask:heart" && row["solver"] == "warnsdorff:random");
    sandbox.ok(&format!("show out {}", on_mask.unwrap()["case_id"]));
    sandbox.ok("status out");
    sandbox.ok("diff out merged");
    assert_eq!(FILES.map(|name| sandbox.read(name)), before);
}

#[test]
fn a_count_that_gave_up_at_64_bits_runs_again() {
    let sandbox = Sandbox::with_config("repeats = 1\n[[count]]\nboards = '3x60'\nclosed = true");
    sandbox.ok("run sweep.toml --out out");
    let (results, tours) = (sandbox.read("out/results.csv"), sandbox.rows("out/results.csv")[0]["tours"].clone());
    assert!(tours.parse::<u128>().unwrap() > u64::MAX.into());
    let (head, _) = results.split_once(",solved,").unwrap();
    sandbox.write(
        "out/results.csv",
        format!("{head},gave_up,,,,,,TRUE,,,,10.0,the count does not fit in 64 bits,knight,,,,\n"),
    );
    sandbox.ok("run sweep.toml --out out").says("running 1 case");
    assert_eq!(sandbox.read("out/results.csv"), results);
    assert!(sandbox.ok("compare out").stdout.contains(&tours));
}

const PLAIN_FILES: [&str; 4] = ["sweep.toml", "out/manifest.json", "out/results.csv", "out/timings.csv"];

#[test]
fn formats_2_and_3_open_whole_and_have_the_ids_of_a_fresh_run() {
    for fixture in ["format-2", "format-3"] {
        let sandbox = copy_of(fixture, &PLAIN_FILES);
        let mut rows = sandbox.rows("out/results.csv");
        sandbox.ok("export out --out all.csv --paths");
        assert_eq!(sandbox.rows("all.csv").len(), rows.len());
        sandbox.ok("report out");
        sandbox.ok("run sweep.toml --out out").says("nothing to run");
        for row in &mut rows {
            ["last_row", "last_col"].into_iter().for_each(|column| _ = row.entry(column.into()).or_default());
        }
        assert_eq!(sandbox.rows("out/results.csv"), rows);
        sandbox.ok("run sweep.toml --out fresh");
        let answer = |row: &Row| ["case_id", "instance_id", "status", "tours"].map(|column| row[column].clone());
        assert!(sandbox.rows("fresh/results.csv").iter().map(answer).eq(rows.iter().map(answer)), "{fixture}");
    }
}

#[test]
fn rows_without_a_last_square_agree_with_new_ones_and_can_be_given_one() {
    let sandbox = copy_of("format-2", &PLAIN_FILES);
    sandbox.run("plot out --kind stuck --out map.svg").exits(2).says("--retry gave_up");
    sandbox.ok("run sweep.toml --out fresh");
    // The counts of this folder took other numbers of nodes, which `merge` would take for a conflict.
    sandbox.ok("run sweep.toml --out out --rerun pruned");
    sandbox.ok("merge out fresh --out both");
    sandbox.ok("run sweep.toml --out out --retry gave_up");
    sandbox.ok("plot out --kind stuck --out map.svg");
}
