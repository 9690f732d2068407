//! Whatever happens to a sweep, no finished case is lost and none is counted twice.
#![cfg(target_os = "linux")]

use std::fs;

use crate::common::{Ran, Running, Sandbox, wait_until};

/// Solved cases, node limits, dead ends and unsupported ones.
const SMALL: &str = r#"
repeats = 2
min_sample = 0
time_limit = "1h"
[[probability]]
n = 5
k = [2, 9]
[[tour]]
n = "4..5"
starts = ["corner", "0,1"]
solvers = ["backtracking", "warnsdorff:squirrel-cull"]
node_limit = 5000
"#;

/// Batches make this last a few seconds on any machine.
const STEADY: &str = r#"
repeats = 2
min_sample = "4ms"
time_limit = "1h"
[[tour]]
n = "5..8"
starts = "all"
solvers = ["warnsdorff", "warnsdorff:roth"]
"#;

/// One case never ends.
const ENDLESS: &str = r#"
time_limit = "1h"
[[probability]]
n = 8
k = [1, 2, 3, 60]
solvers = "recursive"
"#;

const RUN: &str = "run sweep.toml --out out --jobs 2";

/// `results.csv`, and which samples `timings.csv` has.
fn content(sandbox: &Sandbox, folder: &str) -> (String, Vec<(String, String)>) {
    let samples = sandbox.rows(&format!("{folder}/timings.csv"));
    let samples = samples.iter().map(|row| (row["case_id"].clone(), row["repetition"].clone()));
    (sandbox.read(&format!("{folder}/results.csv")), samples.collect())
}

fn undisturbed(config: &str) -> (String, Vec<(String, String)>) {
    let sandbox = Sandbox::with_config(&config.replace("4ms", "0"));
    sandbox.ok(RUN);
    content(&sandbox, "out")
}

fn rows_written(sandbox: &Sandbox) -> usize {
    fs::read_to_string(sandbox.path("out/results.csv")).map_or(0, |text| text.matches('\n').count().saturating_sub(1))
}

#[test]
fn a_file_cut_off_anywhere_is_made_whole() {
    let sandbox = Sandbox::with_config(SMALL);
    sandbox.ok(RUN);
    let (whole, files) = (content(&sandbox, "out"), sandbox.files("out"));
    for (name, bytes) in &files {
        let line_ends = bytes.iter().enumerate().filter(|(_, byte)| **byte == b'\n').step_by(5);
        let cuts = line_ends.flat_map(|(end, _)| [end - 1, end, end + 1]).chain([0, 1, 20, bytes.len() / 2]);
        for cut in cuts {
            files.iter().for_each(|(name, bytes)| sandbox.write(name, bytes));
            sandbox.write(name, &bytes[..cut]);
            sandbox.ok(RUN);
            assert_eq!(content(&sandbox, "out"), whole, "{name} cut at {cut}");
        }
    }
}

#[test]
fn a_cut_off_manifest_is_written_again_and_no_case_runs_again() {
    let sandbox = Sandbox::with_config(SMALL);
    sandbox.ok(RUN);
    let manifest = sandbox.read("out/manifest.json");
    sandbox.write("out/manifest.json", &manifest[..manifest.find("\"sweep\"").unwrap()]);
    sandbox.run("compare out").exits(2).says("`run` on this folder mends it");
    sandbox.ok(RUN).says("cut off").says("nothing to run");
    assert_eq!(sandbox.ok("status out --format json").json()["complete"], true);
    sandbox.ok("report out");
}

#[test]
fn killing_a_run_again_and_again_loses_nothing_that_was_written() {
    let sandbox = Sandbox::with_config(STEADY);
    let mut kept = String::new();
    for rows in [0, 1, 100, 200] {
        let running = Running::start(sandbox.command(RUN));
        wait_until(|| sandbox.path("out").exists() && rows_written(&sandbox) >= rows);
        running.signal("KILL");
        running.wait();
        kept = fs::read_to_string(sandbox.path("out/timings.csv")).unwrap_or_default();
    }
    sandbox.ok(RUN);
    assert_eq!(content(&sandbox, "out"), undisturbed(STEADY));
    let timings = sandbox.read("out/timings.csv");
    assert!(kept.lines().take(400).all(|line| timings.contains(line)), "finished cases ran again");
}

#[test]
#[cfg_attr(platform = "portable", ignore = "needs SIGXFSZ")]
fn a_failed_write_is_reported_and_then_resumed() {
    let sandbox = Sandbox::with_config(&STEADY.replace("4ms", "0"));
    for blocks in [1, 9, 40] {
        let full_disk = sandbox.shell(&format!("ulimit -f {blocks}; exec knightsweep {RUN}")).output().unwrap();
        Ran::from(full_disk).exits(1).says("cannot write").says("run the same command again");
    }
    sandbox.ok(RUN);
    assert_eq!(content(&sandbox, "out"), undisturbed(STEADY));
}

#[test]
fn a_signal_keeps_what_is_finished_and_writes_no_row_for_what_is_not() {
    let warning = cfg!(not(platform = "portable")).then_some(("USR1", 138));
    for (signal, code) in [("INT", 130), ("TERM", 143)].into_iter().chain(warning) {
        let sandbox = Sandbox::with_config(ENDLESS);
        let running = Running::start(sandbox.command(&format!("{RUN} --fresh")));
        wait_until(|| rows_written(&sandbox) == 3);
        running.signal(signal);
        let stopped = running.wait().exits(code).says("to resume, run:");
        assert!(!stopped.stderr.contains("--fresh"), "that command would start again");
        assert_eq!((rows_written(&sandbox), sandbox.rows("out/timings.csv").len()), (3, 9));
    }
}

