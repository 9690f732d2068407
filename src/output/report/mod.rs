//! The report: one web page that needs no other file, and beside it each figure with its points.

mod gallery;
mod hardest;
mod sections;
mod selection;
mod setup;

use std::path::Path;

use gallery::{DrawnSection, Gallery};
use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Document;
use super::comparison::{add_growth, add_scores, notes};
use super::draw::Style;
use super::findings::findings;
use super::words::capitalised;
use crate::analysis::{CaseColumn, Comparison, Dataset, Measure, fit_growth, grades};
use crate::solver::Problem;
use crate::store::Manifest;
use crate::text::counted;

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
    pub data: &'a Dataset,
    pub manifest: &'a Manifest,
    pub baselines: &'a [usize],
    /// Sentences on how the cases fall short of the whole sweep.
    pub caveats: Vec<String>,
}

/// The names and contents of a report's files.
type Files = Vec<(String, Vec<u8>)>;

/// All that the page has on one problem.
struct Chapter<'a> {
    overall: Comparison<'a>,
    grouped: Vec<(&'static str, Comparison<'a>)>,
}

impl Report<'_> {
    pub const PAGE: &'static str = "index.html";

    /// The report's files. The page comes last, so that it never links to a file that is not yet written.
    pub fn files(&self) -> Files {
        let gallery = Gallery { folder: self.folder, condition: self.condition, data: self.data };
        let tabulate = || {
            let chapters = self.chapters();
            let tables = Vec::from_iter(chapters.iter().map(|it| (it.overall.problem, self.tables(it))));
            (tables, self.summary(&chapters))
        };
        let draw = || {
            let (sections, files) = gallery.draw();
            (sections, files, hardest::hardest(self.data, self.folder), setup::setup(self.manifest, self.data))
        };
        let ((chapters, summary), (sections, mut files, hardest, setup)) = rayon::join(tabulate, draw);
        let chapter = |(problem, tables): &(Problem, Document)| {
            html! {
                section id=(problem) {
                    h2 { (capitalised(problem.name())) }
                    div id={ "comparison-" (problem) } { (self.html(tables)) }
                    @for section in sections.iter().filter(|it: &&DrawnSection| it.problem == *problem) { (section.html()) }
                    @if let Some(hardest) = hardest.get(problem) { (self.html(hardest)) }
                }
            }
        };
        let grades = grades(self.data);
        let body = html! {
            @if !grades.is_empty() {
                section #grades { h2 { "Grades" } (self.html(&super::grades::document(self.data, &grades, self.folder))) }
            }
            section #findings { h2 { "Findings" } (self.html(&summary)) }
            @for one in &chapters { (chapter(one)) }
            section #set-up { h2 { "Set-up" } (setup) }
        };
        let page = self.page(chapters.iter().map(|(problem, _)| *problem), body);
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

    fn summary(&self, chapters: &[Chapter]) -> Document {
        let mut summary = Document::default();
        self.caveats.iter().for_each(|caveat| summary.paragraph(caveat));
        for Chapter { overall, grouped } in chapters {
            let grouped = Vec::from_iter(grouped.iter().map(|(_, comparison)| comparison));
            summary.list(findings(self.data, overall, &grouped));
        }
        summary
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
                body {
                    h1 { "Sweep " (name) }
                    nav {
                        span { (counted(self.data.records.len() as u64, "case")) }
                        a href="#findings" { "Findings" }
                        @for problem in problems {
                            a href={ "#" (problem) } { (capitalised(problem.name())) }
                        }
                        a href="#set-up" { "Set-up" }
                    }
                    (body)
                    #tip role="tooltip" hidden {}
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
            let solver = self.data.solvers.iter().position(|name| column == "solver" && name == text);
            html! {
                @if let Some(solver) = solver { i style={ "background:" (Style::of_index(solver).colour) } {} }
                @if ["replay", "case"].contains(&column) { code { (command(text)) } } @else { (text) }
            }
        })
    }
}

/// A command that breaks its lines between options, where it can.
fn command(text: &str) -> Markup {
    let mut parts = text.split(" --");
    html! { (parts.next().unwrap_or_default()) @for option in parts { " " span { "--" (option) } } }
}
