//! Following a live sweep, labels and several folders, and the names and columns of a paper.

use crate::common::{Running, Sandbox, parse_csv};

const SMALL: &str = "repeats = 1\n[[tour]]\nn = '5..8'\nsolvers = ['warnsdorff', 'backtracking']\nnode_limit = 1e4";
/// Each case runs into its limit, so the sweep takes about three seconds on one job.
const SLOW: &str = "repeats = 1\ntime_limit = '150ms'\n[[tour]]\nn = '20..39'\nsolvers = 'backtracking'";

/// Three nights, of which the last has a limit that changes some answers.
fn nights() -> Sandbox {
    let sandbox = Sandbox::with_config(SMALL);
    sandbox.ok("run sweep.toml --out a --label monday");
    sandbox.ok("run sweep.toml --out b --label friday");
    sandbox.write("sweep.toml", SMALL.replace("1e4", "30"));
    sandbox.ok("run sweep.toml --out c --label 'next week'");
    sandbox
}

#[test]
fn several_folders_keep_their_order_and_their_own_rows() {
    let sandbox = nights();
    let rows = parse_csv(&sandbox.ok("export a b c --out -").stdout);
    for (rows, folder) in rows.chunks(8).zip(["a", "b", "c"]) {
        assert_eq!(rows, parse_csv(&sandbox.ok(&format!("export {folder} --out -")).stdout));
    }
    assert_eq!(parse_csv(&sandbox.ok("export a b c --out - --where 'label == friday'").stdout), rows[8..16]);
    sandbox.ok("plot a b c --x label --y success --where 'solver == warnsdorff' --out p.svg");
    let points = Vec::from_iter(sandbox.rows("p.csv").iter().map(|row| format!("{} {}", row["label"], row["success"])));
    assert_eq!(points, ["monday 1.0", "friday 1.0", "next week 0.25"]);
    // Unless the labels are on an axis, each folder has a panel.
    sandbox.ok("plot a b --x n --y success --out p.svg");
    assert!(sandbox.read("p.svg").contains("label = friday"));
}

#[test]
fn a_diff_names_the_label_at_which_an_answer_changed() {
    let sandbox = nights();
    let rows = parse_csv(&sandbox.run("diff a b c --format csv --threshold 1000x").exits(1).stdout);
    let changed = Vec::from_iter(rows.iter().filter(|row| row["kind"] == "answer").map(|row| &row["label"]));
    assert!(!changed.is_empty() && changed.iter().all(|label| *label == "next week"), "{rows:?}");
    assert!(sandbox.run("diff a b c --threshold 1000x").stdout.contains("- At next week: Changed:"));
}

#[test]
fn a_label_stays_until_another_is_given_and_a_config_stands_for_its_folder() {
    let sandbox = Sandbox::with_config(SMALL);
    let label = || sandbox.ok("status sweep.toml --format json").json()["label"].as_str().unwrap().to_owned();
    sandbox.ok("run sweep.toml");
    assert!(label().starts_with("20") && label().len() == 10, "{}", label());
    sandbox.ok("run sweep.toml --label first").says("nothing to run");
    sandbox.ok("run sweep.toml --rerun warnsdorff");
    assert_eq!(label(), "first");
    let twice = parse_csv(&sandbox.ok("export sweep.toml ./results/sweep --out -").stdout);
    assert_eq!([&twice[0]["label"], &twice[8]["label"]], ["first (results/sweep)", "first (./results/sweep)"]);
}

#[test]
#[cfg_attr(platform = "portable", ignore = "needs a lock file that others can read")]
fn a_live_sweep_has_a_time_left_and_can_be_watched_to_its_end() {
    let sandbox = Sandbox::with_config(SLOW);
    let run = Running::start(sandbox.command("run sweep.toml --out out --jobs 1"));
    let left = loop {
        let status = sandbox.run("status out --format json");
        let Some(status) = (status.code == Some(0)).then(|| status.json()) else { continue };
        assert_eq!(status["complete"], false, "the sweep never told its time left");
        if let Some(left) = status["left_s"].as_f64() {
            break left;
        }
    };
    assert!(left > 0.0);
    let watch = Running::start(sandbox.command("report out --watch"));
    let status = sandbox.ok("status out --wait --format json").json();
    assert!(status["complete"] == true && status["left_s"].is_null());
    run.wait().exits(0);
    watch.wait().exits(0);
    let page = sandbox.read("out/report/index.html");
    assert!(page.contains("20 cases") && !page.contains(" data-live"));

    sandbox.run("run sweep.toml --out cut --jobs 1 --stop-after 200ms").exits(3);
    sandbox.run("status cut --wait").exits(3);
}

