//! `compare`, `diff`, `report` and `show` on real sweeps.

use crate::common::{Sandbox, parse_csv};

const SWEEP: &str = r#"
repeats = 2
min_sample = "0s"

[[probability]]
n = "4..8"
k = "1..64 times 2"
solvers = ["dp-plain", "dp"]

[[tour]]
shapes = ["rect", "torus"]
n = "4..8"
starts = "all"
solvers = ["warnsdorff", "backtracking"]
node_limit = 2000
"#;

/// Every way to name a case, with limits low enough that many cases are hard.
const ODD_SWEEP: &str = r#"
repeats = 1
min_sample = "0s"

[[tour]]
shapes = ["holes:0.1", "mobius"]
n = 7
board_seeds = "3..4"
starts = "random"
solvers = ["warnsdorff:random", "backtracking"]
orders = "56781234"
seeds = 9
closed = true
node_limit = 40

[[tour]]
boards = "=<b>a&b_$1.txt"
solvers = "warnsdorff"

[[count]]
n = 5

[[probability]]
shapes = "disc"
n = 9
k = [2, 9]
solvers = ["recursive", "monte-carlo:100"]
seeds = 5
node_limit = 1000
"#;

/// A sandbox with the sweep's results in `out`.
fn swept(config: &str) -> Sandbox {
    let sandbox = Sandbox::with_config(config);
    sandbox.write("=<b>a&b_$1.txt", "...\n.#.\n...\n");
    sandbox.swept()
}

/// Copies `out` to a folder, passing each row of both CSVs through `edit`. A row that it empties is dropped.
fn copy_with(sandbox: &Sandbox, folder: &str, edit: impl Fn(&str, &mut Vec<String>)) {
    sandbox.write(&format!("{folder}/manifest.json"), sandbox.read("out/manifest.json"));
    for file in ["results.csv", "timings.csv"] {
        let lines = sandbox.read(&format!("out/{file}"));
        let lines = lines.lines().enumerate().filter_map(|(number, line)| {
            let mut cells: Vec<String> = line.split(',').map(String::from).collect();
            if number > 0 {
                edit(file, &mut cells);
            }
            (!cells.is_empty()).then(|| cells.join(",") + "\n")
        });
        sandbox.write(&format!("{folder}/{file}"), lines.collect::<String>());
    }
}

const SOLVER: usize = 13;
const PROBABILITY: usize = 17;
const CPU_NS: usize = 20;

/// A copy in which one solver takes `factor` microseconds, and all others one.
fn copy_with_times(sandbox: &Sandbox, folder: &str, solver: &str, factor: u32) {
    copy_with(sandbox, folder, |file, cells| {
        if file == "timings.csv" {
            cells[CPU_NS] = (1000 * if cells[SOLVER] == solver { factor } else { 1 }).to_string();
        }
    });
}

#[test]
fn compare_has_the_promised_columns_and_agrees_with_the_rows() {
    let sandbox = swept(SWEEP);
    copy_with_times(&sandbox, "timed", "backtracking", 4);
    let csv = sandbox.ok("compare timed --baseline backtracking --by board_shape --format csv").stdout;
    assert!(csv.starts_with(
        "problem,solver,board_shape,cases,solved,no_tour,gave_up,limited,failed,solvable,success_rate,success_low,\
         success_high,par2_s,common,time_ratio,ratio_low,ratio_high,p_success,p_time,largest_solved,skipped,\
         success_max,wrong_answers,timed,unchecked,mixed_times\n"
    ));
    let (scores, rows) = (parse_csv(&csv), sandbox.rows("out/results.csv"));
    assert_eq!(scores.len(), 6);
    for score in &scores {
        let own = rows.iter().filter(|row| ["solver", "board_shape"].iter().all(|&name| row[name] == score[name]));
        assert_eq!(score["solved"], own.filter(|row| row["status"] == "solved").count().to_string());
        let expected = if score["solver"] == "warnsdorff" { 0.25 } else { 1.0 };
        assert!((score["time_ratio"].parse::<f64>().unwrap() - expected).abs() < 1e-9, "{score:?}");
    }
    let text = sandbox.ok("compare timed --baseline backtracking").stdout.replace("\n  ", " ");
    assert!(text.split("Findings").nth(1).unwrap().contains("4.00 times as fast"), "{text}");
    let growth = parse_csv(&sandbox.ok("compare timed --growth --format csv").stdout);
    assert_eq!([&growth[0]["law"], &growth[0]["exponent"]], ["none", ""], "a flat time is no law of growth");
}

