//! What a finished sweep holds.

use crate::common::{Ran, Sandbox};

const CASE_COLUMNS: &str = "case_id,instance_id,problem,board_shape,rows,cols,squares,board_seed,start,start_row,\
                            start_col,k,closed,solver,order,seed,status";

#[test]
fn the_starter_config_gives_the_same_bytes_on_any_number_of_jobs() {
    let sandbox = Sandbox::new();
    sandbox.ok("init new/sweep.toml");
    sandbox.run("init new/sweep.toml").exits(2).says("never overwrites");
    let cases = sandbox.ok("plan new/sweep.toml --format json").json()["cases"].as_u64().unwrap();
    assert!((200..1000).contains(&cases));
    let table = sandbox.ok("run new/sweep.toml --jobs 1").stdout;
    assert!(table.contains("warnsdorff:roth"), "{table}");
    assert_eq!(sandbox.ok("run new/sweep.toml --jobs 3 --out three --quiet").stdout, "");
    assert_eq!(sandbox.read("results/sweep/results.csv"), sandbox.read("three/results.csv"));
    assert_eq!(sandbox.rows("three/results.csv").len() as u64, cases);
    assert_eq!(sandbox.files("three").len(), 3);
}

#[test]
fn the_columns_are_the_promised_ones() {
    let sandbox = Sandbox::with_config(
        "[[probability]]\nn = 4\nk = 2\n[[tour]]\nboards = \"3x4\"\nsolvers = \"warnsdorff\"\nnode_limit = 99\ntime_limit = 60.5",
    );
    sandbox.ok("run sweep.toml --out out");
    let results = sandbox.read("out/results.csv");
    let lines: Vec<_> = results.lines().collect();
    let own = "probability,log10_probability,percent,std_error,visited,tour_exists,tours,nodes,node_limit,time_limit_s,detail,piece,end_row,end_col,last_row,last_col";
    assert_eq!(lines[0], format!("{CASE_COLUMNS},{own}"));
    assert_eq!(
        lines[1][36..],
        format!(
            "probability,rect,4,4,16,,corner,0,0,2,,dp,,,solved,0.125,{},12,,,,,,,10.0,,knight,,,,",
            0.125f64.log10()
        )
    );
    assert_eq!(
        &lines[2][36..],
        "tour,rect,3,4,12,,corner,0,0,,FALSE,warnsdorff,81726354,,solved,,,,,12,TRUE,,12,99,60.5,,knight,,,2,3"
    );
    assert!(sandbox.read("out/timings.csv").starts_with(&format!(
        "{CASE_COLUMNS},repetition,iterations,wall_ns,cpu_ns,run_id,piece,end_row,end_col,peak_bytes,metrics\n"
    )));
}

#[test]
fn a_count_that_a_double_cannot_hold_is_a_string_in_json() {
    let sandbox = Sandbox::with_config("repeats = 1\n[[count]]\nm = 3\nn = [10, 40]\nclosed = true");
    sandbox.ok("run sweep.toml --out out");
    let rows = sandbox.rows("out/results.csv");
    let shown = |row: &crate::common::Row| {
        sandbox.ok(&format!("show out {} --format json", row["case_id"])).json()["tours"].clone()
    };
    assert_eq!([shown(&rows[0]), shown(&rows[1])], [serde_json::json!(32), serde_json::json!(rows[1]["tours"])]);
}

#[test]
fn short_solves_are_batched_and_a_limited_case_has_one_sample() {
    let sandbox = Sandbox::with_config(
        "min_sample = \"20ms\"\n[[tour]]\nn = 6\nsolvers = [\"warnsdorff\", \"backtracking\"]\nnode_limit = 100",
    );
    sandbox.ok("run sweep.toml --out out");
    let samples = sandbox.rows("out/timings.csv");
    let labels: Vec<_> = samples.iter().map(|row| format!("{} {}", row["status"], row["repetition"])).collect();
    assert_eq!(labels, ["solved 0", "solved 1", "solved 2", "node_limit 0"]);
    for sample in &samples[..3] {
        let [iterations, wall, cpu] =
            ["iterations", "wall_ns", "cpu_ns"].map(|column| sample[column].parse::<f64>().unwrap());
        assert!(iterations * (wall + 0.01) >= 20e6 && cpu > 0.0, "{sample:?}");
    }
    assert!(sandbox.read("out/manifest.json").contains(&samples[0]["run_id"]));
}

