//! Functions and whole programs given as a `source`, builds for each size, and `grade`.
//!
//! The tests that need compilers are ignored by default, so that `cargo test` needs only Rust. CI runs them.
#![cfg(unix)]

use std::collections::BTreeMap;

use crate::common::{Row, Sandbox, parse_csv};

/// Runs a folder of files, and gives the grade of each.
fn graded(files: &[(&str, &str)], table: &str, block: &str) -> (Sandbox, BTreeMap<String, Row>) {
    let config =
        format!("repeats = 2\n[external.class]\nsource = 'class/*'\n{table}\n{block}\nsolvers = 'external:class'");
    let sandbox = Sandbox::with_config(&config);
    files.iter().for_each(|(name, text)| sandbox.write(&format!("class/{name}"), text));
    let before = sandbox.files("class");
    let ran = sandbox.run("run sweep.toml --out out");
    assert!(matches!(ran.code, Some(0 | 1)), "{ran:?}");
    assert_eq!(sandbox.files("class"), before);
    let rows = parse_csv(&sandbox.ok("grade out --format csv").stdout);
    let grades = rows.into_iter().map(|row| (row["solver"].replace("external:class@file=", ""), row)).collect();
    (sandbox, grades)
}

#[track_caller]
fn assert_grade(grades: &BTreeMap<String, Row>, file: &str, verdict: &str, reason: &str) {
    let grade = &grades[file];
    assert!(grade["verdict"] == verdict && grade["reason"].contains(reason), "{grade:?}");
}

#[track_caller]
fn assert_all_right(grades: &BTreeMap<String, Row>, count: usize) {
    assert_eq!(grades.len(), count);
    grades.keys().for_each(|file| assert_grade(grades, file, "right", ""));
}

/// One case, whose answer is 0.25.
const QUARTER: &str = "[[probability]]\nn = 3\nk = 1";

