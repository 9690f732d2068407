//! The results of a duel, as a document for readers and as tables for programs.

use std::io::{self, Write};

use super::Document;
use super::words::{if_any, listed, with_interval};
use crate::analysis::stats::Interval;
use crate::experiment::duel::{ContestResult, Duel, DuelSide, LeftOut};
use crate::record::{Column, CsvSchema, Results, Role};
use crate::text::table::{Cell, Table, row, write_csv_line};
use crate::text::{counted, format_duration, grouped};

/// A duel's results. `other_build` names the binary that holds the baselines, if they are not in this one.
pub(crate) struct DuelReport<'a> {
    pub duel: &'a Duel<'a>,
    pub standings: &'a [ContestResult<'a>],
    pub other_build: Option<&'a str>,
}

impl DuelReport<'_> {
    pub fn table(&self) -> Table {
        let columns = "solver,baseline,time_ratio,ratio_low,ratio_high,verdict,\
                       confidence,mean_ratio,cases,left_out,rounds,bouts,against";
        let mut table = Table::new(columns.split(','));
        for standing in self.standings {
            let ContestResult { names: [solver, baseline], estimate, of_means, verdict, pairs, bouts, .. } = *standing;
            let [ratio, mean_ratio] = [estimate, of_means].map(|estimate| estimate.map(|it| it.ratio));
            let [low, high] = Interval::ends(estimate.and_then(|it| it.interval));
            let (left_out, rounds) = (standing.left_out.values().sum::<usize>(), estimate.map_or(0, |it| it.rounds));
            let finding = row![solver, baseline, ratio, low, high, verdict.to_string(), self.duel.confidence];
            table.push([finding, row![mean_ratio, pairs, left_out, rounds, bouts, self.other_build]].concat());
        }
        table
    }

    pub fn document(&self) -> Document {
        let interval_heading = format!("{} interval", format_percent(self.duel.confidence));
        let mut table =
            Table::new(["solver", "baseline", "time ratio", &interval_heading, "verdict", "cases", "bouts"]);
        for &ContestResult { names: [solver, baseline], estimate, verdict, pairs, bouts, .. } in self.standings {
            let (baseline, ratio) = (self.other_build.unwrap_or(baseline), estimate.map(|it| format_ratio(it.ratio)));
            let interval = estimate.and_then(|it| it.interval);
            let interval = interval.map(|it| format!("{} to {}", format_ratio(it.low), format_ratio(it.high)));
            table.push(row![solver, baseline, ratio, interval, verdict.to_string(), grouped(pairs), grouped(bouts)]);
        }
        let mut document = Document::default();
        document.table(table);
        document.list(self.caveats());
        document.paragraph(self.legend());
        document
    }

    fn legend(&self) -> String {
        let Duel { options, took, .. } = self.duel;
        let clock = if options.is_by_wall { "wall" } else { "CPU" };
        format!(
            "The ratio is the solver's {clock} time over the baseline's, as a geometric mean over the cases. \
             `same` means that the whole interval is within {}. The duel took {}.",
            format_percent(options.margin() - 1.0),
            format_duration(*took)
        )
    }

    /// A sentence for each thing that the ratios leave out, or that might mislead a reader.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::new();
        for standing in self.standings {
            let sentences = [
                self.left_out(standing),
                self.differing_work(standing),
                self.differing_timing(standing),
                uneven_solves(standing),
                too_few_rounds(standing),
            ];
            let solver = standing.names[0];
            caveats.extend(sentences.into_iter().flatten().map(|sentence| format!("{solver}: {sentence}.")));
        }
        caveats.extend(self.imprecision());
        caveats
    }

    fn name<'s>(&self, standing: &ContestResult<'s>, side: DuelSide) -> &'s str {
        match (self.other_build, side) {
            (Some(_), DuelSide::Solver) => "this build",
            (Some(_), DuelSide::Baseline) => "the other build",
            (None, _) => standing.names[side as usize],
        }
    }

    fn left_out(&self, standing: &ContestResult) -> Option<String> {
        let name = |side| self.name(standing, side);
        let reasons = standing.left_out.iter().map(|(&reason, &count)| {
            let reason = match reason {
                LeftOut::Failed(side) => format!("on which {} crashed or was wrong", name(side)),
                LeftOut::AnswersDiffer => "on which the answers differ".into(),
                LeftOut::Outrun(side) => {
                    format!("on which {} timed out after over twice the time of {}", name(side), name(side.other()))
                }
                LeftOut::Limited(side) => format!("on which only {} hit a limit", name(side)),
                LeftOut::BothLimited => "on which both hit a limit".into(),
                LeftOut::GaveUp(side) => format!("on which only {} gave up", name(side)),
                LeftOut::Unsupported(side) => format!("unsupported by {}", name(side)),
                LeftOut::Unpaired => format!("that the config does not give to {}", name(DuelSide::Baseline)),
                LeftOut::NotReached => "not reached in time".into(),
            };
            format!("{} {reason}", grouped(count))
        });
        let omitted: usize = standing.left_out.values().sum();
        let all = counted(standing.pairs + omitted, "case");
        (omitted > 0).then(|| format!("of {all}, the ratio leaves out {}", listed(reasons)))
    }

    fn differing_work(&self, standing: &ContestResult) -> Option<String> {
        // Two solvers may mean different things by a node.
        let other_nodes = if self.other_build.is_some() { standing.other_nodes } else { 0 };
        let kinds = [(standing.given_up, "both gave up"), (other_nodes, "the builds counted different nodes")];
        let kinds = listed(
            kinds.iter().filter_map(|&(count, kind)| Some(format!("{} on which {kind}", if_any(count, "case")?))),
        );
        (!kinds.is_empty()).then(|| format!("the ratio includes {kinds}, so their work may differ"))
    }

    fn differing_timing(&self, standing: &ContestResult) -> Option<String> {
        let name = self.name(standing, standing.side_with_overhead?);
        Some(format!("only the times of {name} include a program's own overhead, as it gives no `elapsed_ns`"))
    }

    fn imprecision(&self) -> Option<String> {
        let has_interval = |standing: &&ContestResult| standing.estimate.is_some_and(|it| it.interval.is_some());
        let wide = self.standings.iter().filter(has_interval).filter(|standing| !standing.is_precise).count();
        let precision = format_percent(self.duel.options.precision - 1.0);
        let intervals = if_any(wide, "interval")?;
        Some(format!("The duel ended with {intervals} wider than {precision}; a longer --stop-after tells more."))
    }

    /// Writes a CSV with a row for each bout that the ratios rest on.
    pub fn write_samples(&self, out: &mut dyn Write) -> io::Result<()> {
        let of_role = |role| Results::columns().filter(move |column| column.role == role);
        let shared = Vec::from_iter(Column::named("instance_id").into_iter().chain(of_role(Role::Instance)));
        let own = Vec::from_iter(of_role(Role::Variant).filter(|column| column.name != "solver"));
        let per_side = || own.iter().map(|column| column.name).chain(["iterations", "cpu_ns", "wall_ns"]);
        let names =
            ["solver", "baseline", "round", "set", "first"].into_iter().chain(shared.iter().map(|column| column.name));
        let names = names.chain(per_side()).map(String::from).chain(per_side().map(|name| format!("baseline_{name}")));
        write_csv_line(names.map(Cell::from), out)?;
        for contest in &self.duel.contests {
            for bout in contest.counted_bouts() {
                let cases = contest.cases(bout);
                let mut cells = Vec::from(contest.names().map(Cell::from));
                cells.extend([bout.round.into(), bout.set.into(), ["solver", "baseline"][bout.first as usize].into()]);
                cells.extend(shared.iter().map(|column| column.of_case(&cases[0])));
                for (side, case) in cases.iter().enumerate() {
                    cells.extend(own.iter().map(|column| column.of_case(case)));
                    cells.extend([bout.iterations[side].into(), bout.cpu_ns[side].into(), bout.wall_ns[side].into()]);
                }
                write_csv_line(cells, out)?;
            }
        }
        out.flush()
    }
}

fn too_few_rounds(standing: &ContestResult) -> Option<String> {
    let has_no_interval = standing.estimate?.interval.is_none();
    has_no_interval.then(|| "too few rounds for an interval; raise --stop-after, or choose quicker cases".into())
}

fn uneven_solves(standing: &ContestResult) -> Option<String> {
    let both = standing.typical.zip(standing.of_means).filter(|_| standing.do_means_differ)?;
    let [typical, means] = [both.0, both.1].map(|it| with_interval(it.ratio, it.interval, format_ratio));
    let which = match standing.is_by_means {
        true => format!("so this ratio is of the mean times; the quicker solves give {typical}"),
        false => format!("and the ratio of the mean times is {means}"),
    };
    Some(format!("solves of one case vary, {which}"))
}

/// Formats a ratio with enough digits to show a change of a hundredth of a percent.
fn format_ratio(ratio: f64) -> String {
    match ratio {
        0.1..10.0 => format!("{ratio:.4}"),
        1e-4..1e4 => format!("{ratio:.*}", (4.0 - ratio.log10().floor()) as usize),
        _ => format!("{ratio:.4e}"),
    }
}

fn format_percent(share: f64) -> String {
    format!("{}%", (share * 1e6).round() / 1e4)
}
