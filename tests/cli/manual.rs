//! The README and the docs, held to the product.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{Ran, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn files_in(folder: &str) -> Vec<PathBuf> {
    fs::read_dir(Path::new(ROOT).join(folder)).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn pages() -> Vec<PathBuf> {
    let pages = [".", "docs", "results", "results/study"].into_iter().flat_map(files_in);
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

/// A sandbox with copies of the checkout's configs and, beside them, the example programs.
fn checkout() -> Sandbox {
    let sandbox = Sandbox::new();
    for config in files_in("configs") {
        sandbox.write(&format!("configs/{}", config.file_name().unwrap().display()), fs::read(&config).unwrap());
    }
    sandbox.write("my_solver.py", include_str!("../../examples/my_solver.py"));
    sandbox.write("student.c", include_str!("../../examples/student.c"));
    sandbox
}

#[test]
fn the_commands_in_the_pages_run() {
    for page in ["README.md", "docs/boards.md", "docs/budget.md", "docs/running.md", "docs/solvers.md"] {
        let (sandbox, script) = (checkout(), blocks(&Path::new(ROOT).join(page), "sh").concat());
        let commands: Vec<_> = script.lines().filter(|line| line.starts_with("knightsweep ")).collect();
        assert!(!commands.is_empty(), "{page} has no command");
        for command in commands {
            let ran = Ran::from(sandbox.shell(command).output().unwrap());
            assert_eq!(ran.code, Some(0), "{page}: {command}\n{}", ran.stderr);
        }
        if page == "README.md" {
            assert_eq!(blocks(&Path::new(ROOT).join(page), "toml\n"), [sandbox.read("configs/edge.toml")]);
            assert!(sandbox.read("edge.svg") == include_str!("../../docs/edge.svg"), "docs/edge.svg is stale");
        }
    }
}

#[test]
fn every_config_in_the_checkout_and_the_pages_plans_without_a_warning() {
    let sandbox = checkout();
    // A `source` needs its compilers, so `sources.rs` runs those configs.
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
