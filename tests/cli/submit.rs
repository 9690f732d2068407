//! `submit`, against stand-ins for Slurm's commands. `tests/slurm/` has the tests on a real Slurm.
#![cfg(platform = "linux")]

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::common::{Ran, Running, Sandbox, wait_until};

const CONFIG: &str = "repeats = 1\n[[tour]]\nboards = ['notch.txt', '5', '6', '7', '8', '9']\nsolvers = 'warnsdorff'";

/// Keeps job N's options in `jobs/N`, a line each, and its script in `jobs/N.sh`. It chooses the cluster in `cluster`.
const SBATCH: &str = r#"
[ ! -e refusal ] || { cat refusal >&2; exit 1; }
mkdir -p jobs; id=$(($(ls jobs | wc -l) / 2 + 1))
printf '%s\n' "$@" > jobs/$id
for script; do :; done; cp "$script" jobs/$id.sh
env > environment
echo $id$(cat cluster 2>/dev/null)"#;
const SQUEUE: &str = "cat queue 2>/dev/null || { echo 'error: Invalid job id specified' >&2; exit 1; }";
const SCONTROL: &str =
    r#"case $1 in show) cat slurm.conf;; --clusters=*) cat "${1#*=}.conf";; *) echo "$@" >> requests;; esac"#;

struct Cluster(Sandbox);

impl Cluster {
    fn new(config: &str) -> Self {
        let sandbox = Sandbox::with_config(config);
        sandbox.write("notch.txt", "#...\n....\n....\n");
        for (name, script) in [("bin/sbatch", SBATCH), ("bin/squeue", SQUEUE), ("bin/scontrol", SCONTROL)] {
            sandbox.write(name, format!("#!/bin/sh\n{script}\n"));
            std::fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(0o755)).unwrap();
        }
        Self(sandbox)
    }

    fn with_slurm(&self, mut command: Command) -> Command {
        command.env("PATH", format!("{}:{}", self.0.path("bin").display(), std::env::var("PATH").unwrap()));
        command
    }

    fn run(&self, arguments: &str) -> Ran {
        self.with_slurm(self.0.command(arguments)).output().unwrap().into()
    }

    /// The value that a job ends up with for an option.
    fn option(&self, job: u32, name: &str) -> String {
        let options = self.0.read(&format!("jobs/{job}"));
        options.lines().rev().find_map(|option| option.strip_prefix(name)?.strip_prefix('=')).unwrap().into()
    }

    fn task(&self, job: u32, index: u32) -> Command {
        let mut command = self.with_slurm(self.0.shell(&format!("exec sh jobs/{job}.sh")));
        command.env("SLURM_ARRAY_JOB_ID", job.to_string()).env("SLURM_ARRAY_TASK_ID", index.to_string());
        command.env("SLURM_CPUS_PER_TASK", "1").env("SLURM_MEM_PER_NODE", "100");
        command
    }

    fn play(&self, job: u32, index: u32) -> Ran {
        self.task(job, index).output().unwrap().into()
    }

    fn status(&self) -> serde_json::Value {
        self.run("status out --format json").exits(0).json()
    }

    #[track_caller]
    fn assert_as_one_run(&self, folder: &str) {
        self.0.ok("run sweep.toml --out whole");
        assert_eq!(self.0.read(&format!("{folder}/results.csv")), self.0.read("whole/results.csv"));
    }
}