#[test]
fn a_single_command_gives_the_row_of_a_sweep() {
    let sandbox = Sandbox::with_config(
        "[[tour]]\nboards = \"9x11\"\nshapes = \"holes:3%\"\nboard_seeds = 4\nstarts = \"random\"\n\
         solvers = \"warnsdorff:random\"\nseeds = 7",
    );
    sandbox.ok("run sweep.toml --out out");
    let row = &sandbox.rows("out/results.csv")[0];
    let flags = "--shape holes:0.03 --board-seed 4 --start random --solver warnsdorff:random --seed 7 --format json";
    let object = sandbox.run(&format!("tour 9x11 {flags}")).json();
    assert_eq!([&object["case_id"], &object["status"]], [&row["case_id"], &row["status"]]);
    assert_eq!(object["path"].as_array().unwrap().len().to_string(), row["visited"]);
}

#[test]
fn tour_prints_the_board_or_says_why_not() {
    let sandbox = Sandbox::new();
    sandbox.write("ring.txt", "...\n.#.\n...\n");
    assert_eq!(sandbox.ok("tour ring.txt --closed --solver backtracking").stdout, "0 3 6\n5 # 1\n2 7 4\n");
    assert_eq!(sandbox.ok("tour ring.txt --solver backtracking --format csv").stdout, "0,3,6\n5,,1\n2,7,4\n");
    assert_eq!(sandbox.run("tour 4").exits(1).says("there is no tour").stdout, "");
    sandbox.run("tour 5 --start 0,2 --order 36875124 --solver warnsdorff").exits(1).says("gave up after 17 of 25");
    sandbox.run("tour ring.txt --start 1,1").exits(2).says("no square 1,1");
    sandbox.run("tour 8 --solver dp").exits(2).says("does not solve tour");
    let limited = sandbox.run("tour 8 --solver backtracking --node-limit 1e3 --format json").exits(1).json();
    assert_eq!(
        [&limited["status"], &limited["nodes"], &limited["path"]].map(ToString::to_string),
        ["\"node_limit\"", "1000", "null"]
    );
}

#[test]
fn a_printed_board_reads_back_in_both_formats() {
    let sandbox = Sandbox::new();
    let mask = sandbox.ok("board 7x9 --shape balanced-holes:0.2 --board-seed 5").stdout;
    sandbox.write("mask.txt", &mask);
    sandbox.write("mask.csv", sandbox.ok("board mask.txt --format csv").stdout);
    assert_eq!(mask.matches('#').count(), 12);
    assert_eq!(sandbox.ok("board mask.csv").stdout, mask);
}

#[test]
fn a_refused_config_writes_nothing() {
    let sandbox = Sandbox::with_config("[[tour]]\nn = 8\nsolvers = [\"warnsdorff\", \"bactracking\"]\n");
    sandbox.run("run sweep.toml").exits(2).says("sweep.toml:3:26").says("did you mean `backtracking`?");
    assert!(!sandbox.path("results").exists());
}

#[test]
#[cfg(unix)]
fn a_closed_pipe_is_no_error_and_colour_needs_a_terminal() {
    let sandbox = Sandbox::new();
    for command in ["tour 400", "tour 400 --format json", "board 2000", "completions zsh"] {
        let script = format!("(knightsweep {command}; echo exit $? >&2) | head -c 1");
        assert_eq!(Ran::from(sandbox.shell(&script).output().unwrap()).stderr, "exit 0\n", "{command}");
    }
    let is_coloured = |variables: &[(&str, &str)]| {
        let output =
            sandbox.command("board missing.txt").env_remove("NO_COLOR").envs(variables.iter().copied()).output();
        output.unwrap().stderr.contains(&0x1b)
    };
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[]) && !is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}
