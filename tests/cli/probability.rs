//! The `probability` command, through the real binary.

use serde_json::{Value, json};

use crate::common::{Sandbox, parse_csv};

fn stdout(arguments: &str) -> String {
    Sandbox::new().ok(&format!("probability {arguments}")).stdout
}

fn objects(arguments: &str) -> Vec<Value> {
    stdout(&format!("{arguments} --format json")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn one_answer_is_one_line() {
    assert_eq!(stdout("8 --k 1"), "0.25 (25%)\n");
    assert_eq!(stdout("4 --k 2 --solver exact"), "0.125 = 1/8 (12%)\n");
    assert!(stdout("8 --k 100000").starts_with("10^-12417.29"));
    assert!(stdout("8 --k 1 --solver monte-carlo").contains(" ± 1.4e-3 (25%)"));
}

#[test]
fn json_has_typed_fields_and_the_fraction() {
    let [exact] = &objects("8 --k 2 --solver exact")[..] else { panic!("one object") };
    assert_eq!(
        [&exact["probability"], &exact["percent"], &exact["fraction"]],
        [&json!(0.1875), &json!(19), &json!("3/16")]
    );
    let [zero] = &objects("3 --k 1e15 --start center")[..] else { panic!("one object") };
    assert_eq!(
        [&zero["probability"], &zero["log10_probability"], &zero["fraction"]],
        [&json!(0.0), &Value::Null, &Value::Null]
    );
}

#[test]
fn a_range_prints_the_curve() {
    let text = stdout("8 --k 0..2 --solver exact");
    let words: Vec<Vec<_>> = text.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(words[0], ["k", "probability", "log10_probability", "percent", "fraction"]);
    assert_eq!(words[1], ["0", "1.0", "0.0", "100", "1/1"]);
    assert_eq!((words.len(), words[3][4]), (4, "3/16"));
}

#[test]
fn every_start_prints_the_grid() {
    assert_eq!(stdout("3 --k 1 --start all --solver exact"), "1/4 1/4 1/4\n1/4 0/1 1/4\n1/4 1/4 1/4\n");
    let grids = "k = 0\n1.000000        #\n1.000000 1.000000\n\nk = 1\n0.000000        #\n0.000000 0.000000\n";
    assert_eq!(stdout("2 --k 0..1 --start all --shape ell"), grids);
}

#[test]
fn every_solver_gives_the_rows_of_a_sweep() {
    for solver in ["dp", "dp-plain", "exact", "memo", "spectral", "monte-carlo:100"] {
        let sandbox = Sandbox::with_config(&format!(
            "repeats = 1\n[[probability]]\nm = 4\nn = 5\nshapes = 'ell'\nk = '0..6 step 3'\nstarts = 'all'\nsolvers = '{solver}'"
        ));
        sandbox.ok("run sweep.toml --out out");
        let arguments = format!("4x5 --shape ell --k '0..6 step 3' --start all --solver {solver} --format csv");
        let mut rows = parse_csv(&stdout(&arguments));
        for row in &mut rows {
            assert_eq!(row.remove("fraction").unwrap().is_empty(), solver != "exact");
        }
        assert_eq!(rows, sandbox.rows("out/results.csv"), "{solver}");
    }
}

#[test]
fn a_time_limit_keeps_the_answers_so_far() {
    for solver in ["dp", "recursive"] {
        let arguments =
            format!("probability 8 --k '1..1e12 times 1e4' --solver {solver} --time-limit 50ms --format csv");
        let rows = parse_csv(&Sandbox::new().ok(&arguments).says("raise --time-limit").stdout);
        assert_eq!((rows.len(), &*rows[0]["probability"], &*rows[3]["status"]), (4, "0.25", "timeout"), "{solver}");
    }
}

#[test]
fn a_vast_k_has_its_answer_alone_or_in_a_range() {
    let solvers =
        |arguments| Vec::from_iter(objects(arguments).iter().map(|row| format!("{} {}", row["solver"], row["status"])));
    assert_eq!(solvers("8 --k '[1e12, 10]'"), [r#""dp" "solved""#, r#""spectral" "solved""#]);
    for board in ["8 --shape torus", "3 --start center", "2 --start all", "8 --shape torus --solver exact"] {
        let rows = objects(&format!("{board} --k '1e11..1e12 times 10'"));
        assert!(rows.len() >= 2 && rows.iter().all(|row| row["status"] == "solved" && row["solver"] != "spectral"));
    }
}

#[test]
fn the_fraction_keeps_its_column() {
    assert!(
        stdout("3 --k 1 --format csv")
            .lines()
            .next()
            .unwrap()
            .ends_with("detail,fraction,piece,end_row,end_col,last_row,last_col")
    );
}

#[test]
fn bad_input_is_refused() {
    for (arguments, cause) in [
        ("8 --k 0..1e15", "ask for fewer"),
        ("8 --k -1", "negative"),
        ("8 --k 1 --start 8,0", "no square"),
        ("8 --k 1 --solver monte-carlo:0", "at least one walk"),
    ] {
        assert_eq!(Sandbox::new().run(&format!("probability {arguments}")).exits(2).says(cause).stdout, "");
    }
}
