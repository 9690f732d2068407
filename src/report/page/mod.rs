//! The report: one web page that needs no other file, and beside it each figure with its points.

mod hardest;
mod setup;

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Document;
use super::comparison::{add_growth, add_scores, notes};
use super::draw::Style;
use super::figures::{Figure, FigureSection, sections};
use super::findings::findings;
use super::words::capitalised;
use crate::analysis::{Comparison, Dataset, Dimension, Measure, fit_growth};
use crate::case::Problem;
use crate::spell::counted;
use crate::store::Manifest;

/// What the figures may take of the folder's 5 MB, each counted in the page, as an SVG and as a CSV.
const FIGURE_BYTES: usize = 3_600_000;
const MAX_ROWS: usize = 80;
/// The columns that a report groups by, where they vary.
const GROUPINGS: [(&str, &str); 3] = [
    (Dimension::BOARD_SHAPE, "By shape"),
    (Dimension::CLOSED, "Open and closed"),
    (Dimension::ORDER, "Move orders, best first"),
];

pub(crate) struct Report<'a> {
    /// As the user named it, for the commands that replay its cases.
    pub folder: &'a Path,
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
    sections: Vec<FigureSection>,
}

impl Report<'_> {
    pub const PAGE: &'static str = "index.html";

    /// The page comes last, so that it never links to a file that is not yet written.
    pub fn files(&self) -> io::Result<Files> {
        let chapters = self.chapters();
        let sections = chapters.iter().map(|chapter| chapter.sections.len()).sum::<usize>();
        let mut figure_files =
            FigureFiles { bytes_left: FIGURE_BYTES, sections_left: sections, ..FigureFiles::default() };
        let mut bodies = Vec::new();
        for chapter in &chapters {
            bodies.push(self.chapter(chapter, &mut figure_files)?);
        }
        figure_files.files.push((Self::PAGE.into(), self.page(&chapters, bodies).into_string().into()));
        Ok(figure_files.files)
    }

    /// The figures' files that a page links to.
    pub fn figure_files(page: &str) -> impl Iterator<Item = &str> {
        let links = page.split(r#"<a class="figure-file" href=""#).skip(1).filter_map(|rest| rest.split('"').next());
        links.filter(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte)))
    }

    fn chapters(&self) -> Vec<Chapter<'_>> {
        // A grouping with too many rows for `compare` is of no use on a page either.
        let compare =
            |by: &[Dimension]| Comparison::all(self.data, self.baselines, by, &Measure::Time).unwrap_or_default();
        let mut chapters: Vec<_> = compare(&[])
            .into_iter()
            .map(|overall| Chapter { sections: sections(self.data, overall.problem), overall, grouped: Vec::new() })
            .collect();
        for (column, heading) in GROUPINGS {
            for (chapter, grouped) in
                chapters.iter_mut().zip(compare(Dimension::named(column, self.data).ok().as_slice()))
            {
                if grouped.scores.len() > chapter.overall.scores.len() {
                    chapter.grouped.push((heading, grouped));
                }
            }
        }
        chapters
    }

    fn page(&self, chapters: &[Chapter], bodies: Vec<Markup>) -> Markup {
        let name = self.manifest.sweep.path.file_stem().unwrap_or_default().to_string_lossy();
        let mut summary = Document::default();
        self.caveats.iter().for_each(|caveat| summary.paragraph(caveat));
        for Chapter { overall, grouped, .. } in chapters {
            summary.list(findings(
                self.data,
                overall,
                &Vec::from_iter(grouped.iter().map(|(_, comparison)| comparison)),
            ));
        }
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (name) " · knightsweep report" }
                    // Or a browser would ask a server for one.
                    link rel="icon" href="data:,";
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    h1 { "Sweep " (name) }
                    nav {
                        span { (counted(self.data.records.len() as u64, "case")) }
                        a href="#findings" { "Findings" }
                        @for problem in chapters.iter().map(|chapter| chapter.overall.problem) {
                            a href={ "#" (problem) } { (capitalised(problem.name())) }
                        }
                        a href="#set-up" { "Set-up" }
                    }
                    section #findings { h2 { "Findings" } (self.html(&summary)) }
                    @for body in bodies { (body) }
                    section #set-up { h2 { "Set-up" } (setup::setup(self.manifest, self.data)) }
                    script { (PreEscaped(include_str!("sort.js"))) }
                }
            }
        }
    }

    fn chapter(
        &self,
        Chapter { overall, grouped, sections }: &Chapter,
        figure_files: &mut FigureFiles,
    ) -> io::Result<Markup> {
        let problem = overall.problem;
        let mut tables = Document::default();
        add_scores(&mut tables, overall, MAX_ROWS);
        tables.list(notes(overall));
        for (heading, comparison) in grouped {
            tables.heading(*heading);
            add_scores(&mut tables, comparison, MAX_ROWS);
        }
        let mut fits = fit_growth(self.data, problem);
        fits.truncate(2 * MAX_ROWS);
        if fits.iter().any(|fit| fit.growth.is_some()) {
            tables.heading("Growth");
            add_growth(&mut tables, &fits);
        }
        Ok(html! {
            section id=(problem) {
                h2 { (capitalised(problem.name())) }
                div id={ "comparison-" (problem) } { (self.html(&tables)) }
                @for section in sections { (figure_files.add_section(problem, section)?) }
                (self.html(&hardest::hardest(self.data, problem, self.folder)))
            }
        })
    }

    /// A document with each solver in its colour, and commands set as code.
    fn html(&self, document: &Document) -> Markup {
        document.html(&|column, text| {
            let solver = self.data.solvers.iter().position(|name| column == "solver" && name == text);
            html! {
                @if let Some(solver) = solver { i style={ "background:" (Style::of_solver(solver).colour) } {} }
                @if ["replay", "case"].contains(&column) { (command(text)) } @else { (text) }
            }
        })
    }
}

