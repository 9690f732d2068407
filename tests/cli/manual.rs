//! The README and the docs, held to the product.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{Ran, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn files_in(folder: &str) -> Vec<PathBuf> {
    fs::read_dir(Path::new(ROOT).join(folder)).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn pages() -> Vec<PathBuf> {
    let pages = [".", "docs", "docs/guides", "results", "results/study"].into_iter().flat_map(files_in);
    pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// A page's prose, and its fenced blocks, each beginning with its language.
fn prose_and_blocks(page: &Path) -> (String, Vec<String>) {
    let text = fs::read_to_string(page).unwrap();
    (text.split("```").step_by(2).collect(), text.split("```").skip(1).step_by(2).map(String::from).collect())
}

fn blocks(page: &Path, language: &str) -> Vec<String> {
    prose_and_blocks(page).1.iter().filter_map(|block| block.strip_prefix(language)).map(String::from).collect()
}

/// A sandbox with copies of the checkout's configs and examples, and the programs that the pages' configs name.
fn checkout() -> Sandbox {
    let sandbox = Sandbox::new();
    let files = ["configs", "examples", "examples/class"].into_iter().flat_map(files_in);
    for file in files.filter(|path| path.is_file()) {
        sandbox.write(file.strip_prefix(ROOT).unwrap().to_str().unwrap(), fs::read(&file).unwrap());
    }
    sandbox.write("my_solver.py", include_str!("../../examples/my_solver.py"));
    sandbox.write("student.c", include_str!("../../examples/student.c"));
    sandbox
}

/// Runs a page's commands in turn, and returns all that they printed.
fn run_commands(sandbox: &Sandbox, page: &Path) -> String {
    let script = blocks(page, "sh").concat();
    let commands = Vec::from_iter(script.lines().filter(|line| line.starts_with("knightsweep ")));
    assert!(!commands.is_empty(), "{} has no command", page.display());
    let mut printed = String::new();
    for command in commands {
        let ran = Ran::from(sandbox.shell(command).output().unwrap());
        let expected = i32::from(command.contains("# exits with 1"));
        assert_eq!(ran.code, Some(expected), "{}: {command}\n{}", page.display(), ran.stderr);
        printed += &ran.stdout;
    }
    printed
}

/// Checks that a guide's commands print the output that it shows, and that its config is that of the file `config`.
fn follow_guide(name: &str, config: Option<&str>) {
    let (sandbox, page) = (checkout(), Path::new(ROOT).join("docs/guides").join(name));
    let printed = run_commands(&sandbox, &page);
    let [output] = &blocks(&page, "text\n")[..] else { panic!("{name} should show one output") };
    assert!(printed.contains(output), "{name} shows other output than this:\n{printed}");
    if let Some(config) = config {
        assert!(sandbox.read(config).ends_with(&blocks(&page, "toml\n")[0]), "{name} differs from {config}");
    }
}

#[test]
fn the_commands_in_the_reference_run() {
    for page in ["boards.md", "budget.md", "running.md", "solvers.md"] {
        run_commands(&checkout(), &Path::new(ROOT).join("docs").join(page));
    }
}

#[test]
fn the_readme_makes_its_figure_from_its_config() {
    let (sandbox, page) = (checkout(), Path::new(ROOT).join("README.md"));
    run_commands(&sandbox, &page);
    assert_eq!(blocks(&page, "toml\n")[0], sandbox.read("configs/edge.toml"));
    assert!(sandbox.read("edge.svg") == include_str!("../../docs/edge.svg"), "docs/edge.svg is stale");
}

#[test]
#[ignore = "needs Python"]
fn the_readmes_own_program_is_right() {
    let sandbox = checkout();
    sandbox.write("mine.toml", &blocks(&Path::new(ROOT).join("README.md"), "toml\n")[1]);
    sandbox.ok("run mine.toml");
    let rows = sandbox.rows("results/mine/results.csv");
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row["status"].as_str())), ["solved"; 8]);
}

#[test]
fn the_guide_to_a_paper_can_be_followed() {
    follow_guide("paper.md", Some("configs/paper.toml"));
}

#[test]
#[cfg(unix)]
fn the_guide_to_a_night_can_be_followed() {
    follow_guide("overnight.md", None);
}

#[test]
#[ignore = "needs the compilers"]
fn the_guide_to_grading_can_be_followed() {
    follow_guide("grading.md", Some("examples/class.toml"));
}

#[test]
fn every_config_in_the_checkout_and_the_pages_plans_without_a_warning() {
    let sandbox = checkout();
    // A `source` needs its compilers, so other tests run those configs.
    let shown = pages().into_iter().flat_map(|page| blocks(&page, "toml"));
    let shown: Vec<_> = shown.filter(|config| !config.contains("source =")).collect();
    assert!(!shown.is_empty());
    for config in shown.into_iter().chain(files_in("configs").iter().map(|path| fs::read_to_string(path).unwrap())) {
        sandbox.write("sweep.toml", &config);
        let ran = sandbox.ok("plan sweep.toml --format json");
        assert_eq!(ran.stderr, "", "{config}");
        assert!(ran.json()["cases"].as_u64().unwrap() > 0, "{config}");
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    for page in pages() {
        let (prose, _) = prose_and_blocks(&page);
        let links = prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", page.display());
            let has_heading =
                || prose_and_blocks(&target).0.lines().any(|line| line.starts_with('#') && anchor(line) == fragment);
            assert!(fragment.is_empty() || has_heading(), "{}: {link}", page.display());
        }
    }
}

#[test]
fn the_page_on_solvers_names_every_solver_and_rule() {
    let page = include_str!("../../docs/solvers.md");
    let rows = crate::common::parse_csv(&Sandbox::new().ok("solvers --format csv").stdout);
    assert!(!rows.is_empty());
    for row in rows {
        let name = row["solver"].rsplit(':').next().unwrap();
        assert!(page.contains(&format!("`{name}`")), "{name}");
    }
}
