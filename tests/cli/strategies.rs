//! `[strategy.NAME]` tables, through the commands that take them.

use crate::common::{Row, Sandbox, parse_csv};

const TABLES: &str = r#"
repeats = 1
min_sample = 0
node_limit = 1e5

[rule.far]
key = "-((row - (rows-1)/2)**2 + (col - (cols-1)/2)**2)"

[strategy.both]
try = ["warnsdorff:far", { solver = "strategy:patient@d=all", node_limit = 300 }, "strategy:noisy", "pruned"]

[strategy.center]
keys = ["degree", "-((row - (rows-1)/2)**2 + (col - (cols-1)/2)**2)"]

[strategy.noisy]
keys = ["degree + w * random"]
restarts = 5

[strategy.patient]
keys = ["dead_ends(2)", "degree"]
discrepancies = "d"
"#;

fn with_block(block: &str) -> Sandbox {
    Sandbox::with_config(&format!("{TABLES}\n[[tour]]\n{block}"))
}

fn endings(rows: &[Row], solver: &str) -> Vec<[String; 5]> {
    let own = rows.iter().filter(|row| row["solver"] == solver);
    own.map(|row| ["status", "visited", "nodes", "last_row", "last_col"].map(|column| row[column].clone())).collect()
}

fn tour(sandbox: &Sandbox, arguments: &str) -> serde_json::Value {
    sandbox.run(&format!("tour {arguments} --config sweep.toml --format json")).json()
}

#[test]
fn center_as_a_strategy_is_the_built_in_rule_for_every_kind_of_task() {
    let block = "n = [5, 12]\npieces = ['knight', 'zebra', 'king']\nshapes = ['rect', 'cross', 'mobius']\n\
                 starts = ['center', 'any']\nends = ['any', 'last']\nclosed = 'both'\n\
                 solvers = ['warnsdorff:center', 'strategy:center']";
    let rows = with_block(block).swept().rows("out/results.csv");
    assert_eq!(endings(&rows, "strategy:center").len(), 108);
    assert_eq!(endings(&rows, "strategy:center"), endings(&rows, "warnsdorff:center"));
}

#[test]
fn parameters_set_the_discrepancies_and_all_is_backtracking() {
    let block = "n = 4\nsolvers = ['strategy:patient', 'backtracking']\nparams = { d = [0, 1, 'all'] }";
    let rows = with_block(block).swept().rows("out/results.csv");
    let statuses = Vec::from_iter(rows.iter().map(|row| (row["solver"].as_str(), row["status"].as_str())));
    let expected = [
        ("strategy:patient@d=0", "gave_up"),
        ("strategy:patient@d=1", "gave_up"),
        ("strategy:patient@d=all", "no_tour"),
        ("backtracking", "no_tour"),
    ];
    assert_eq!(statuses, expected);
    assert_eq!([&rows[2]["nodes"], &rows[3]["nodes"]], ["2223"; 2]);
}

#[test]
fn a_portfolio_counts_the_nodes_of_every_try_and_keeps_the_case_s_limit() {
    let sandbox = with_block("n = 4");
    let nodes = |solver: &str| tour(&sandbox, &format!("4 --solver {solver}"))["nodes"].as_u64().unwrap_or(0);
    let parts = nodes("warnsdorff:far") + 300 + nodes("strategy:noisy@w=2") + nodes("pruned");
    let whole = tour(&sandbox, "4 --solver strategy:both@w=2");
    assert_eq!((whole["status"].as_str(), whole["nodes"].as_u64()), (Some("no_tour"), Some(parts)));
    let limited = tour(&sandbox, "4 --solver strategy:both@w=2 --node-limit 100");
    assert_eq!((limited["status"].as_str(), limited["nodes"].as_u64()), (Some("node_limit"), Some(100)));
    assert_eq!(tour(&sandbox, "8 --solver strategy:both@w=2")["nodes"], 64);
}

#[test]
fn an_edit_of_a_member_runs_the_portfolio_again_and_spacing_does_not() {
    let sandbox = with_block("n = '5..7'\nsolvers = ['strategy:both@w=1', 'strategy:center']").swept();
    let edit = |from: &str, to: &str| sandbox.write("sweep.toml", sandbox.read("sweep.toml").replace(from, to));
    edit("degree + w", "Degree+w");
    sandbox.ok("run sweep.toml --out out").says("nothing to run");
    edit("restarts = 5", "restarts = 6");
    sandbox.ok("run sweep.toml --out out").says("running 3 cases");
    let id = &sandbox.rows("out/results.csv")[0]["case_id"];
    std::fs::remove_file(sandbox.path("sweep.toml")).unwrap();
    assert!(sandbox.ok(&format!("show out {id}")).stdout.contains("replay:  solved"));
}

#[test]
fn shards_of_seeded_strategies_merge_to_the_whole() {
    let sandbox = with_block("n = '5..9'\nsolvers = 'strategy:noisy'\nparams = { w = [1, 3] }\nseeds = '1..3'").swept();
    for shard in [1, 2] {
        sandbox.ok(&format!("run sweep.toml --shard {shard}/2 --out part{shard}"));
    }
    sandbox.ok("merge part1 part2 --out merged");
    assert_eq!(sandbox.rows("out/results.csv").len(), 30);
    assert_eq!(sandbox.read("merged/results.csv"), sandbox.read("out/results.csv"));
}

