//! The report: one web page that needs no other file, and beside it each figure with its points.

mod gallery;
mod hardest;
mod opening;
mod paths;
mod sections;
mod selection;
mod setup;

use std::path::Path;

use gallery::take_lead;
use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Document;
use super::answer::rankings;
use super::comparison::{add_growth, add_scores, notes, warnings};
use super::draw::Style;
use super::findings::findings;
use super::replay::folder_argument;
use super::words::capitalised;
use crate::analysis::{CaseColumn, Comparison, Dataset, FewCounts, Leaders, Measure, fit_growth, grades};
use crate::experiment::Replayer;
use crate::solver::Problem;
use crate::store::Manifest;
use crate::text::{counted, shell_word};

const MAX_ROWS: usize = 80;
/// The columns that a report groups by, where they vary.
const GROUPINGS: [(&str, &str); 4] = [
    ("piece", "By piece"),
    (CaseColumn::BOARD_SHAPE, "By shape"),
    (CaseColumn::CLOSED, "Open and closed"),
    (CaseColumn::ORDER, "Move orders, best first"),
];

pub(crate) struct Report<'a> {
    /// The results folder as the user named it, for the commands that replay its cases and remake its figures.
    pub folder: &'a Path,
    /// The user's `--where`.
    pub condition: Option<&'a str>,
    /// The user's `--rename`s, which `data` already has.
    pub renames: &'a [String],
    pub data: &'a Dataset,
    pub manifest: &'a Manifest,
    pub baselines: &'a [usize],
    /// Sentences on how the cases fall short of the whole sweep.
    pub caveats: Vec<String>,
    /// Whether the page will be written again, and so is to reload itself.
    pub is_live: bool,
    /// Whether the user's programs may be run, for pictures of their paths.
    pub runs_programs: bool,
}

/// The names and contents of a report's files.
type Files = Vec<(String, Vec<u8>)>;

/// All that the page has on one problem.
struct Chapter<'a> {
    overall: Comparison<'a>,
    grouped: Vec<(&'static str, Comparison<'a>)>,
}

struct ChapterHtml {
    problem: Problem,
    /// What the first screen has of it.
    answer: Markup,
    tables: Markup,
}

