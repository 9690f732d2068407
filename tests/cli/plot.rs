//! `plot`, and the report's figures, which it remakes.

use std::collections::{BTreeMap, BTreeSet};

use crate::common::{Ran, Row, Sandbox};

const MIXED: &str = r#"
repeats = 1
min_sample = "0s"

[rule.off]
key = "-((row - a*rows)**2 + (col - b*cols)**2)"

[[tour]]
n = "5..7"
starts = "all"
solvers = ["warnsdorff", "backtracking"]
node_limit = 1000

[[tour]]
shapes = "torus"
n = "6..14"
solvers = "warnsdorff:off"
params = { a = [0, 0.5, 1], b = [0.25, 2] }

[[tour]]
shapes = ["balanced-holes:0.05", "balanced-holes:0.3"]
n = [6, 8]
board_seeds = "1..6"
solvers = ["warnsdorff", "pruned"]

[[tour]]
pieces = "king"
n = "3..4"
starts = ["any", "corner"]
ends = ["any", "last"]
solvers = "pruned"

[[probability]]
boards = [4, 6, "it's.txt", "bar.txt"]
k = [0, 1, 8, 64]
starts = "all"
solvers = "dp"
"#;

fn swept(config: &str) -> Sandbox {
    let sandbox = Sandbox::with_config(config);
    sandbox.write("it's.txt", "...#\n....\n....\n");
    sandbox.write("bar.txt", ".....\n.....\n.....\n");
    sandbox.swept()
}

fn plotted(sandbox: &Sandbox, options: &str) -> (Vec<Row>, Ran) {
    let ran = sandbox.ok(&format!("plot out {options} --out figure.svg"));
    (sandbox.rows("figure.csv"), ran)
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("{column} is no number in {row:?}"))
}

/// The rows of `results.csv` that pass a test, by some columns.
fn results_by(sandbox: &Sandbox, columns: &[&str], test: impl Fn(&Row) -> bool) -> BTreeMap<Vec<String>, Vec<Row>> {
    let mut groups: BTreeMap<_, Vec<Row>> = BTreeMap::new();
    for row in sandbox.rows("out/results.csv").into_iter().filter(test) {
        groups.entry(columns.iter().map(|&column| row[column].clone()).collect()).or_default().push(row);
    }
    groups
}

fn share_solved(rows: &[Row]) -> f64 {
    rows.iter().filter(|row| row["status"] == "solved").count() as f64 / rows.len() as f64
}

