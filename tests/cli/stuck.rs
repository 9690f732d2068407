//! Where walks fail: the last square, `coverage`, `failure`, the map of stuck walks and the paths that gave up.

use std::collections::BTreeMap;

use crate::common::{Row, Sandbox};

const EVERY_START: &str = "repeats = 1\n[[tour]]\nboards = '5x9'\nstarts = 'all'\norders = ['reading', '12345678']\n\
                           solvers = ['warnsdorff', 'warnsdorff:pohl', 'construct']";

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[test]
fn the_last_square_ends_the_exported_path_of_a_tour_and_of_a_stuck_walk() {
    let sandbox = Sandbox::with_config(EVERY_START).swept();
    sandbox.ok("export out --out all.jsonl --paths");
    let mut with_paths = BTreeMap::new();
    for line in sandbox.read("all.jsonl").lines() {
        let row: serde_json::Value = serde_json::from_str(line).unwrap();
        let Some(path) = row["path"].as_array() else {
            assert!(row["status"] == "no_tour" && row["last_row"].is_null() && row["coverage"].is_null());
            continue;
        };
        assert_eq!(path[path.len() - 1], serde_json::json!([row["last_row"], row["last_col"]]));
        assert_eq!(row["coverage"], path.len() as f64 / 45.0);
        *with_paths.entry(row["status"].to_string()).or_insert(0) += 1;
    }
    assert_eq!(Vec::from_iter(with_paths.keys()), ["\"gave_up\"", "\"solved\""]);
}

#[test]
fn the_map_counts_the_stuck_walks_of_solvable_instances() {
    let sandbox = Sandbox::with_config(EVERY_START).swept();
    let rows = sandbox.rows("out/results.csv");
    for (flag, exists) in [("", &["TRUE"][..]), ("--with-impossible", &["TRUE", "FALSE"])] {
        let mut expected = BTreeMap::new();
        for row in rows.iter().filter(|row| row["status"] == "gave_up" && exists.contains(&&*row["tour_exists"])) {
            *expected.entry(["solver", "last_row", "last_col"].map(|column| row[column].clone())).or_insert(0.0) += 1.0;
        }
        sandbox.ok(&format!("plot out --kind stuck --out map.svg {flag}"));
        let cell = |row: &Row| (["solver", "row", "col"].map(|column| row[column].clone()), number(row, "cases"));
        assert_eq!(BTreeMap::from_iter(sandbox.rows("map.csv").iter().map(cell)), expected);
        assert!(sandbox.read("map.svg").contains("construct: 0 of"));
    }
    sandbox.ok("report out");
    assert!(sandbox.read("out/report/index.html").contains("--kind stuck"));
    sandbox.run("plot out --kind stuck --where 'solver == construct' --out map.svg").exits(2).says("no walk gave up");
}

#[test]
fn boards_of_several_sizes_are_scaled_to_one_and_lose_no_walk() {
    let sandbox =
        Sandbox::with_config("repeats = 1\n[[tour]]\nn = '30..90 step 2'\nsolvers = 'warnsdorff:random'").swept();
    let stuck = Vec::from_iter(sandbox.rows("out/results.csv").into_iter().filter(|row| row["status"] == "gave_up"));
    sandbox.ok("plot out --kind stuck --out map.png").says("scaled to 24 by 24");
    let cells = sandbox.rows("map.csv");
    assert_eq!(cells.iter().map(|cell| number(cell, "cases")).sum::<f64>(), stuck.len() as f64);
    let top_row = stuck.iter().map(|row| (number(row, "last_row") + 0.5) / number(row, "rows")).fold(1.0, f64::min);
    assert_eq!(number(&cells[0], "row"), (top_row * 24.0).floor());
}

#[test]
fn the_solvers_of_one_facet_share_a_row_of_the_map() {
    let block = "n = 20\nstart = 'all'\nshapes = ['rect', 'cross', 'ell', 'disc']\nsolvers = ['warnsdorff', 'warnsdorff:random']";
    let sandbox = Sandbox::with_config(&format!("repeats = 1\n[[tour]]\n{block}")).swept();
    sandbox.ok("plot out --kind stuck --facet shape --out map.svg");
    let svg = sandbox.read("map.svg");
    for shape in ["rect", "cross", "ell", "disc"] {
        let headings = svg.split("<text ").filter(|text| text.contains(&format!("{shape}: ")));
        let heights = Vec::from_iter(headings.map(|text| text.split(" y=\"").nth(1).unwrap().split('"').next()));
        assert!(heights.len() == 2 && heights[0] == heights[1], "{shape}: {heights:?}");
    }
}

#[test]
fn failure_coverage_and_nodes_are_plotted_over_the_solvable_cases() {
    let sandbox = Sandbox::with_config(EVERY_START).swept();
    let is_counted = |row: &Row| row["solver"] == "warnsdorff" && row["tour_exists"] == "TRUE";
    let rows = Vec::from_iter(sandbox.rows("out/results.csv").into_iter().filter(is_counted));
    let mean = |value: fn(&Row) -> f64| rows.iter().map(value).sum::<f64>() / rows.len() as f64;
    let points = |measure: &str, filter: &str| {
        sandbox.ok(&format!("plot out --x n --y {measure} --out it.svg {filter}"));
        Vec::from_iter(sandbox.rows("it.csv").iter().map(|point| number(point, measure)))
    };
    assert!((points("coverage", "")[0] - mean(|row| number(row, "visited") / 45.0)).abs() < 1e-12);
    let failures = points("failure", "");
    assert!((failures[0] - mean(|row| f64::from(row["status"] == "gave_up"))).abs() < 1e-12);
    // A solver that never fails keeps its point, though the axis is logarithmic.
    assert!(failures[0] > 0.0 && failures[2] == 0.0);
    assert!(points("nodes", "--where 'status == gave_up'").iter().all(|nodes| (1.0..45.0).contains(nodes)));
}