#[test]
fn an_array_and_its_merge_give_one_run_from_the_snapshot_under_any_path() {
    let (cluster, folder) = (Cluster::new(CONFIG), r#"it's 100%a "odd" $HOME `id`"#);
    let quoted = shlex::try_quote(folder).unwrap();
    cluster.run(&format!("submit sweep.toml --shards 3 --out {quoted} -- --cpus-per-task=4 -p short")).exits(0);
    for (job, name, value) in [
        (1, "--array", "1-3"),
        (1, "--signal", "B:USR1@120"),
        (1, "--open-mode", "append"),
        (1, "--cpus-per-task", "4"),
        (2, "--dependency", "afterany:1"),
    ] {
        assert_eq!(cluster.option(job, name), value);
    }
    assert!(cluster.0.read("jobs/2").contains("-p\nshort\n"));
    assert!(
        cluster.option(1, "--output").ends_with(&format!("{}/slurm/logs/task-%A_%a.log", folder.replace('%', "%%")))
    );
    assert!(cluster.0.path(folder).join("slurm/logs").is_dir());

    let moved = |from: &str, to: &str| std::fs::rename(cluster.0.path(from), cluster.0.path(to)).unwrap();
    ["sweep.toml", "notch.txt"].iter().for_each(|name| moved(name, &format!("{name}.away")));
    for (job, index) in [(1, 3), (1, 1), (1, 2), (2, 0)] {
        cluster.play(job, index).exits(0);
    }
    ["sweep.toml", "notch.txt"].iter().for_each(|name| moved(&format!("{name}.away"), name));
    cluster.assert_as_one_run(folder);
    let manifest: serde_json::Value = cluster.0.read(&format!("{folder}/manifest.json")).parse().unwrap();
    assert_eq!([&manifest["runs"][2]["jobs"], &manifest["runs"][2]["memory_limit"]], [1, 80 << 20]);
}

#[test]
fn submitting_again_runs_only_what_is_missing() {
    let cluster = Cluster::new(CONFIG);
    cluster.run("submit sweep.toml --shards 3 --out out").exits(0);
    cluster.play(1, 2).exits(0);
    cluster.play(2, 0).exits(3).says("shards: 1/3, 3/3");
    cluster.run("submit sweep.toml --shards 3 --out out").exits(0).says("4 cases");
    assert_eq!(cluster.option(3, "--array"), "1,3");
    // No merge takes this task's rows in, and the next submission divides the sweep anew.
    cluster.play(3, 3).exits(0);
    cluster.run("submit sweep.toml --shards 1 --out out").exits(0);
    cluster.play(5, 1).exits(0).says("running 2 cases");
    cluster.play(6, 0).exits(0);
    cluster.assert_as_one_run("out");
    cluster.run("submit sweep.toml --shards 3 --out out").exits(0).says("nothing to submit");
    assert!(!cluster.0.path("jobs/7").exists());

    cluster.0.write("sweep.toml", CONFIG.replace("'5'", "'10'"));
    cluster.run("submit sweep.toml --shards 1 --out out").exits(0);
    cluster.play(7, 1).exits(0).says("running 1 case ");
    cluster.play(8, 0).exits(0);
    cluster.assert_as_one_run("out");
    assert_eq!(cluster.0.rows("out/retired/results.csv").len(), 1);
}

#[test]
fn status_covers_the_shards_and_live_jobs_are_not_submitted_twice() {
    let cluster = Cluster::new(CONFIG);
    cluster.run("submit sweep.toml --shards 6 --out out").exits(0);
    cluster.play(1, 1).exits(0);
    cluster.0.write("queue", "1 3 RUNNING\n1 4 PENDING\n1 5 PENDING\n2 N/A PENDING\n");
    let status = cluster.status();
    let shards = serde_json::json!({ "count": 6, "done": [1], "running": [3], "queued": [4, 5], "stopped": [2, 6] });
    assert_eq!((&status["done"], &status["live"], &status["shards"]), (&1.into(), &true.into(), &shards));
    assert!(cluster.run("status out").stdout.contains("6 shards: done 1; running 3; queued 4-5; stopped 2,6"));

    let before = cluster.0.files("out");
    cluster.run("submit sweep.toml --shards 6 --out out").exits(2).says("scancel 1 2");
    assert_eq!(cluster.0.files("out"), before);

    cluster.0.write("queue", "");
    cluster.play(2, 0).exits(3);
    assert_eq!((&cluster.status()["done"], &cluster.status()["live"]), (&1.into(), &false.into()));
}

#[test]
fn many_shards_take_several_arrays() {
    let cluster = Cluster::new("repeats = 1\n[[probability]]\nn = 4\nk = '1..2500'");
    cluster.run("submit sweep.toml --shards 2100 --out out").exits(0);
    assert_eq!([1, 2, 3].map(|job| cluster.option(job, "--array")), ["1-1000", "1-1000", "1-100"]);
    assert_eq!(cluster.option(4, "--dependency"), "afterany:1:2:3");
    cluster.play(3, 100).exits(0);
    cluster.play(2, 1).exits(0);
    cluster.play(4, 0).exits(3).says("1/2100 to 1000/2100, 1002/2100 to 2099/2100");

    cluster.0.write("slurm.conf", "MaxArraySize            = 40001\n");
    cluster.run("submit sweep.toml --shards 2100 --out out").exits(0);
    assert_eq!(cluster.option(5, "--array"), "1-1000,1002-2099");
}

#[test]
fn a_throttle_holds_across_arrays() {
    let cluster = Cluster::new(CONFIG);
    cluster.0.write("slurm.conf", "MaxArraySize = 5\n");
    cluster.run("submit sweep.toml --shards 6 --throttle 2 --out out -- -d afterok:77").exits(0);
    assert_eq!([1, 2].map(|job| cluster.option(job, "--array")), ["1-4%2", "1-2%2"]);
    assert_eq!([2, 3].map(|job| cluster.option(job, "--dependency")), ["afterok:77,afterany:1", "afterany:1:2"]);
}

#[test]
fn all_jobs_follow_the_first_to_its_cluster_and_fit_on_any() {
    let cluster = Cluster::new(CONFIG);
    cluster.0.write("cluster", ";b");
    cluster.0.write("b.conf", "MaxArraySize = 5\n");
    cluster.run("submit sweep.toml --shards 6 --out out -- --clusters=a,b").exits(0).says("scancel --clusters=b 1 2 3");
    assert_eq!([1, 2, 3].map(|job| cluster.option(job, "--clusters")), ["a,b", "b", "b"]);
}

#[test]
fn the_environment_cannot_undo_a_submission() {
    let cluster = Cluster::new(CONFIG);
    let mut submit = cluster.with_slurm(cluster.0.command("submit sweep.toml --shards 2 --out out"));
    submit.envs([("SBATCH_WAIT", "1"), ("SBATCH_ARRAY_INX", "1-9"), ("SBATCH_EXCLUSIVE", "")]);
    Ran::from(submit.output().unwrap()).exits(0).says("ignoring SBATCH_WAIT").says("ignoring SBATCH_ARRAY_INX");
    let seen = cluster.0.read("environment");
    assert_eq!(Vec::from_iter(seen.lines().filter(|line| line.starts_with("SBATCH_"))), ["SBATCH_EXCLUSIVE="]);
    assert!(!cluster.0.read("jobs/1").contains("--cpus-per-task"));
}

#[test]
fn a_task_has_no_more_jobs_than_it_was_given_or_can_use() {
    let sandbox = Sandbox::with_config("[[tour]]\nn = 5");
    let visible = std::thread::available_parallelism().unwrap().get();
    for (variable, given, expected) in [("SLURM_CPUS_PER_TASK", "4000", visible), ("SLURM_CPUS_ON_NODE", "1", 1)] {
        let mut plan = sandbox.command("plan sweep.toml --format json");
        let plan = plan.env_remove("SLURM_CPUS_PER_TASK").env(variable, given).output().unwrap();
        assert_eq!(Ran::from(plan).json()["jobs"], expected);
    }
}

#[test]
fn the_tasks_of_a_step_share_their_nodes_cpus_and_memory() {
    let sandbox = Sandbox::with_config("[[tour]]\nn = 5");
    let plan = |variables: &str, format: &str| {
        let mut command = sandbox.command(&format!("plan sweep.toml --format {format}"));
        command.env_clear().envs(variables.split(' ').filter_map(|pair| pair.split_once('=')));
        Ran::from(command.output().unwrap()).exits(0)
    };
    assert_eq!(plan("SLURM_CPUS_ON_NODE=4 SLURM_GTIDS=4,5,6,7", "json").json()["jobs"], 1);
    // Each of these leaves a task 100 MiB, of which it takes four fifths.
    for variables in [
        "SLURM_MEM_PER_NODE=400 SLURM_GTIDS=0,1,2,3",
        "SLURM_MEM_PER_NODE=300 SLURM_STEP_TASKS_PER_NODE=4(x2),3 SLURM_NODEID=2",
        "SLURM_MEM_PER_NODE=400 SLURM_STEP_TASKS_PER_NODE=4(x2),3 SLURM_NODEID=1",
        "SLURM_MEM_PER_NODE=100 SLURM_TASKS_PER_NODE=4 SLURM_GTIDS=0",
        "SLURM_MEM_PER_CPU=25 SLURM_CPUS_ON_NODE=8 SLURM_GTIDS=0,1",
        "SLURM_MEM_PER_CPU=50 SLURM_CPUS_ON_NODE=8 SLURM_CPUS_PER_TASK=2 SLURM_GTIDS=0",
        "SLURM_MEM_PER_CPU=200 SLURM_CPUS_ON_NODE=1 SLURM_CPUS_PER_TASK=1 SLURM_GTIDS=0,1",
    ] {
        let text = plan(variables, "text").stdout;
        assert!(text.contains("of 83.9 MB allowed"), "{variables}: {text}");
    }
}

/// A sweep whose program hangs on its second call, and on all later ones until `go` exists.
fn with_program() -> Cluster {
    let cluster = Cluster::new(
        "repeats = 1\ntime_limit = '1h'\n[external.mine]\ncommand = ['sh', 'mine.sh']
        [[tour]]\nn = [5, 6]\nsolvers = ['external:mine', 'warnsdorff']",
    );
    let script = r#"[ -e go ] || mkdir first || { touch hangs; sleep 600; }; echo '{"status": "gave_up"}'"#;
    cluster.0.write("mine.sh", script);
    cluster.run("submit sweep.toml --shards 1 --out out").exits(0);
    cluster
}

#[test]
fn a_task_near_its_time_limit_requeues_itself_if_it_got_anywhere() {
    let cluster = with_program();
    let stop_with = |signal| {
        let task = Running::start(cluster.task(1, 1));
        wait_until(|| std::fs::remove_file(cluster.0.path("hangs")).is_ok());
        task.signal(signal);
        task.wait()
    };
    stop_with("USR1").says("requeueing");
    stop_with("TERM").exits(143);
    stop_with("USR1").exits(138).says("not requeued");
    assert_eq!(cluster.0.read("requests"), "requeue 1_1\n");
    cluster.0.write("go", "");
    cluster.play(1, 1).exits(0).says("done before");
    cluster.play(2, 0).exits(0);
    cluster.assert_as_one_run("out");
}

#[test]
fn a_program_that_changed_in_the_queue_costs_only_its_own_cases() {
    let cluster = with_program();
    cluster.0.write("mine.sh", r#"echo '{"status": "unsupported"}'"#);
    cluster.play(1, 1).exits(3).says("its files have changed");
    assert_eq!((&cluster.status()["done"], &cluster.status()["shards"]["stopped"][0]), (&2.into(), &1.into()));
    cluster.run("submit sweep.toml --shards 1 --out out").exits(0).says("2 cases");
    cluster.play(3, 1).exits(0);
    cluster.play(4, 0).exits(0);
    cluster.assert_as_one_run("out");
}

#[test]
fn wait_exits_as_the_merge_does() {
    let cluster = Cluster::new(CONFIG);
    for (job, code) in [(1, 3), (3, 0)] {
        let submit = cluster.with_slurm(cluster.0.command("submit sweep.toml --shards 2 --out out --wait"));
        cluster.0.write("queue", format!("{job} 1 RUNNING\n"));
        let waiting = Running::start(submit);
        wait_until(|| cluster.0.path(&format!("jobs/{}.sh", job + 1)).exists());
        cluster.play(job, job.div_ceil(2)).exits(0);
        cluster.0.write("queue", "");
        waiting.wait().exits(code);
    }
    cluster.assert_as_one_run("out");
}

#[test]
fn a_dry_run_and_bad_input_write_nothing() {
    let cluster = Cluster::new(CONFIG);
    cluster.0.ok("run sweep.toml --shard 1/2 --out begun");
    cluster.0.write("sweep.toml", format!("time_limit = '1h'\n{CONFIG}"));
    let before = cluster.0.files(".");
    for (folder, array) in [("out", "--array=1-2"), ("begun", "--array=2")] {
        let printed = cluster.run(&format!("submit sweep.toml --shards 2 --out {folder} --dry-run")).exits(0).stdout;
        assert!([array, "afterany:", "#!/bin/sh\nexec "].iter().all(|text| printed.contains(text)), "{printed}");
    }
    for (arguments, message) in [
        ("--shards 0", "from 1 to 10,000"),
        ("--shards 10001", "limit of 10,000"),
        ("--shards 2 --throttle 0", "0 tasks are too few"),
        ("--shards 2 -- -a1-5", "--shards sets the array"),
        ("--shards 2 --out bin", "not a results folder"),
    ] {
        cluster.run(&format!("submit sweep.toml {arguments}")).exits(2).says(message);
    }
    let without_slurm = cluster.0.command("submit sweep.toml --shards 2").env("PATH", "").output().unwrap();
    Ran::from(without_slurm).exits(2).says("no `sbatch`");
    assert_eq!(cluster.0.files("."), before);
    assert!(!cluster.0.path("out").exists() && !cluster.0.path("results").exists());
}

#[test]
fn a_refusal_by_sbatch_is_passed_on() {
    let cluster = Cluster::new(CONFIG);
    cluster.0.write("refusal", "sbatch: error: invalid partition");
    cluster
        .run("submit sweep.toml --shards 2 --out out")
        .exits(1)
        .says("nothing was submitted")
        .says("invalid partition");
    cluster.0.write("refusal", "sbatch: error: QOSMaxSubmitJobPerUserLimit");
    cluster.run("submit sweep.toml --shards 2 --out out").exits(1).says("fewer --shards");
    std::fs::remove_file(cluster.0.path("refusal")).unwrap();
    cluster.run("submit sweep.toml --shards 2 --out out").exits(0);
}

#[test]
fn a_task_reads_the_values_of_env_from_the_config() {
    let config = "repeats = 1\n[external.mine]\ncommand = ['sh', 'mine.sh']\nenv.KEY = 'not-for-sharing'
        [[tour]]\nn = 5\nsolvers = 'external:mine'";
    let cluster = Cluster::new(config);
    cluster.0.write("mine.sh", r#"[ $KEY = not-for-sharing ] && echo '{"status": "gave_up"}'"#);
    cluster.run("submit sweep.toml --shards 1 --out out").exits(0);
    cluster.0.write("sweep.toml", "");
    cluster.play(1, 1).says("leaving out external:mine").says("the value of KEY cannot be read");
    cluster.0.write("sweep.toml", config);
    cluster.play(1, 1).exits(0);
    cluster.play(2, 0).exits(0);
    assert_eq!(cluster.0.rows("out/results.csv")[0]["status"], "gave_up");
    for (name, bytes) in cluster.0.files("out") {
        assert!(!String::from_utf8_lossy(&bytes).contains("not-for-sharing"), "{name}");
    }
}