#[test]
fn a_busy_machine_and_a_varying_clock_are_warned_of() {
    let sandbox = Sandbox::with_config(SMALL).swept();
    let set = |load: f64, governor: &str| {
        let mut manifest: serde_json::Value = serde_json::from_str(&sandbox.read("out/manifest.json")).unwrap();
        let run = &mut manifest["runs"][0];
        (run["other_load"], run["cpus"], run["governor"]) = (load.into(), 4.into(), governor.into());
        sandbox.write("out/manifest.json", manifest.to_string());
        sandbox.ok("compare out --format csv")
    };
    assert_eq!(set(0.1, "performance").stderr, "");
    set(1.5, "powersave").says("a load of 1.5 on the 4 CPUs").says("governor was powersave");
    sandbox.run("diff out out").says("a load of 1.5");
}

#[test]
fn solvers_are_renamed_for_readers_and_a_table_has_the_chosen_columns() {
    let config = "repeats = 1\n[rule.off]\nkey = 'a * row'\n[[tour]]\nn = '5..7'\n\
                  solvers = ['warnsdorff', 'warnsdorff:off']\nparams = { a = [-1, 1] }";
    let sandbox = Sandbox::with_config(config).swept();
    let names = "--rename 'warnsdorff=W & co' --rename warnsdorff:off@a=1=Top";
    let table = sandbox.ok(&format!("compare out --columns success_rate,cases --format latex {names}")).stdout;
    assert!(table.contains("solver & success rate & cases \\\\\n\\midrule\nW \\& co & 100\\% & 3 \\\\"), "{table}");
    assert!(table.contains("Top &") && !table.contains("Findings"));
    sandbox.ok(&format!("plot out --x n --y nodes --out p.svg {names}"));
    assert!(sandbox.read("p.svg").contains(">Top<") && sandbox.read("p.csv").contains("warnsdorff:off@a=1"));
    sandbox.ok(&format!("report out {names}"));
    let page = sandbox.read("out/report/index.html");
    assert!(page.contains("W &amp; co") && page.contains("--solver warnsdorff<"));
    sandbox.run("compare out --rename warnsdorf=W").exits(2).says("did you mean");
    sandbox.run("compare out --rename warnsdorff=W --rename warnsdorff:off@a=1=W").exits(2).says("both be called");
    sandbox.run("compare out --columns sucess_rate").exits(2).says("did you mean `success_rate`");

    sandbox.ok("tour 5 --svg t.svg --title 'Five by five'");
    assert!(sandbox.read("t.svg").contains(">Five by five<") && !sandbox.read("t.svg").contains("auto on"));
}

#[test]
fn compare_and_the_page_open_with_the_same_answer_for_each_set_of_boards() {
    let config = "repeats = 1\n[[tour]]\nn = '6..30'\nsolvers = ['backtracking', 'construct']\nnode_limit = 1e3\n\
                  [[tour]]\nn = '70..80'\nshapes = 'cross'\nsolvers = 'warnsdorff'\n[[count]]\nn = 5";
    let sandbox = Sandbox::with_config(config).swept();
    let text = sandbox.ok("compare out").stdout.replace('\n', " ");
    sandbox.ok("report out");
    let page = sandbox.read("out/report/index.html");
    assert!(text.starts_with("Tour: construct is the most reliable"), "{text}");
    for words in ["construct is the most reliable", "25 solvable instances: rect, 6x6 to 30x30", "instances: cross"] {
        assert!(text.contains(words) && page.contains(words), "{words}\n{text}");
    }
    assert!(page.contains("construct on rect 8x8") && page.contains(": gave up</text>") && page.contains(">304<"));
}