#[test]
fn where_chooses_rows_and_mistakes_are_refused() {
    let sandbox = swept(SWEEP);
    let chosen = r#"compare out --where "board_shape == 'torus' and cols > 7 and solver != warnsdorff" --format json"#;
    assert_eq!(sandbox.ok(chosen).json()["cases"], 64);
    sandbox.run("compare out --baseline warnsdorf").exits(2).says("did you mean `warnsdorff`?");
    sandbox.run("compare out --by colz").exits(2).says("did you mean `cols`?");
    sandbox.run("compare out --where 'k > 99'").exits(2).says("loosen it");
    sandbox.run("report nowhere").exits(2).says("not a results folder");
    sandbox.run("show out c0000000000000000").exits(2).says("has no case");
}

#[test]
fn diff_finds_changed_answers_and_speeds() {
    let sandbox = swept(SWEEP);
    copy_with_times(&sandbox, "old", "dp", 1);
    copy_with_times(&sandbox, "slow", "dp", 2);
    assert!(sandbox.ok("diff old old").stdout.ends_with("No change.\n"));
    assert!(
        sandbox.run("diff old slow").exits(1).stdout.ends_with("Changed: dp is 2.00 times slower (probability).\n")
    );
    sandbox.ok("diff old slow --threshold 150%");

    copy_with(&sandbox, "wrong", |file, cells| {
        if file == "results.csv" && cells[SOLVER] == "dp" && cells[PROBABILITY] == "0.125" {
            cells[PROBABILITY] = "0.126".into();
        }
    });
    let changes = parse_csv(&sandbox.run("diff out wrong --format csv").exits(1).stdout);
    assert_eq!(
        [&changes[0]["kind"], &changes[0]["old"], &changes[0]["new"]],
        ["answer", "solved, 0.125", "solved, 0.126"]
    );

    copy_with(&sandbox, "empty", |_, cells| cells.clear());
    sandbox.run("diff out empty").exits(2).says("no case in common");
}

#[test]
fn a_report_is_repeatable_and_has_only_the_figures_with_data() {
    let sandbox = swept(SWEEP);
    sandbox.write("out/report/mine.svg", "kept");
    sandbox.ok("report out");
    let files = sandbox.files("out/report");
    for kind in ["time-by-size", "time-by-k", "success-by-size", "cactus", "profile", "probability-by-k", "by-start"] {
        let figure = files.keys().find_map(|name| name.strip_suffix(".svg").filter(|stem| stem.contains(kind)));
        assert!(!sandbox.rows(&format!("{}.csv", figure.expect(kind))).is_empty());
    }
    sandbox.ok("report out");
    assert!(files == sandbox.files("out/report"));

    sandbox.ok("report out --where 'problem == tour'");
    assert!(sandbox.files("out/report").keys().all(|name| !name.contains("probability")));
    assert_eq!(sandbox.read("out/report/mine.svg"), "kept");
}

#[test]
fn heat_maps_hold_each_start_s_own_nodes_or_ending() {
    let sandbox = swept(SWEEP);
    sandbox.ok("report out --where 'board_shape == rect and cols == 5'");
    let rows = sandbox.rows("out/results.csv");
    for solver in ["warnsdorff", "backtracking"] {
        let cells = sandbox.rows(&format!("out/report/tour-by-start-{solver}-on-rect-5x5.csv"));
        let own =
            rows.iter().filter(|row| [&row["solver"], &row["board_shape"], &row["cols"]] == [solver, "rect", "5"]);
        assert_eq!(cells.len(), 25);
        for (cell, row) in cells.iter().zip(own) {
            let expected = match row["status"].as_str() {
                _ if row["tour_exists"] == "FALSE" => ["", "impossible"],
                "gave_up" => ["", "failed"],
                "node_limit" => ["", "limited"],
                _ if solver == "warnsdorff" => ["", "solved"],
                _ => [&row["nodes"], ""],
            };
            assert_eq!([&cell["nodes"], &cell["mark"]], expected, "{row:?}");
        }
    }
}

#[test]
fn unfinished_sweeps_can_be_read() {
    let sandbox = swept(SWEEP);
    copy_with(&sandbox, "empty", |_, cells| cells.clear());
    // One solver has samples and no results, and another has results and no samples.
    copy_with(&sandbox, "torn", |file, cells| {
        if cells[SOLVER] == if file == "results.csv" { "dp" } else { "backtracking" } {
            cells.clear();
        }
    });
    for folder in ["empty", "torn"] {
        assert!(sandbox.ok(&format!("compare {folder}")).stdout.starts_with("The sweep is unfinished"));
        sandbox.ok(&format!("report {folder}")).says("unfinished");
    }
    let scores = parse_csv(&sandbox.ok("compare torn --format csv").stdout);
    assert_eq!([&scores[2]["solver"], &scores[2]["common"], &scores[2]["time_ratio"]], ["backtracking", "0", ""]);
}