/// Code that breaks its lines only between options.
fn command(text: &str) -> Markup {
    let mut parts = text.split(" --");
    html! { code { (parts.next().unwrap_or_default()) @for option in parts { " " span { "--" (option) } } } }
}

/// The figures that go into the report, and their files.
#[derive(Default)]
struct FigureFiles {
    /// Each section may take an even share of what is left.
    bytes_left: usize,
    sections_left: usize,
    names: BTreeSet<String>,
    files: Files,
}

impl FigureFiles {
    /// The section's markup, with those of its figures that fit. It keeps their files.
    fn add_section(&mut self, problem: Problem, section: &FigureSection) -> io::Result<Markup> {
        let allowance = self.bytes_left / self.sections_left;
        let (mut room, mut figures) = (allowance, Vec::new());
        for Figure { subject, notes, svg, points } in &section.figures {
            let mut csv = Vec::new();
            points.write_csv(&mut csv)?;
            let Some(rest) = room.checked_sub(2 * svg.0.len() + csv.len()) else { continue };
            room = rest;
            let name = self.unique_name(&format!("{problem}-{}-{subject}", section.text.name));
            let [svg_file, csv_file] = ["svg", "csv"].map(|extension| format!("{name}.{extension}"));
            figures.push(html! {
                figure {
                    (svg)
                    figcaption {
                        @for note in notes { (note) " " }
                        a.figure-file href=(svg_file) { "SVG" } " · " a.figure-file href=(csv_file) { "CSV" }
                    }
                }
            });
            self.files.extend([(svg_file, svg.0.clone().into()), (csv_file, csv)]);
        }
        self.bytes_left -= allowance - room;
        self.sections_left -= 1;
        let left_out = section.left_out + section.figures.len() - figures.len();
        Ok(html! {
            h3 { (section.text.heading) }
            p {
                (section.text.guide)
                @if left_out > 0 {
                    " To stay small, the report leaves out up to " (counted(left_out as u64, "more such figure"))
                    "; --where chooses others."
                }
            }
            .figures { @for figure in figures { (figure) } }
        })
    }

    /// A file name that is safe on any system and not yet taken.
    fn unique_name(&mut self, wanted: &str) -> String {
        let words = wanted.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut stem = words.collect::<Vec<_>>().join("-").to_lowercase();
        stem.truncate(100);
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let mut candidates = std::iter::once(stem.clone()).chain(numbered);
        let name = candidates.find(|name| !self.names.contains(name)).unwrap_or_default();
        self.names.insert(name.clone());
        name
    }
}
