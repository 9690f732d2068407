//! The figures that go into a report, as many as its size allows, and their files.

use maud::{Markup, html};

use super::sections::{Draft, Section, SectionText, sections};
use super::{Files, Report, command};
use crate::analysis::MAX_GROUPS;
use crate::output::draw::{ImageFormat, interactive_svg};
use crate::output::plot::Figure;
use crate::output::replay::folder_argument;
use crate::solver::Problem;
use crate::text::{command_line, counted};

/// What the figures may take of the folder's 5 MB, in the page and beside it.
const FIGURE_BYTES: usize = 4_000_000;
/// The most figures of one kind.
const MAX_FIGURES: usize = 12;
/// A lower bound on a figure's bytes for each point, so that one which cannot fit is not rendered.
const LEAST_BYTES_PER_POINT: usize = 200;

/// The sections whose first figure may open the page, from the one that says the most of a sweep's purpose.
const LEADING_SECTIONS: [&str; 7] = [
    "by-parameters",
    "exists-by-holes",
    "success-by-size",
    "time-by-size",
    "time-by-k",
    "probability-by-k",
    "instances",
];

/// One section, drawn.
pub(super) struct DrawnSection {
    pub problem: Problem,
    text: SectionText,
    figures: Vec<Markup>,
    left_out: usize,
}

impl Report<'_> {
    /// Draws figures until the room is used up. Every section gets its first figure before any gets a second.
    pub(super) fn draw_sections(&self) -> (Vec<DrawnSection>, Files) {
        let sections = sections(self.data);
        let mut drawn =
            Vec::from_iter(sections.iter().map(|Section { problem, text, drafts, passed_over }| DrawnSection {
                problem: *problem,
                text: *text,
                figures: Vec::new(),
                left_out: passed_over + drafts.len().saturating_sub(MAX_FIGURES),
            }));
        let (mut room, mut names, mut files) = (FIGURE_BYTES, Vec::new(), Files::new());
        for turn in 0..MAX_FIGURES {
            for (section, drawn) in sections.iter().zip(&mut drawn) {
                let Some(draft) = section.drafts.get(turn) else { continue };
                // A draft may turn out to have nothing to show, as where every case failed, or too many points.
                let Ok(figure) = draft.plot.draw(&draft.selection.cases) else {
                    drawn.left_out += usize::from(draft.selection.cases.records.len() > MAX_GROUPS);
                    continue;
                };
                if figure.is_flat {
                    continue;
                }
                let name =
                    unique_name(&format!("{}-{}-{}", section.problem, section.text.name, draft.subject), &mut names);
                let may_fit = figure.points.rows.len() * LEAST_BYTES_PER_POINT <= room;
                let made = may_fit.then(|| self.with_files(draft, &figure, &name)).flatten();
                let size =
                    |(markup, own): &(Markup, Files)| markup.0.len() + own.iter().map(|it| it.1.len()).sum::<usize>();
                let Some(made) = made.filter(|made| size(made) <= room) else {
                    drawn.left_out += 1;
                    continue;
                };
                room -= size(&made);
                drawn.figures.push(made.0);
                files.extend(made.1);
            }
        }
        drawn.retain(|section| !section.figures.is_empty() || section.left_out > 0);
        (drawn, files)
    }

    fn with_files(&self, draft: &Draft, figure: &Figure, name: &str) -> Option<(Markup, Files)> {
        let (svg, csv) = (ImageFormat::Svg.encode(&figure.scene).ok()?, figure.points.csv());
        let [svg_file, csv_file] = ["svg", "csv"].map(|extension| format!("{name}.{extension}"));
        let markup = html! {
            figure {
                (interactive_svg(&figure.scene))
                figcaption {
                    @for remark in &figure.comments.remarks { span.remark { (remark) } " " }
                    span.downloads {
                        a.figure-file href=(svg_file) { "SVG" } " · "
                        a.figure-file href=(csv_file) data-csv=(String::from_utf8_lossy(&csv)) { "CSV" }
                    }
                    code.remake { (command(&self.remake(draft, &svg_file))) }
                }
            }
        };
        Some((markup, vec![(svg_file, svg), (csv_file, csv)]))
    }

    fn remake(&self, Draft { plot, selection, .. }: &Draft, file: &str) -> String {
        let users =
            self.condition.map(|it| if selection.conditions.is_empty() { it.into() } else { format!("({it})") });
        let condition = Vec::from_iter(users.into_iter().chain(selection.conditions.iter().cloned())).join(" and ");
        let mut words = vec!["knightsweep".into(), "plot".into(), folder_argument(self.folder)];
        words.extend(plot.arguments());
        words.extend(self.renames.iter().map(|pair| format!("--rename={pair}")));
        if !condition.is_empty() {
            // A condition that began with a minus would be taken for an option.
            let condition = if condition.starts_with('-') { format!("({condition})") } else { condition };
            words.extend(["--where".into(), condition]);
        }
        command_line(words.into_iter().chain(["--out".into(), file.into()]))
    }
}

/// Takes out the figure that matters most for a problem, for the first screen.
pub(super) fn take_lead(sections: &mut Vec<DrawnSection>, problem: Problem) -> Option<Markup> {
    let own = sections.iter_mut().filter(|section| section.problem == problem && !section.figures.is_empty());
    let rank = |section: &DrawnSection| LEADING_SECTIONS.iter().position(|name| *name == section.text.name);
    let lead = own.filter(|section| rank(section).is_some()).min_by_key(|section| rank(section))?.figures.remove(0);
    sections.retain(|section| !section.figures.is_empty() || section.left_out > 0);
    Some(lead)
}

impl DrawnSection {
    pub fn html(&self) -> Markup {
        html! {
            h3 { (self.text.heading) }
            p {
                (self.text.guide)
                @if self.left_out > 0 {
                    " To stay small, the report leaves out " (counted(self.left_out, "more such figure"))
                    "; --where chooses others, and plot draws any."
                }
            }
            .figures { @for figure in &self.figures { (figure) } }
        }
    }
}

/// A file name that is safe on any system and not yet taken.
fn unique_name(wanted: &str, taken: &mut Vec<String>) -> String {
    let words = wanted.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut stem = words.collect::<Vec<_>>().join("-").to_lowercase();
    stem.truncate(100);
    let (mut name, mut number) = (stem.clone(), 1);
    while taken.contains(&name) {
        number += 1;
        name = format!("{stem}-{number}");
    }
    taken.push(name.clone());
    name
}