#[test]
#[ignore = "needs the compilers"]
fn the_example_class_is_graded() {
    let (sandbox, config) = (Sandbox::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/examples/class.toml"));
    sandbox.run(&format!("run '{config}' --out out")).exits(1);
    let rows = parse_csv(&sandbox.ok("grade out --format csv").stdout);
    let verdicts = Vec::from_iter(rows.iter().map(|row| row["verdict"].as_str()));
    assert_eq!(verdicts, ["wrong", "too_slow", "right", "right", "right"], "{rows:?}");
    assert!(rows[0]["reason"].starts_with("on rect 3x3 from (0, 0), k = 2: claims 0"), "{rows:?}");
    assert_eq!(rows[2]["largest_solved"], "8x8 k=30");

    sandbox.ok("report out");
    let page = sandbox.read("out/report/index.html");
    let replay = format!("show out {} --trust", rows[0]["first_failure"]);
    assert!(page.contains(&replay) && page.find("id=\"grades\"") < page.find("id=\"findings\""));
    assert!(sandbox.run(&replay).exits(1).stdout.contains("replay:  invalid"));
    let single = sandbox.ok(&format!("probability 3 --k 2 --config '{config}' --solver external:class@file=layers.c"));
    assert!(single.stdout.starts_with("0.0625"));
}

#[test]
#[ignore = "needs the compilers"]
fn nothing_survives_from_one_call_to_the_next_and_recursion_may_be_deep() {
    let files = [
        (
            "a.py",
            "import sys\nsys.setrecursionlimit(100)\ncalls = 0\ndef down(d): return d and down(d - 1)\n\
                  def f(n, d):\n global calls\n calls += 1\n print({'path': 1})\n return calls / 4 + down(d)\n\
                  assert f(3, 1) == 9\nprint(input())\nsys.exit(1)",
        ),
        (
            "Ann Lee.java",
            "package x.y;\npublic class Mine { static int calls;\n static int down(int d) { return d == 0 ? 0 : down(d - 1); }\n\
                  private double f(int n, long d) { System.out.print(new Pair<>(1, 2)); return ++calls / 4.0 + down((int) d); }\n\
                  public static void main(String[] a) { System.exit(1); } }",
        ),
        (
            "c.cpp",
            "#include <iostream>\n#define int long long\nint count, size;\nint down(int d) { volatile int x = d ? down(d - 1) : 0; return x; }\n\
                  struct Node {};\nclass Mine { double f(int n, int d) { std::cout << 1; return ++count / 4.0 + down(d); } };\nsigned main() { return 1; }",
        ),
        (
            "d.c",
            "static int calls;\nint down(int d) { volatile int x = d ? down(d - 1) : 0; return x; }\n\
                  float f(int n, int d) { printf(\"x\"); return ++calls / 4.0 + down(d); }\nint main(void) { return 1; }",
        ),
        (
            "e.js",
            "const down = (d) => d && down(d - 1);\nconst f = (n, d) => { console.log('{\"path\": 1}');\n\
                  globalThis.calls = (globalThis.calls ?? 0) + 1; return calls / 4 + down(d); };\n\
                  require('fs').readFileSync(0); process.exit(1);",
        ),
        (
            "f.mjs",
            "import os from 'node:os';\nlet calls = 0;\nexport class Solution { f(n, d) { return ++calls / 4; } }",
        ),
    ];
    assert_all_right(&graded(&files, "call = 'f(n, 100000 * n)'", QUARTER).1, files.len());
}

#[test]
#[ignore = "needs the compilers"]
fn a_tour_may_be_returned_in_each_languages_usual_types() {
    let files = [
        ("a.py", "def f(m, n): return [[1,4,7,10],[12,9,2,5],[3,6,11,8]] if n == 4 else [[0] * n] * m"),
        (
            "b.java",
            "class Solution { public int[][] f(int m, int n) { return n < 4 ? null : new int[][] {{0,3,6,9},{11,8,1,4},{2,5,10,7}}; } }",
        ),
        (
            "c.cpp",
            "vector<pair<int, int>> f(int m, int n) { if (n < 4) return {};\n\
                   return {{0,0},{1,2},{2,0},{0,1},{1,3},{2,1},{0,2},{2,3},{1,1},{0,3},{2,2},{1,0}}; }",
        ),
        (
            "d.c",
            "int** f(int m, int n, int* size, int** sizes) { static int b[3][4] = {{0,3,6,9},{11,8,1,4},{2,5,10,7}}, *r[] = {b[0], b[1], b[2]}, s[] = {4, 4, 4};\n\
                 *size = n < 4 ? 0 : 3; *sizes = s; return r; }",
        ),
        (
            "e.js",
            "function f(m, n) { return n < 4 ? [[-1]] : [[0,3,6,9],[11,8,1,4],[2,5,10,7]].map((row) => Int32Array.from(row)); }",
        ),
    ];
    assert_all_right(&graded(&files, "call = 'f(m, n)'", "[[tour]]\nboards = ['3x3', '3x4']").1, files.len());
}

#[test]
#[ignore = "needs the compilers"]
fn each_fault_costs_only_its_own_file() {
    let files = [
        ("broken.cpp", "int f(int n) { return m; }"),
        ("broken.py", "def f(n:"),
        ("crash.c", "int f(int n) { return *(volatile int *)0; }"),
        ("crash.py", "def f(n):\n return [][n]"),
        ("loads.py", "import time\ntime.sleep(0.7)\ndef f(n): return 25"),
        ("misnamed.js", "function g() {}"),
        ("notes.txt", ""),
        ("slow.py", "def f(n):\n while True: pass"),
        ("wrong.py", "def f(n): return 24"),
    ];
    let (sandbox, grades) =
        graded(&files, "call = 'f(n)'\nreturns = 'percent'", &format!("{QUARTER}\ntime_limit = 0.5"));
    assert_grade(&grades, "broken.cpp", "not_built", "class/broken.cpp:1:23: error");
    assert_grade(&grades, "broken.py", "not_built", "SyntaxError");
    assert_grade(&grades, "crash.c", "crashed", "SIGSEGV");
    assert_grade(&grades, "crash.py", "crashed", "IndexError: list index out of range (line 2)");
    assert_grade(&grades, "loads.py", "right", "");
    assert_grade(&grades, "misnamed.js", "not_built", "no function or method f");
    assert_grade(&grades, "slow.py", "too_slow", "time limit of 500 ms");
    assert_grade(&grades, "wrong.py", "wrong", "claims 0.24, but dp finds 0.25");

    // A fellow's name in a comment makes it no part of this file.
    sandbox.write("class/wrong.py", "def f(n): return 25  # No longer slow.");
    sandbox.run("run sweep.toml --out out").says("running 1 case").says("notes.txt");
    sandbox.write("class/slow.py", "def f(n):\n print('hello')\n return 25");
    sandbox.run("run sweep.toml --out out").says("running 1 case");
    let id = &sandbox.rows("out/results.csv")[6]["case_id"];
    assert!(sandbox.ok(&format!("show out {id} --trust --output")).stdout.ends_with("printed:\nhello\n"));
}

#[test]
#[ignore = "needs the compilers"]
fn a_heuristic_claims_nothing() {
    let files = [("a.py", "def f(): return [[0,-1,-1,-1],[-1,-1,1,-1],[-1,-1,-1,-1]]")];
    let block = "[[tour]]\nboards = '3x4'";
    assert_grade(&graded(&files, "call = 'f()'", block).1, "a.py", "wrong", "claims no tour");
    assert_grade(&graded(&files, "call = 'f()'\nheuristic = true", block).1, "a.py", "gave_up", "after 2 squares");
}

#[test]
#[ignore = "needs the compilers"]
fn a_source_without_a_call_is_a_whole_program() {
    let files = [
        ("a.py", "print(1 / (int(input()) + 1))"),
        (
            "b.java",
            "public class Main { public static void main(String[] a) { System.out.println(1.0 / (new Scanner(System.in).nextInt() + 1)); } }",
        ),
        ("c.cpp", "#include <iostream>\nint main() { int n; std::cin >> n; std::cout << 1.0 / (n + 1); }"),
        ("d.c", "#include <stdio.h>\nint main(void) { int n; scanf(\"%d\", &n); printf(\"%f\", 1.0 / (n + 1)); }"),
        ("e.js", "console.log(1 / (Number(require('fs').readFileSync(0, 'utf8')) + 1))"),
    ];
    assert_all_right(&graded(&files, "stdin = '{n}'", QUARTER).1, files.len());
}

fn whole(table: &str, block: &str) -> Sandbox {
    Sandbox::with_config(&format!(
        "repeats = 1\n[external.p]\nprotocol = 'text'\n{table}\n{block}\nsolvers = 'external:p'"
    ))
}

#[test]
fn each_size_has_a_build_of_its_own() {
    let table =
        "build = ['sh', '-c', 'test $0 != 6 && sed s/N/$0/ fixed.sh > made.sh', '{n}']\ncommand = ['sh', 'made.sh']";
    let sandbox = whole(table, "[[count]]\nn = [4, 5, 6]");
    sandbox.write("fixed.sh", "echo $((N == 5 ? 304 : 0))");
    sandbox.run("run sweep.toml --out out --jobs 2").exits(1);
    let rows = sandbox.rows("out/results.csv");
    assert_eq!([&rows[0]["tours"], &rows[1]["tours"]], ["0", "304"], "{rows:?}");
    assert!(rows[2]["detail"].starts_with("not built") && !sandbox.path("made.sh").exists());
}

#[test]
fn an_answer_may_be_in_a_file_and_figures_in_the_output() {
    let table = r"command = ['sh', 'p.sh', '{start_square}']
        output_file = 'p.txt'
        elapsed = 'took (\S+ \w+)'
        nodes = '(\S+) nodes'
        metrics = { restarts = '(\d+) restarts' }";
    let sandbox = whole(table, &format!("{QUARTER}\nstarts = ['corner', 'center']"));
    sandbox.write("p.txt", "0");
    sandbox.write(
        "p.sh",
        "test $1 = a3 && echo 0.25 > p.txt; echo took 1.5 milliseconds >&2; echo 1,024 nodes, 3 restarts",
    );
    sandbox.run("run sweep.toml --out out").exits(1);
    let (rows, sample) = (sandbox.rows("out/results.csv"), &sandbox.rows("out/timings.csv")[0]);
    let found = [&rows[0]["status"], &rows[0]["nodes"], &sample["cpu_ns"], &sample["metrics"]];
    assert_eq!(found, ["solved", "1024", "1500000.0", "restarts=3"]);
    assert!(rows[1]["detail"].contains("did not write p.txt"), "{rows:?}");
    assert_eq!(sandbox.read("p.txt"), "0");
}

#[test]
fn a_redirection_and_a_tour_on_stderr_are_explained() {
    whole("command = ['cat', '<', 'in']", QUARTER).run("run sweep.toml").says("no shell reads `command`");
    let sandbox =
        whole(r#"command = ['sh', '-c', 'printf "1 4 7 10\n12 9 2 5\n3 6 11 8\n" >&2']"#, "[[tour]]\nboards = '3x4'");
    sandbox.run("run sweep.toml --out out").exits(1);
    assert!(sandbox.rows("out/results.csv")[0]["detail"].contains("its tour on stderr"));
}

#[test]
fn mistakes_in_a_table_and_a_missing_compiler_are_named_before_the_sweep() {
    for (table, advice) in [
        ("source = 'a.java'\ncall = 'f(n)'", "a.java needs `javac`"),
        ("source = 'a.rb'", "must be .py"),
        ("source = 'none/*'", "gives no .py"),
        ("source = 'a.java'\ncommand = ['x']", "in place of `command`"),
        ("command = ['x']\ncall = 'f(n)'", "give it as `source`"),
        ("source = 'a.java'\ncall = 'f(row)'", "did you mean `start_row`"),
        ("source = 'a.java'\noutput_file = '../x'", "name a file in it"),
    ] {
        let sandbox = Sandbox::with_config(&format!("[external.p]\n{table}\n{QUARTER}\nsolvers = 'external:p'"));
        sandbox.write("a.java", "");
        let ran = sandbox.command("run sweep.toml").env("PATH", "").output().unwrap();
        crate::common::Ran::from(ran).exits(2).says(advice);
    }
}
