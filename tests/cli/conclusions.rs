//! What `compare`, `plot`, `report` and `tune` conclude must be true.

use crate::common::{Row, Sandbox, parse_csv};

fn swept(config: &str) -> Sandbox {
    Sandbox::with_config(&format!("repeats = 1\nmin_sample = 0\n{config}")).swept()
}

/// What `compare` tells a reader, with each sentence on one line.
fn told(sandbox: &Sandbox, options: &str) -> String {
    sandbox.ok(&format!("compare out --format markdown {options}")).stdout.replace('\\', "")
}

fn scores(sandbox: &Sandbox, arguments: &str) -> Vec<Row> {
    parse_csv(&sandbox.ok(&format!("compare {arguments} --format csv")).stdout)
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

/// Gives every sample the CPU time that `nanoseconds` has for its row and its number.
fn set_times(sandbox: &Sandbox, nanoseconds: impl Fn(&Row, usize) -> f64) {
    let text = sandbox.read("out/timings.csv");
    let header = Vec::from_iter(text.lines().next().unwrap().split(','));
    let mut writer = csv::Writer::from_path(sandbox.path("out/timings.csv")).unwrap();
    writer.write_record(&header).unwrap();
    for (index, mut row) in parse_csv(&text).into_iter().enumerate() {
        row.insert("cpu_ns".into(), format!("{:.1}", nanoseconds(&row, index)));
        writer.write_record(header.iter().map(|&column| &row[column])).unwrap();
    }
}

/// A factor from 0.8 to 1.2 that follows no pattern of the rows.
fn noise(index: usize) -> f64 {
    0.8 + 0.4 * ((index as f64 * 12.9898).sin() * 43_758.545).fract().abs()
}

#[test]
fn a_folder_resumed_under_lower_limits_is_a_fresh_one_and_loses_no_row() {
    let config = |limit: u32, sides: &str| {
        format!("repeats = 1\nnode_limit = {limit}\n[[tour]]\nn = '{sides}'\nsolvers = 'warnsdorff-backtracking'")
    };
    let sandbox = Sandbox::with_config(&config(100_000, "6..30")).swept();
    let first = ["results", "timings"].map(|name| sandbox.read(&format!("out/{name}.csv")));
    for (limit, sides) in [(400, "6..30"), (100, "6..30"), (100, "6..12"), (700, "6..30")] {
        sandbox.write("sweep.toml", config(limit, sides));
        sandbox.ok("run sweep.toml --out out");
        sandbox.ok("run sweep.toml --out out").says("nothing to run");
        sandbox.ok("run sweep.toml --out fresh --fresh");
        sandbox.ok("merge out --out out");
        assert_eq!(sandbox.read("out/results.csv"), sandbox.read("fresh/results.csv"), "{limit} on {sides}");
    }
    sandbox.write("sweep.toml", config(100_000, "6..30"));
    sandbox.ok("run sweep.toml --out out").says("nothing to run");
    assert_eq!(["results", "timings"].map(|name| sandbox.read(&format!("out/{name}.csv"))), first);
}

#[test]
fn solvers_under_different_limits_are_said_to_be() {
    let sandbox = swept("[[tour]]\nn = 8\nsolvers = 'warnsdorff'\n[[tour]]\nn = 8\nsolvers = 'auto'\ntime_limit = 5");
    assert!(told(&sandbox, "").contains("1 instance ran under different limits"));
}

#[test]
fn times_from_unlike_runs_are_marked_and_export_names_each_run() {
    let config = |solvers| format!("repeats = 1\n[[tour]]\nn = '5..12'\nsolvers = {solvers}");
    let sandbox = Sandbox::with_config(&config("'warnsdorff:center'"));
    sandbox.ok("run sweep.toml --out out --jobs 1");
    sandbox.write("sweep.toml", config("['warnsdorff:center', 'warnsdorff:roth']"));
    sandbox.ok("run sweep.toml --out alike --jobs 2");
    sandbox.ok("run sweep.toml --out out --jobs 2");

    let mark = "different numbers of jobs";
    assert!(told(&sandbox, "").lines().last().unwrap().contains(mark));
    assert!(!told(&sandbox, "--measure nodes").lines().last().unwrap().contains(mark));
    assert_eq!(scores(&sandbox, "out")[1]["mixed_times"], "TRUE");
    assert_eq!(scores(&sandbox, "alike")[1]["mixed_times"], "FALSE");
    for figure in ["--x n --y time", "--kind cactus", "--kind profile"] {
        sandbox.ok(&format!("plot out {figure} --out f.svg")).says(mark);
    }
    sandbox.ok("tune sweep.toml --out out --goal time").says(mark);

    sandbox.ok("export out --out cases.csv");
    let run_ids = |file| Vec::from_iter(sandbox.rows(file).into_iter().map(|row| row["run_id"].clone()));
    assert_eq!(run_ids("cases.csv"), run_ids("out/timings.csv"));
}

#[test]
fn a_bound_on_a_ratio_holds_without_the_limit() {
    let config = |limit: &str| {
        format!(
            "node_limit = {limit}\n[[tour]]\nboards = ['5x5', '4x5', '3x8']\n\
             orders = ['12345678', '34567812', '56781234']\nsolvers = ['warnsdorff-backtracking', 'backtracking']"
        )
    };
    let truth = number(&scores(&swept(&config("'none'")), "out --measure nodes")[1], "time_ratio");
    let mut bounds = 0;
    for limit in ["22", "30", "300", "3000"] {
        let told = told(&swept(&config(limit)), "--measure nodes");
        let findings = told.split("Findings").last().unwrap();
        let after =
            |words| findings.split(words).nth(1).map(|rest| rest.split(' ').next().unwrap().parse::<f64>().unwrap());
        let (least, most) = (after("at least "), after("at most "));
        assert!(least.is_none_or(|least| least <= truth) && most.is_none_or(|most| most >= truth), "{truth}: {told}");
        bounds += least.iter().chain(&most).count();
    }
    assert!(bounds > 0);
}

#[test]
fn boards_with_the_same_squares_are_one_board() {
    let rest = "board_seeds = '1..100'\nstarts = '2,2'\nsolvers = ['warnsdorff', 'warnsdorff:pohl']";
    for boards in [
        "n = 7\nshapes = 'holes:1%'",
        "n = 7\nshapes = ['balanced-holes:0%', 'balanced-holes:3%', 'rect', 'frame:4..20']",
        "boards = ['7x7', 'masks']",
    ] {
        let sandbox = Sandbox::with_config(&format!("repeats = 1\n[[tour]]\n{boards}\n{rest}"));
        (0..20).for_each(|copy| sandbox.write(&format!("masks/{copy}.txt"), ".......\n".repeat(7)));
        let rival = &scores(&sandbox.swept(), "out")[1];
        assert_eq!([&rival["success_rate"], &rival["p_success"]], ["1.0", ""], "{boards}");
        assert!(number(rival, "success_low") < 0.25, "{boards}");
    }
}

#[test]
fn compare_plot_and_tune_give_one_interval_of_success() {
    let sandbox = swept(
        "[[tour]]\nn = '20..58 step 2'\nstarts = 'random'\nboard_seeds = '1..30'\nsolvers = ['warnsdorff', 'warnsdorff:center']",
    );
    let points = parse_csv(&sandbox.ok("plot out --x solver --y success --out f.svg --format csv").stdout);
    for (score, point) in scores(&sandbox, "out").iter().zip(&points) {
        assert_eq!([&score["success_low"], &score["success_high"]], [&point["low"], &point["high"]]);
    }
    let finalists = parse_csv(&sandbox.ok("tune sweep.toml --out out --holdout 95% --format csv").stdout);
    let held_out = finalists.iter().find(|finalist| finalist["solver"] == "warnsdorff").unwrap();
    assert!((number(held_out, "test_low") - number(&points[0], "low")).abs() < 0.03, "{held_out:?} {points:?}");
}

#[test]
fn the_fastest_is_not_named_on_noise() {
    let sandbox =
        swept("[[probability]]\nn = '5..40'\nk = 1\nsolvers = ['dp', 'dp-plain', 'exact', 'memo', 'recursive']");
    set_times(&sandbox, |_, index| 1000.0 * noise(index));
    assert!(told(&sandbox, "").contains("they tie in CPU time"));
    set_times(&sandbox, |row, _| if row["solver"] == "memo" { 980.0 } else { 1000.0 });
    assert!(told(&sandbox, "").contains("they tie in CPU time"));
    set_times(&sandbox, |row, index| noise(index) * if row["solver"].starts_with("dp") { 500.0 } else { 1000.0 });
    assert!(told(&sandbox, "").contains("dp and dp-plain tie as the fastest"));
    set_times(&sandbox, |row, index| noise(index) * if row["solver"] == "memo" { 500.0 } else { 1000.0 });
    assert!(told(&sandbox, "").contains("the fastest was memo"));
}

/// Programs that give the chance after no move. `hasty` is the quickest, and wrong on one board.
const PROGRAMS: &str = r#"
[external.hasty]
command = ["sh", "-c", '''grep -q '"rows": *9,' && p=0.5 || p=1; echo "{\"probability\": $p, \"elapsed_ns\": 100}"''']
[external.honest]
command = ["echo", '{"probability": 1, "elapsed_ms": 1}']
[external.plain]
protocol = "text"
command = ["echo", "1"]
[[probability]]
n = "5..20"
k = 0
"#;

#[test]
#[cfg_attr(platform = "portable", ignore = "needs a program's CPU time")]
fn a_solver_with_a_wrong_answer_wins_nothing() {
    let sandbox =
        Sandbox::with_config(&format!("repeats = 1{PROGRAMS}solvers = ['external:hasty', 'external:honest']"));
    sandbox.run("run sweep.toml --out out").exits(1);
    for options in ["", "--baseline external:honest", "--where 'status == solved'"] {
        let told = told(&sandbox, options);
        assert!(told.contains("external:hasty gave a wrong answer in 1 case, so it is not ranked"), "{told}");
        assert!(!told.contains("chance") && !told.contains("fastest"), "{told}");
    }
    sandbox.ok("plot out --x n --y time --top 1 --out f.svg").says("Wrong answers were given by external:hasty");
    assert!(sandbox.rows("f.csv").iter().all(|point| point["solver"] == "external:honest"));

    sandbox.write(
        "sweep.toml",
        format!("time_limit = '2s'\nrepeats = 1{PROGRAMS}solvers = ['external:hasty', 'external:honest']"),
    );
    for folder in ["out", "raced"] {
        let told = sandbox.run(&format!("tune sweep.toml --goal time --holdout 90% --out {folder}")).exits(1).stdout;
        assert!(told.contains("The winner is external:honest") && told.contains("hasty gave a wrong answer"), "{told}");
    }
}

#[test]
#[cfg_attr(platform = "portable", ignore = "needs a program's CPU time")]
fn each_kind_of_time_is_named_beside_its_ratio() {
    let sandbox = swept(&format!("{PROGRAMS}solvers = ['dp', 'external:honest', 'external:plain']"));
    let timed = Vec::from_iter(scores(&sandbox, "out").into_iter().map(|score| score["timed"].clone()));
    assert_eq!(timed, ["in-process", "self-reported", "whole-process"]);
    let told = told(&sandbox, "");
    let ratio = told.lines().find(|line| line.starts_with("- external:plain")).unwrap();
    assert!(ratio.contains("as a whole process") && ratio.contains("dp was timed in-process"), "{ratio}");
    sandbox.ok("plot out --x n --y time --out f.svg").says("external:honest was timed by the program's own report");
}

#[test]
fn the_set_up_claims_only_the_clocks_and_checks_that_were_used() {
    let set_up = |config: &str| {
        let sandbox = swept(config);
        sandbox.ok("report out");
        sandbox
            .read("out/report/index.html")
            .split("<h2>Set-up")
            .nth(1)
            .unwrap()
            .split("</p>")
            .next()
            .unwrap()
            .to_owned()
    };
    let program = set_up(&format!("{PROGRAMS}solvers = 'external:plain'"));
    assert!(!program.contains("thread") && program.contains("against a built-in solver"), "{program}");
    assert!(set_up("[[probability]]\nn = 100\nk = 50").contains("of dp were not checked"));
    assert!(!set_up("[[probability]]\nn = 100\nk = 50\nsolvers = ['dp', 'dp-plain']").contains("not checked"));
}

#[test]
fn a_law_of_growth_is_named_only_where_it_fits() {
    let sandbox = swept("[[probability]]\nn = 8\nk = '1..7'");
    let law = |start_up: f64| {
        set_times(&sandbox, |row, _| start_up + 10.0 * 8f64.powf(number(row, "k")));
        scores(&sandbox, "out --growth")[1]["law"].clone()
    };
    assert_eq!([law(0.0), law(2e7)], ["exponential", "none"]);
}

#[test]
fn a_figure_takes_the_most_accurate_answer() {
    let program =
        "[external.rounded]\nprotocol = 'text'\ncommand = ['echo', '0.00416']\n[[probability]]\nn = 8\nk = 15\n";
    for (solvers, best) in [
        ("'external:rounded', 'monte-carlo:10', 'exact'", "exact"),
        ("'monte-carlo:10', 'external:rounded'", "external:rounded"),
        ("'monte-carlo:10', 'monte-carlo:100000'", "monte-carlo:100000"),
    ] {
        let sandbox = swept(&format!("{program}solvers = [{solvers}]"));
        sandbox.ok("plot out --x k --y probability --color none --out f.svg");
        let row = sandbox.rows("out/results.csv").into_iter().find(|row| row["solver"] == best).unwrap();
        assert_eq!(sandbox.rows("f.csv")[0]["probability"], row["probability"], "{solvers}");
    }
}

#[test]
fn a_report_keeps_the_best_rows_and_counts_the_others() {
    let solvers = Vec::from_iter((1..=120).map(|walks| format!("monte-carlo:{walks}")));
    let sandbox = swept(&format!("[[probability]]\nn = [8, 9]\nk = 0\nsolvers = {solvers:?}"));
    set_times(&sandbox, |row, _| 1e6 / row["solver"]["monte-carlo:".len()..].parse::<f64>().unwrap());
    sandbox.ok("report out");
    let page = sandbox.read("out/report/index.html");
    let table = page.split("id=\"comparison-probability\"").nth(1).unwrap().split("</table>").next().unwrap();
    let has = |walks: u32| table.contains(&format!("monte-carlo:{walks}<"));
    assert_eq!([1, 2, 41, 42, 120].map(has), [true, false, false, true, true]);
    assert!(page.contains("the best 80 by success") && page.contains("48 of 120 solvers with the hardest cases"));
}

#[test]
fn every_figure_of_an_unfinished_sweep_says_so() {
    let sandbox = swept("[[tour]]\nn = '5..12'\nsolvers = ['warnsdorff', 'auto']");
    let rows = sandbox.read("out/results.csv");
    sandbox.write("out/results.csv", rows.split_inclusive('\n').take(13).collect::<String>());
    sandbox.ok("report out");
    let figures = Vec::from_iter(sandbox.files("out/report").into_keys().filter(|name| name.ends_with(".svg")));
    assert!(figures.len() >= 3 && figures.iter().all(|name| sandbox.read(name).contains("unfinished")));
}

#[test]
fn tune_races_pieces_with_and_without_move_orders() {
    let sandbox = Sandbox::with_config(
        "repeats = 1\n[[tour]]\nn = '5..12'\npieces = ['knight', 'king']\norders = ['12345678', 'reading']\nsolvers = ['warnsdorff', 'warnsdorff:center']",
    );
    let ran = sandbox.ok("tune sweep.toml --format csv").says("racing 4 candidates on 12 instances, with 4 more");
    assert!(parse_csv(&ran.stdout).iter().all(|finalist| finalist["test_cases"] == "4"));
}
