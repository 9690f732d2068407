//! `export`, and the derived columns and measures that it shares with `compare`.

use serde_json::Value;

use crate::common::{Row, Sandbox, parse_csv};

const SWEEP: &str = r#"
repeats = 3
min_sample = "0s"

[rule.off]
key = "-((row - a*rows)**2 + (col - cols/2)**2)"

[[probability]]
n = 5
k = "0..2"

[[tour]]
shapes = ["rect", "balanced-holes:10%"]
n = "5..8"
solvers = ["warnsdorff", "warnsdorff:off", "backtracking"]
params = { a = [0.5, 1] }
node_limit = 100_000

[[probability]]
n = 5
k = 9
solvers = "monte-carlo:1000"
seeds = "1..2"

[[count]]
n = 5
"#;

fn chosen(sandbox: &Sandbox, condition: &str) -> Vec<Row> {
    sandbox.ok(&format!("export out --out some.csv --where '{condition}'"));
    sandbox.rows("some.csv")
}

fn json_lines(sandbox: &Sandbox, name: &str) -> Vec<Value> {
    sandbox.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_row_has_its_result_its_derived_columns_and_the_median_of_its_samples() {
    let sandbox = Sandbox::with_config(SWEEP).swept();
    sandbox.ok("export out --out all.csv");
    let (rows, results, samples) =
        (sandbox.rows("all.csv"), sandbox.rows("out/results.csv"), sandbox.rows("out/timings.csv"));
    assert_eq!(rows.len(), results.len());
    for (row, result) in rows.iter().zip(&results) {
        assert!(result.iter().all(|(column, cell)| row[column] == *cell), "{row:?}");
        let own = samples.iter().filter(|sample| sample["case_id"] == row["case_id"]);
        let mut times = Vec::from_iter(own.map(|sample| sample["cpu_ns"].parse::<f64>().unwrap() / 1e9));
        times.sort_by(f64::total_cmp);
        assert_eq!((row["samples"].parse(), row["cpu_s"].parse()), (Ok(times.len()), Ok(times[times.len() / 2])));
    }
    let holed = rows.iter().find(|row| row["solver"] == "warnsdorff:off@a=1" && row["board_shape"] != "rect").unwrap();
    assert_eq!(
        ["shape", "holes", "family", "a"].map(|column| &holed[column]),
        ["balanced-holes", "0.1", "warnsdorff:off", "1.0"]
    );
    assert!((rows.last().unwrap()["log10_tours"].parse::<f64>().unwrap() - 304f64.log10()).abs() < 1e-12);
}

#[test]
fn where_takes_lists_decimals_and_the_spellings_of_a_config() {
    let sandbox = Sandbox::with_config(SWEEP).swept();
    for (condition, cases) in [
        ("board_shape == balanced-holes:10%", 16),
        ("shape in (Balanced_Holes, disk) and n not in 6..8", 4),
        ("shape == balanced-holes:0.10 and holes == 10% and a < 0.75", 4),
        ("solver in [warnsdorff:off@A=1.0, Backtracking]", 16),
        ("family == warnsdorff:off and order == reading", 16),
        ("probability >= 0.25", 2),
        ("problem == count and samples == 3 and cpu_s > 0", 1),
    ] {
        assert_eq!(chosen(&sandbox, condition).len(), cases, "{condition}");
    }
    sandbox.run("export out --out x.csv --where 'famly == a'").exits(2).says("did you mean `family`");
}

#[test]
fn paths_are_the_rows_own_tours_and_a_changed_row_gets_none() {
    let sandbox = Sandbox::with_config(SWEEP).swept();
    sandbox.ok("export out --out tours.jsonl --paths");
    let rows = json_lines(&sandbox, "tours.jsonl");
    for row in &rows {
        let has_path = row["problem"] == "tour" && (row["status"] == "solved" || row["status"] == "gave_up");
        assert_eq!(row["path"].as_array().map(|path| path.len() as u64), row["visited"].as_u64().filter(|_| has_path));
    }
    let first = rows.iter().position(|row| row["path"].is_array()).unwrap();
    assert_eq!(rows[first]["path"], sandbox.ok("tour 5 --solver warnsdorff --format json").json()["path"]);

    sandbox.write("out/results.csv", sandbox.read("out/results.csv").replacen(",25,TRUE,,25,", ",25,TRUE,,26,", 1));
    sandbox.run("export out --out tours.jsonl --paths").exits(1).says("the path is empty for 1 case");
    assert_eq!(json_lines(&sandbox, "tours.jsonl")[first]["path"], Value::Null);
}

#[test]
fn a_late_first_value_goes_to_the_top_and_the_other_rows_keep_their_order() {
    let config = "repeats = 1\nmin_sample = '0s'\n[[probability]]\nn = 70\nk = 0\nstarts = 'all'\nsolvers = 'recursive'\n\
                  [[tour]]\nn = '5..6'\nsolvers = 'warnsdorff'\n[[count]]\nn = 5";
    let sandbox = Sandbox::with_config(config).swept();
    sandbox.ok("export out --out all.csv");
    sandbox.ok("export out --out all.jsonl");
    let ids = |file| Vec::from_iter(sandbox.rows(file).into_iter().map(|row| row["case_id"].clone()));
    let stored = ids("out/results.csv");
    // The first probability, the first tour and the count each give some column its first value.
    let order = [0, 4900, 4902].into_iter().chain(1..4900).chain([4901]);
    let expected = Vec::from_iter(order.map(|index| stored[index].as_str()));
    assert!(ids("all.csv") == expected);
    assert!(json_lines(&sandbox, "all.jsonl").iter().map(|row| row["case_id"].as_str().unwrap()).eq(expected));
}

#[test]
fn it_writes_over_no_results_and_guesses_no_format() {
    let sandbox = Sandbox::with_config(SWEEP).swept();
    let before = sandbox.files("out");
    sandbox.run("export out --out out/../out/results.csv").exits(2).says("results folder's own file");
    sandbox.run("export out --out all.xlsx").exits(2).says(".parquet");
    assert_eq!(sandbox.files("out"), before);
}

#[test]
fn ratios_of_nodes_are_those_of_the_rows() {
    let sandbox = Sandbox::with_config(SWEEP).swept();
    let nodes = |solver| {
        let rows = chosen(&sandbox, &format!("shape == rect and n == 5 and solver == {solver}"));
        rows[0]["nodes"].parse::<f64>().unwrap()
    };
    let scores = parse_csv(&sandbox.ok("compare out --measure nodes --by shape --by n --format csv").stdout);
    let score = scores
        .iter()
        .find(|score| [&score["solver"], &score["shape"], &score["cols"]] == ["backtracking", "rect", "5"]);
    let ratio: f64 = score.unwrap()["time_ratio"].parse().unwrap();
    assert!((ratio * nodes("warnsdorff") / nodes("backtracking") - 1.0).abs() < 1e-12);

    let scores = parse_csv(&sandbox.ok("compare out --format csv").stdout);
    let largest = |solver| &scores.iter().find(|score| score["solver"] == solver).unwrap()["largest_solved"];
    assert_eq!(["dp", "monte-carlo:1000", "warnsdorff"].map(largest), ["2", "9", "64"]);
    sandbox.run("compare out --measure success").exits(2).says("no cost");
}

#[cfg(unix)]
#[test]
fn a_metric_is_a_column_and_a_measure_even_with_a_name_that_is_taken() {
    let config = r#"
        repeats = 1
        [external.mine]
        command = ["sh", "-c", """echo '{"probability": 1, "metrics": {"Ties": {t}, "nodes": 7}}'"""]
        [[probability]]
        n = "3..4"
        k = 0
        solvers = "external:mine"
        params = { t = [0, 2, 6] }
    "#;
    let sandbox = Sandbox::with_config(config).swept();
    let rows = chosen(&sandbox, "ties > 1 and n == 3");
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| [&row["t"], &row["Ties"], &row["metric_nodes"]])),
        [["2", "2.0", "7.0"], ["6", "6.0", "7.0"]]
    );
    let ran = sandbox.ok("compare out --measure ties --baseline external:mine@t=2 --format csv");
    let scores = parse_csv(&ran.says("leave out 2 solved cases").stdout);
    assert!(
        scores[0]["time_ratio"].is_empty() && (scores[2]["time_ratio"].parse::<f64>().unwrap() - 3.0).abs() < 1e-12
    );
}