#[test]
fn a_limit_stops_a_deep_look_ahead_and_endless_restarts() {
    let config = "time_limit = '50ms'\n[strategy.deep]\nkeys = ['dead_ends(8) + 0']\n\
                  [strategy.again]\nkeys = 'random'\nrestarts = 1e12\n\
                  [[tour]]\nn = 600\npieces = '1:2+1:3+2:3+1:4'\nsolvers = ['strategy:deep', 'strategy:again']";
    let rows = Sandbox::with_config(config).swept().rows("out/results.csv");
    assert_eq!([&rows[0]["status"], &rows[1]["status"]], ["timeout"; 2]);
}

#[test]
fn mistakes_point_at_their_place() {
    for (table, message, line) in [
        ("[rule.x]\nkey = '-degree'", "can break no tie", 2),
        ("[rule.x]\nkey = 'step + from_row'", "the same for every move", 2),
        ("[rule.x]\nkey = 'rwo'", "did you mean `row`", 2),
        ("[strategy.x]\nkeys = [\n'degree',\n'2 * degree']", "can break no tie", 4),
        ("[strategy.x]\nkeys = ['pohl', 'Pohl']", "repeated", 2),
        ("[strategy.x]\nkeys = ['dead_ends(9)']", "from 1 to 8", 2),
        ("[strategy.x]\nkeys = ['dead_ends(row)']", "one number or parameter", 2),
        ("[strategy.x]\nkeys = ['dead_ends']", "is a function", 2),
        ("[strategy.x]\nkeys = ['degree + w * row']", "lacks a value for `w`", 2),
        ("[strategy.x]\nkeys = 'degree'\nrestarts = 3", "no key has `random`", 3),
        ("[strategy.x]\nkeys = 'degree'\ndiscrepancies = -1", "whole number from 0", 3),
        ("[strategy.x]\nkeys = 'degree'\ndiscrepancies = 1.5", "whole number from 0", 3),
        ("[strategy.x]\nrestarts = 1", "lacks `keys` or `try`", 1),
        ("[strategy.x]\ntry = 'pruned'\nkeys = 'degree'", "stands in place of", 3),
        ("[strategy.x]\ntry = ['dp']", "does not solve tour", 2),
        ("[strategy.x]\ntry = ['strategy:y']\n[strategy.y]\ntry = ['strategy:x']", "cannot try itself", 4),
        ("[strategy.x]\ntry = ['external:mine']", "process of its own", 2),
        ("[strategy.y]\nkeys = 'degree'", "unknown strategy `x`", 5),
    ] {
        let sandbox = Sandbox::with_config(&format!("{table}\n[[tour]]\nn = 5\nsolvers = 'strategy:x'"));
        sandbox.run("plan sweep.toml").exits(2).says(message).says(&format!("sweep.toml:{line}:"));
    }
    with_block("n = 5\nsolvers = 'strategy:patient@d=0.5'").run("plan sweep.toml").exits(2).says("`d` = 0.5");
    with_block("n = 5\nsolvers = 'strategy:both@w=all'").run("plan sweep.toml").exits(2).says("needs a number");
}

#[test]
fn a_saved_config_keeps_names_and_rules_that_a_new_one_may_not_have() {
    let config = "[rule.x]\nkey = 'row * rnadom'\n[rule.y]\nkey = 'col'\n\
                  [[tour]]\nn = 6\nsolvers = 'warnsdorff:x'\nparams = { rnadom = 1 }";
    let sandbox = Sandbox::with_config(config).swept();
    let manifest = sandbox.read("out/manifest.json");
    sandbox.write("out/manifest.json", manifest.replace("rnadom", "random").replace("'col'", "'-degree'"));
    sandbox.run("merge out --out copy").exits(3).says("lacks 1 of 1 case");
    assert!(sandbox.read("copy/manifest.json").contains("\"warnsdorff:x@random=1\""));
}

#[test]
fn tune_scores_the_winner_by_shape_against_each_baseline() {
    let block = "n = '8..40 step 2'\nshapes = ['rect', 'torus']\nstarts = 'random'\nboard_seeds = '1..12'\n\
                 solvers = ['warnsdorff', 'warnsdorff:roth', 'strategy:center', 'strategy:both@w=1']";
    let sandbox = with_block(block);
    let race = "tune sweep.toml --baseline warnsdorff --baseline warnsdorff:roth";
    let text = sandbox.ok(race).stdout;
    assert!(text.contains("The winner is strategy:both@w=1"), "{text}");
    assert!(text.contains("The baseline, warnsdorff, scores") && text.contains("The baseline, warnsdorff:roth,"));
    assert!(text.contains("On no shape is the winner worse"), "{text}");
    let by_shape = parse_csv(&sandbox.ok(&format!("{race} --by-shape --format csv")).stdout);
    assert_eq!(
        Vec::from_iter(by_shape.iter().map(|row| row["shape"].as_str())),
        ["rect", "rect", "rect", "torus", "torus", "torus"]
    );
    assert_eq!([&by_shape[0]["test_score"], &by_shape[3]["test_score"]], ["1.0"; 2]);

    // The winner's config has the tables of all its members, and no other.
    let config = &text[text.find("# The winner alone").unwrap()..];
    assert!(!config.contains("strategy.center"));
    sandbox.write("winner.toml", config);
    sandbox.ok("plan winner.toml");
}

#[test]
fn tune_says_where_the_winner_is_worse() {
    let config = "repeats = 1\n[[tour]]\nn = '40..70'\nstarts = 'random'\nsolvers = ['warnsdorff', 'construct']\n\
                  [[tour]]\nn = '20..60'\nshapes = ['cross', 'disc']\nsolvers = ['warnsdorff', 'construct']";
    let text = Sandbox::with_config(config).ok("tune sweep.toml --baseline construct --holdout 50%").stdout;
    assert!(text.contains("On rect the winner is worse than construct"), "{text}");
    assert!(!text.contains("On cross the winner is worse"), "{text}");
}