impl Report<'_> {
    pub const PAGE: &'static str = "index.html";

    /// Whether the page would show a path, for which [`Self::files`] needs a replayer.
    pub fn has_paths(data: &Dataset) -> bool {
        data.records.iter().any(|record| paths::is_drawable(data, record))
    }

    /// The report's files. The page comes last, so that it never links to a file that is not yet written.
    pub fn files(&self, replayer: Option<Replayer>) -> Files {
        let tabulate = || Vec::from_iter(self.chapters().iter().map(|chapter| self.chapter_html(chapter)));
        let draw =
            || (self.draw_sections(), hardest::hardest(self.data, self.folder), setup::setup(self.manifest, self.data));
        let (chapters, ((mut sections, mut files), hardest, setup)) = rayon::join(tabulate, draw);
        let leads = Vec::from_iter(chapters.iter().map(|chapter| take_lead(&mut sections, chapter.problem)));
        let paths = replayer.map(|mut replayer| paths::paths(self, &mut replayer));
        let grades = grades(self.data);
        let body = html! {
            @for caveat in &self.caveats { p.caveat { (caveat) } }
            @if !grades.is_empty() {
                section #grades { h2 { "Grades" } (self.html(&super::grades::document(self.data, &grades, self.folder))) }
            }
            section #findings {
                @for (chapter, lead) in chapters.iter().zip(leads) {
                    h2 { (capitalised(chapter.problem.name())) }
                    .answer { div { (chapter.answer) } @if let Some(lead) = lead { (lead) } }
                }
            }
            @for ChapterHtml { problem, tables, .. } in &chapters {
                section id=(problem) {
                    h2 { (capitalised(problem.name())) " in detail" }
                    div id={ "comparison-" (problem) } { (tables) }
                    @if let Some(paths) = paths.as_ref().filter(|_| *problem == Problem::Tour) { (paths) }
                    @for section in sections.iter().filter(|it| it.problem == *problem) { (section.html()) }
                    @if let Some(hardest) = hardest.get(problem) { (self.html(hardest)) }
                }
            }
            section #set-up { h2 { "Set-up" } (setup) }
        };
        let page = self.page(chapters.iter().map(|chapter| chapter.problem), body);
        files.push((Self::PAGE.into(), page.into_string().into()));
        files
    }

    /// The figures' files that a page links to.
    pub fn figure_files(page: &str) -> impl Iterator<Item = &str> {
        let links = page.split(r#"<a class="figure-file" href=""#).skip(1).filter_map(|rest| rest.split('"').next());
        links.filter(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte)))
    }

    fn chapters(&self) -> Vec<Chapter<'_>> {
        let data = self.data;
        // A grouping with too many rows for `compare` is of no use on a page either.
        let compare = |by: &[CaseColumn]| Comparison::all(data, self.baselines, by, &Measure::Time).unwrap_or_default();
        let varies = |column: &CaseColumn| !data.records.iter().map(|record| column.key(data, record)).all_equal();
        let mut chapters =
            Vec::from_iter(compare(&[]).into_iter().map(|overall| Chapter { overall, grouped: Vec::new() }));
        for (name, heading) in GROUPINGS {
            let Some(column) = CaseColumn::named(name, data).ok().filter(varies) else { continue };
            for (chapter, grouped) in chapters.iter_mut().zip(compare(&[column])) {
                if grouped.scores.len() > chapter.overall.scores.len() {
                    chapter.grouped.push((heading, grouped));
                }
            }
        }
        chapters
    }

    fn chapter_html(&self, chapter @ Chapter { overall, grouped }: &Chapter) -> ChapterHtml {
        let (data, problem) = (self.data, overall.problem);
        let line_ups = Leaders::all(data, problem, &overall.measure);
        let (mut counts, mut sentences) = (Document::default(), Document::default());
        if let Some(table) = (problem == Problem::Count).then(|| FewCounts::of(data).table()).flatten() {
            counts.table(table);
        }
        sentences.list(findings(&line_ups, overall, &Vec::from_iter(grouped.iter().map(|(_, comparison)| comparison))));
        let rankings = rankings(data, problem, &overall.measure, &line_ups);
        let answer = html! {
            (self.html(&counts))
            @for ranking in &rankings { (opening::ranking(data, ranking)) }
            @for warning in warnings(data, overall) { p.scope { (warning) } }
            details open[rankings.is_empty()] { summary { "Solver by solver" } (self.html(&sentences)) }
        };
        ChapterHtml { problem, answer, tables: self.html(&self.tables(chapter)) }
    }

    fn page(&self, problems: impl Iterator<Item = Problem>, body: Markup) -> Markup {
        let name = self.manifest.sweep.path.file_stem().unwrap_or_default().to_string_lossy();
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (name) " · knightsweep report" }
                    // An empty icon keeps a browser from asking a server for one.
                    link rel="icon" href="data:,";
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body data-show={ "knightsweep show " (shell_word(&folder_argument(self.folder))) } data-live[self.is_live] {
                    h1 { "Sweep " (name) }
                    nav {
                        span { (counted(self.data.records.len(), "case")) " · " (self.manifest.label()) }
                        a href="#findings" { "Findings" }
                        @for problem in problems {
                            a href={ "#" (problem) } { (capitalised(problem.name())) }
                        }
                        a href="#set-up" { "Set-up" }
                    }
                    (body)
                    #tip role="tooltip" hidden {}
                    #pin role="dialog" aria-label="The pinned point" hidden {
                        p {} code {} button.copy { "Copy" } " " button.close { "Close" }
                    }
                    script { (PreEscaped(include_str!("page.js"))) }
                }
            }
        }
    }

    fn tables(&self, Chapter { overall, grouped }: &Chapter) -> Document {
        let mut tables = Document::default();
        add_scores(&mut tables, overall, MAX_ROWS);
        tables.list(notes(self.data, overall));
        for (heading, comparison) in grouped {
            tables.heading(*heading);
            add_scores(&mut tables, comparison, MAX_ROWS);
        }
        let fits = fit_growth(self.data, overall.problem);
        if fits.iter().any(|fit| fit.growth.is_some()) {
            tables.heading("Growth");
            add_growth(&mut tables, &fits, 2 * MAX_ROWS);
        }
        tables
    }

    /// A document with each solver in its colour, and commands set as code.
    fn html(&self, document: &Document) -> Markup {
        let row_names = Vec::from_iter(GROUPINGS.map(|(name, _)| name).into_iter().chain(["solver"]));
        document.html(&row_names, &|column, text| {
            html! {
                @match column {
                    "replay" | "case" => code { (command(text)) },
                    "solver" => (solver_name(self.data, text)),
                    _ => (text),
                }
            }
        })
    }
}

/// A solver's name after a dot of its colour.
fn solver_name(data: &Dataset, name: &str) -> Markup {
    html! {
        @if let Some(solver) = data.solvers.iter().position(|known| known == name) {
            i style={ "background:" (Style::of_index(solver).colour) } {}
        }
        (name)
    }
}

/// A command that breaks its lines between options, where it can.
fn command(text: &str) -> Markup {
    let mut parts = text.split(" --");
    html! { (parts.next().unwrap_or_default()) @for option in parts { " " span { "--" (option) } } }
}