#[test]
fn names_are_escaped() {
    let sandbox = swept(ODD_SWEEP);
    sandbox.ok("report out");
    assert!(sandbox.read("out/report/index.html").contains("mask:=&lt;b&gt;a&amp;b_$1"));
    for (name, content) in sandbox.files("out/report").into_iter().filter(|(name, _)| !name.ends_with(".csv")) {
        assert!(!String::from_utf8(content).unwrap().contains("<b>"), "{name}");
    }
    let latex = sandbox.ok("compare out --by board_shape --format latex").stdout;
    assert!(latex.contains(r"mask:=\textless{}b\textgreater{}a\&b\_\$1"), "{latex}");
}

#[test]
fn every_case_replays_and_so_do_the_commands_of_the_report() {
    let sandbox = swept(ODD_SWEEP);
    let rows = sandbox.rows("out/results.csv");
    for row in &rows {
        assert_eq!(parse_csv(&sandbox.ok(&format!("show out {} --format csv", row["case_id"])).stdout)[0], *row);
    }
    sandbox.ok("report out");
    let page = sandbox.read("out/report/index.html").replace("<span>", "").replace("</span>", "");
    let hardest = page.split("Hardest cases").skip(1).map(|rest| rest.split("</table>").next().unwrap());
    let hardest = String::from_iter(hardest);
    let codes: Vec<_> = hardest.split("<code>").skip(1).map(|rest| rest.split('<').next().unwrap()).collect();
    assert!(codes.len() >= 20, "{codes:?}");
    for [command, id] in codes.as_chunks().0 {
        let row = rows.iter().find(|row| row["case_id"] == *id).unwrap();
        let replayed =
            crate::common::Ran::from(sandbox.shell(&format!("{command} --format json")).output().unwrap()).json();
        for column in ["status", "nodes", "visited", "probability", "tours", "start_row", "start_col"] {
            let stored = serde_json::from_str(&row[column]).unwrap_or_else(|_| serde_json::json!(row[column]));
            let stored = if row[column].is_empty() { serde_json::Value::Null } else { stored };
            assert_eq!(replayed[column], stored, "{command}");
        }
    }
}

#[test]
fn a_heuristic_that_gave_up_is_drawn_where_it_stuck() {
    let sandbox = swept("[[tour]]\nn = 3\nsolvers = \"warnsdorff\"");
    let id = &sandbox.rows("out/results.csv")[0]["case_id"];
    let text = sandbox.ok(&format!("show out {id} --svg shown.svg")).stdout;
    assert!(
        text.ends_with("0 3 6\n5 . 1\n2 7 4\n\nIt stuck at (2, 1) and stranded 1 square, marked with a dot.\n"),
        "{text}"
    );
    sandbox.run("tour 3 --solver warnsdorff --svg toured.svg").exits(1);
    assert!(sandbox.read("shown.svg").contains("stuck at (2, 1)"));
    assert_eq!(sandbox.read("shown.svg"), sandbox.read("toured.svg"));
    sandbox.run("tour 8 --start all --svg all.svg").exits(2).says("one square");
}

#[test]
fn the_baseline_and_the_colours_follow_the_config_in_any_part_of_a_sweep() {
    let sandbox = swept(SWEEP);
    let results = sandbox.read("out/results.csv");
    let (header, rows) = results.split_once('\n').unwrap();
    copy_with(&sandbox, "shuffled", |_, _| {});
    let reversed: Vec<_> = [header].into_iter().chain(rows.lines().rev()).collect();
    sandbox.write("shuffled/results.csv", reversed.join("\n") + "\n");
    let solvers = |command: &str| -> Vec<_> {
        let rows = parse_csv(&sandbox.ok(&format!("{command} --format csv")).stdout);
        rows.iter().map(|row| (row["solver"].clone(), row.get("p_time").is_some_and(String::is_empty))).collect()
    };
    assert_eq!(solvers("compare shuffled"), solvers("compare out"));
    assert_eq!(solvers("status shuffled"), solvers("status out"));

    let has_first_colour = |solver: &str| {
        sandbox.ok(&format!("report out --where \"solver == '{solver}'\""));
        sandbox.read("out/report/index.html").contains("stroke=\"#0072b2\"")
    };
    assert_eq!(["dp-plain", "backtracking"].map(has_first_colour), [true, false]);
    sandbox.run("compare out --where 'solver == dp' --baseline warnsdorff").exits(2).says("has no result here");
}