#[test]
fn every_figure_of_a_report_is_remade_by_its_command() {
    let sandbox = swept(MIXED);
    sandbox.ok("report out --where 'n < 7 or n > 7'");
    let page = sandbox.read("out/report/index.html").replace("<span>", "").replace("</span>", "");
    let commands = page.split("<code class=\"remake\">").skip(1).map(|rest| rest.split('<').next().unwrap());
    let mut names = Vec::new();
    for command in commands {
        let entities = [("&quot;", "\""), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")];
        let command = entities.iter().fold(command.to_owned(), |text, (entity, sign)| text.replace(entity, sign));
        Ran::from(sandbox.shell(&command).output().unwrap()).exits(0);
        let name = command.rsplit(' ').next().unwrap().trim_end_matches(".svg");
        for file in ["svg", "csv"].map(|extension| format!("{name}.{extension}")) {
            assert!(sandbox.read(&file) == sandbox.read(&format!("out/report/{file}")), "{command}");
        }
        names.push(name.to_owned());
    }
    assert_eq!(2 * names.len() + 1, sandbox.files("out/report").len());
    for name in [
        "tour-exists-by-holes-balanced-holes",
        "tour-by-parameters-warnsdorff-off-on-torus",
        "tour-time-by-size-rect-king-any-start-given-end",
        "tour-instances-profile",
        "probability-time-by-size-masks-k-64",
        "probability-decay-by-k-rect",
    ] {
        assert!(names.iter().any(|own| own == name), "{name} is not among {names:#?}");
    }
    let maps = names.iter().filter(|name| name.starts_with("probability-by-start")).count();
    assert!(page.contains(&format!("leaves out {} more such figures", 4 * 3 - maps)));
}

#[test]
fn points_hold_what_the_results_do() {
    let sandbox = swept(MIXED);
    let (points, _) = plotted(&sandbox, "--x holes --y exists --color n");
    let boards = results_by(&sandbox, &["board_shape", "cols"], |row| row["solver"] == "pruned");
    assert_eq!(points.len(), 4);
    for point in &points {
        let rows = &boards[&vec![format!("balanced-holes:{}", point["holes"]), point["n"].clone()]];
        assert_eq!((number(point, "exists"), number(point, "cases")), (share_solved(rows), 6.0));
    }

    let (cells, _) = plotted(&sandbox, "--x a --y b --fill success");
    let settings = results_by(&sandbox, &["solver"], |row| row["board_shape"] == "torus");
    assert_eq!(cells.len(), 6);
    for cell in &cells {
        let solver = format!("warnsdorff:off@a={}@b={}", number(cell, "a"), number(cell, "b"));
        assert_eq!(number(cell, "success"), share_solved(&settings[&vec![solver]]));
    }
    let (points, _) = plotted(&sandbox, "--x a --y success");
    let curves = BTreeSet::from_iter(points.iter().map(|point| point["series"].as_str()));
    assert_eq!(curves, ["warnsdorff:off@b=0.25", "warnsdorff:off@b=2"].into());

    let (points, _) =
        plotted(&sandbox, "--x n --y nodes --where 'solver == backtracking and piece == knight and n == 7'");
    assert_eq!([&points[0]["nodes"], &points[0]["mark"], &points[0]["high"]], ["1000", "lower_bound", ""]);
}

#[test]
fn nothing_is_pooled_in_silence() {
    let sandbox = swept(MIXED);
    let (points, ran) = plotted(&sandbox, "--x n --y time --color none --where 'n == 6'");
    assert_eq!(Vec::from_iter(points.iter().map(|point| &point["problem"])), ["probability", "tour"]);
    ran.says("Points pool different solvers, shapes");
    assert!(sandbox.read("figure.svg").contains("Points pool different solvers, shapes"));
    plotted(&sandbox, "--x n --y success --where 'problem == tour'").1.says("not all of the same instances");
    let (_, ran) = plotted(&sandbox, "--x n --y success --where 'shape == balanced-holes' --facet holes");
    assert!(!ran.stderr.contains("Points"), "{}", ran.stderr);
}

#[test]
fn a_crowd_of_solvers_keeps_its_winner_and_every_size_its_point() {
    // Only the last rule heads for the edge.
    let sandbox = swept(
        "repeats = 1\nmin_sample = \"0s\"\n[rule.r]\nkey = \"if(a == 50, -1, 1) * ((2*row - rows + 1)**2 + (2*col - cols + 1)**2)\"\n\
         [[tour]]\nn = \"6..35\"\nsolvers = \"warnsdorff:r\"\nparams = { a = \"1..50\" }",
    );
    sandbox.ok("report out");
    for name in ["success-by-size-rect", "time-by-size-rect", "instances-cactus", "instances-profile"] {
        let figure = sandbox.read(&format!("out/report/tour-{name}.svg"));
        assert!(figure.contains(">warnsdorff:r@a=50<") && figure.contains("12 of 50 curves"), "{name}");
    }
    let points = sandbox.rows("out/report/tour-success-by-size-rect.csv");
    let sizes = points.iter().filter(|point| point["series"].ends_with("=50")).map(|point| number(point, "squares"));
    assert!(sizes.eq((6..=35).map(|side| f64::from(side * side))));
}

#[test]
fn a_file_is_what_its_extension_says_and_replaces_no_data() {
    let sandbox = swept("[[tour]]\nn = \"5..6\"\nsolvers = \"warnsdorff\"");
    for (name, start) in [("svg", &b"<svg"[..]), ("PDF", b"%PDF-1.5"), ("png", b"\x89PNG")] {
        sandbox.ok(&format!("plot out --x n --y time --width 2in --height 100px --dpi 50 --out new/a.{name}"));
        sandbox.ok(&format!("tour 5 --svg new/b.{name}"));
        let files = sandbox.files("new");
        assert!(["a", "b"].iter().all(|stem| files[&format!("new/{stem}.{name}")].starts_with(start)));
    }
    assert_eq!(sandbox.files("new")["new/a.png"][16..24], [0, 0, 0, 100, 0, 0, 0, 100]);
    for (width, points) in [("252bp", "252"), ("252pt", "251.06"), ("722.7pt", "720")] {
        sandbox.ok(&format!("plot out --x n --y time --width {width} --out wide.svg"));
        assert!(sandbox.read("wide.svg").contains(&format!(r#" width="{points}pt""#)), "{width}");
    }
    sandbox.run("tour 5 --svg t.jpg").exits(2).says(".svg, .pdf or .png");

    sandbox.write("mine.csv", "solver,cases\n");
    let before = sandbox.files("out");
    for (options, complaint) in [
        ("--x n --y time --out out/results.svg", "out/results.csv is a results folder's own"),
        ("--x n --y time --out out/timings.pdf", "out/timings.csv is a results folder's own"),
        ("--x n --y time --out mine.svg", "would replace mine.csv"),
        ("--x n --y time --out out/a.csv", ".svg, .pdf or .png"),
        ("--x n --y tiem --out out/a.svg", "did you mean `time`"),
        ("--x n --y m --out out/a.svg", "needs --fill"),
        ("--x k --y time --out out/a.svg", "no point has a value for `k`"),
        ("--x n --y probability --out out/a.svg", "needs cases of [[probability]]"),
        ("--x solver --y time --log-x --out out/a.svg", "no --log-x"),
        ("--x n --y time --log-y --y-range 0..1 --out out/a.svg", "no zero"),
        ("--x n --y time --width 99in --height 99in --out out/a.png", "lower --dpi"),
    ] {
        sandbox.run(&format!("plot out {options}")).exits(2).says(complaint);
    }
    assert!(before == sandbox.files("out"));
}
