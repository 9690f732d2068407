//! Spellings of a config that release 0.1.0 accepted, and that only a saved config may still have.

use std::path::Path;

use crate::common::Sandbox;

/// A config with many former spellings, and in `out` the folder that release 0.1.0 wrote for it.
fn old_sweep() -> Sandbox {
    let sandbox = Sandbox::new();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/former-spellings");
    assert!(sandbox.shell("cp -R \"$FIXTURE\"/. .").env("FIXTURE", fixture).status().unwrap().success());
    sandbox
}

#[test]
fn a_folder_whose_config_has_former_spellings_opens_whole() {
    let sandbox = old_sweep();
    for command in ["status out", "compare out", "report out", "export out --out cases.csv", "merge out --out merged"] {
        sandbox.ok(command);
    }
    let rows = sandbox.rows("out/results.csv");
    assert_eq!(rows.len(), 7);
    assert_eq!(sandbox.rows("cases.csv").len(), rows.len());
    assert_eq!(sandbox.rows_without_last_square("merged/results.csv"), rows);
    for row in rows.iter().filter(|row| !row["solver"].starts_with("external:")) {
        let shown = sandbox.ok(&format!("show merged {} --format json", row["case_id"])).json();
        assert_eq!(shown["status"], row["status"]);
    }
    for file in ["out/report/index.html", "merged/manifest.json"] {
        assert!(!sandbox.read(file).contains("not-for-sharing"), "{file} holds a value of `env`");
    }
}

#[test]
fn a_former_spelling_is_refused_with_the_one_to_write_and_the_mended_config_resumes() {
    let sandbox = old_sweep();
    let rows = sandbox.rows("out/results.csv");
    for (former, current, advice) in [
        ("FALSE", "false", "lower case"),
        ("False", "false", "lower case"),
        ("timelimit", "time_limit", "did you mean `time_limit`?"),
        ("nodelimit", "node_limit", "did you mean `node_limit`?"),
        ("minsample", "min_sample", "did you mean `min_sample`?"),
        ("skipafter", "skip_after", "did you mean `skip_after`?"),
        ("rules", "rule", "did you mean `rule`?"),
        ("externals", "external", "did you mean `external`?"),
        ("tours", "tour", "did you mean `tour`?"),
        ("counts", "count", "did you mean `count`?"),
        ("probabilities", "probability", "did you mean `probability`?"),
        ("never", "none", "or \"none\""),
        ("formula", "key", "did you mean `key`?"),
        ("warm_up", "warmup", "did you mean `warmup`?"),
        ("environment", "env", "did you mean `env`?"),
        ("parameters", "params", "did you mean `params`?"),
        ("\"yes\"", "true", "true, false, both"),
        ("\"no\"", "false", "true, false, both"),
    ] {
        sandbox.run("run sweep.toml --out out").exits(2).says(advice);
        sandbox.write("sweep.toml", sandbox.read("sweep.toml").replace(former, current));
    }
    sandbox.ok("run sweep.toml --out out").says("nothing to run");
    assert_eq!(sandbox.rows_without_last_square("out/results.csv"), rows);
}