#[test]
fn a_live_run_ignores_a_hang_up_under_nohup_and_shuts_out_a_second() {
    let sandbox = Sandbox::with_config(ENDLESS);
    let running = Running::start(sandbox.shell(&format!("exec nohup knightsweep {RUN}")));
    wait_until(|| rows_written(&sandbox) == 3);
    running.signal("HUP");
    sandbox.run(RUN).exits(2).says("in use");
    sandbox.run(&format!("{RUN} --fresh")).exits(2).says("in use");
    let status = sandbox.ok("status out --format json").json();
    assert_eq!([&status["done"], &status["left"], &status["live"]].map(ToString::to_string), ["3", "1", "true"]);
    running.signal("KILL");
    assert_eq!(running.wait().code, None);
    assert_eq!(sandbox.ok("status out --format json").json()["live"], false);
    sandbox.run(&format!("{RUN} --stop-after 100ms")).exits(3).says("to resume");
}

#[test]
fn a_partial_sweep_is_balanced_over_solvers_even_across_blocks() {
    let block = |solver| format!("[[tour]]\nn = \"5..30\"\nstarts = \"all\"\nsolvers = \"{solver}\"\n");
    let sandbox =
        Sandbox::with_config(&format!("min_sample = \"2ms\"\n{}{}", block("warnsdorff"), block("warnsdorff:roth")));
    let running = Running::start(sandbox.command("run sweep.toml --out out --jobs 1"));
    wait_until(|| rows_written(&sandbox) >= 40);
    running.signal("TERM");
    running.wait().exits(143);
    let rows = sandbox.rows("out/results.csv");
    assert!(rows.chunks_exact(2).all(|pair| pair[0]["instance_id"] == pair[1]["instance_id"]));
    assert!(rows.chunks_exact(2).any(|pair| pair[0]["solver"] < pair[1]["solver"]), "one solver always goes first");
    assert!(rows.chunks_exact(2).any(|pair| pair[0]["solver"] > pair[1]["solver"]), "one solver always goes first");
}

#[test]
fn damage_and_newer_formats_are_refused_by_name_and_left_as_they_are() {
    let sandbox = Sandbox::with_config(SMALL);
    sandbox.ok(RUN);
    let files = sandbox.files("out");
    let line = |name: &str| sandbox.read(name).lines().nth(2).unwrap().to_owned() + "\n";
    let (row, sample) = (line("out/results.csv"), line("out/timings.csv"));
    for (name, from, to, message) in [
        ("out/results.csv", &*row, "garbage\n", "results.csv is damaged at line 3"),
        ("out/results.csv", &row, &row.repeat(2), "line 4: its case has a row already"),
        ("out/results.csv", &row, &row.replace(",5,5,", ",5,6,"), "ids do not match"),
        ("out/results.csv", &row, &row.replace("solved", "sol\0ed"), "`status` cannot be read"),
        ("out/results.csv", &row, "\ngarbage\n", "results.csv is damaged at line 4"),
        ("out/results.csv", &row, &row.replace("rect", "\"rect"), "line 3"),
        ("out/results.csv", "case_id", "id", "results.csv does not begin with"),
        ("out/timings.csv", &sample, &sample.repeat(2), "timings.csv is damaged at line 4"),
        ("out/timings.csv", &sample, &sample[..30], "timings.csv is damaged at line 3"),
        ("out/manifest.json", "\"format_version\": 3", "\"format_version\": 4", "newer"),
        ("out/manifest.json", "\"runs\"", "\"ru", "manifest.json is damaged"),
    ] {
        files.iter().for_each(|(name, bytes)| sandbox.write(name, bytes));
        sandbox.write(name, sandbox.read(name).replacen(from, to, 1));
        let before = sandbox.files("out");
        sandbox.run(RUN).exits(2).says(message);
        assert_eq!(sandbox.files("out"), before, "{message}");
    }
    sandbox.ok(&format!("{RUN} --fresh")).says("out.old-1");
}

#[test]
fn someone_elses_folder_is_never_touched() {
    for (name, content) in
        [("thesis.tex", "x"), ("results.csv", "a,b\n1,2\n"), ("manifest.json", "{\"name\": \"app\"}")]
    {
        let sandbox = Sandbox::with_config(SMALL);
        sandbox.write(&format!("out/{name}"), content);
        let before = sandbox.files("out");
        sandbox.run(RUN).exits(2).says(name);
        sandbox.run(&format!("{RUN} --fresh")).exits(2).says(name);
        assert_eq!(sandbox.files("out"), before);
    }
}

#[test]
fn an_unwritable_folder_fails_before_any_work() {
    let sandbox = Sandbox::with_config(ENDLESS);
    // Not even root can make a folder there.
    sandbox.run("run sweep.toml --out /proc/knightsweep").exits(1).says("cannot write /proc/knightsweep");
    sandbox.run("run sweep.toml --out sweep.toml").exits(2).says("is a file");
}
