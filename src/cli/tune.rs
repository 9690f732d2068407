//! `tune`: races a sweep's candidates, and prints the finalists as a table, sentences and a config.

use std::io::Write;

use super::console::{self, Exit, Format, FormatArg};
use super::run::{PreparedSweep, SweepArgs, print_audit};
use crate::analysis::LoadedFolder;
use crate::analysis::stats::Interval;
use crate::experiment::Observer;
use crate::experiment::tune::{
    Eliminations, FailureKind, Finalist, Goal, HeldOutStanding, Holdout, ShapeScores, TuneCandidate, TuneEnd,
    TuneOptions, TuneResult,
};
use crate::output::{describe_variant, figures, mixed_times, percent};
use crate::plan::Plan;
use crate::record::Variant;
use crate::solver::Registry;
use crate::text::table::{Cell, Table, row};
use crate::text::{counted, format_duration, format_seconds, grouped};

/// Find the best solver, parameters and order without a full sweep
///
/// The candidates race on the same instances, and the losers leave early. The finalists are listed as training ranked
/// them, each with its score on held-out boards, which took no part in the choice.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep tune configs/rule-search.toml --baseline warnsdorff:center
  knightsweep tune sweep.toml --goal nodes --holdout 40% --stop-after 8h --out results/race")]
pub(super) struct Args {
    #[command(flatten)]
    sweep: SweepArgs,
    /// What makes a candidate the best
    #[arg(long, value_enum, default_value_t)]
    goal: Goal,
    /// The share of the boards that is kept for scoring the finalists, or 0 for none
    #[arg(long, value_name = "SHARE", default_value = "25%")]
    holdout: Holdout,
    /// A solver of the sweep to keep in the race whatever its rank, and to measure the winner against; may be
    /// repeated
    #[arg(long, value_name = "SOLVER", value_delimiter = ',')]
    baseline: Vec<String>,
    /// With --format csv or json, print the held-out scores by shape instead of the finalists. Text has both
    #[arg(long)]
    by_shape: bool,
    /// Print only the result, warnings and errors
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    output: FormatArg,
}

pub(super) fn run(args: Args, registry: &Registry, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let prepared = args.sweep.prepare(args.quiet, registry)?;
    let PreparedSweep { plan, folder, progress_bar, how_to_resume, .. } = &prepared;
    let (goal, holdout, baselines) = (args.goal, args.holdout, &args.baseline);
    match prepared.engine().tune(TuneOptions { run: prepared.options(), goal, holdout, baselines })? {
        TuneEnd::Stopped { reason, done, round } => {
            console::note(format!("stopped with {} done, and {round}; {how_to_resume}", counted(done, "case")));
            Ok(reason.map_or(Exit::Resumable, Exit::from))
        }
        TuneEnd::Finished(tuning) => {
            let exit = print_audit(&tuning.audit, None, out)?;
            if tuning.audit.is_worth_a_retry() {
                console::note("give --retry to `tune` instead, since `run` would also fill in the rest of the sweep");
            }
            if goal == Goal::Time {
                let LoadedFolder { data, .. } = LoadedFolder::read(&[folder], None)?;
                mixed_times(&data, &data.records).into_iter().for_each(console::warning);
            }
            let printed = print_race(Printer { plan, tuning: &tuning }, &args, out);
            let elapsed = format_duration(progress_bar.elapsed());
            progress_bar.note(format!("finished in {elapsed}; the cases are in {}", folder.display()));
            // A closed pipe must not hide a wrong answer from the exit status.
            if exit == Exit::Done { printed.map(|()| exit) } else { Ok(exit) }
        }
    }
}

/// With fewer held-out boards than this, not even a win on every board is significant.
const FEWEST_SIGNIFICANT_BOARDS: u64 = 6;
const COLUMNS: [&str; 8] =
    ["solver", "order", "train_cases", "train_score", "test_cases", "test_score", "test_low", "test_high"];

/// Prints the finalists and the findings. With CSV or JSON, the findings go to stderr.
fn print_race(printer: Printer, args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let format = args.output.format;
    printer.warnings().into_iter().for_each(console::warning);
    let is_by_shape = args.by_shape && format != Format::Text;
    format.write(&if is_by_shape { printer.shapes_table() } else { printer.table(format) }, out)?;
    let findings = printer.findings()?;
    if format == Format::Text {
        write!(out, "\n{findings}")?;
    } else {
        console::note(findings.trim_end());
    }
    Ok(out.flush()?)
}

struct Printer<'a> {
    plan: &'a Plan,
    tuning: &'a TuneResult,
}

impl Printer<'_> {
    fn table(&self, format: Format) -> Table {
        let score = |value: Option<f64>| -> Cell {
            if format == Format::Text { value.map(|value| self.format(value)).into() } else { value.into() }
        };
        let mut table = Table::new(COLUMNS);
        for Finalist { candidate, training, held_out, interval, .. } in &self.tuning.finalists {
            let Variant { solver, order, .. } = self.variant(*candidate);
            let [low, high] = Interval::ends(*interval).map(score);
            let trained = row![solver, order.map(|order| order.to_string()), training.cases, score(training.value)];
            table.push([trained, row![held_out.cases, score(held_out.value), low, high]].concat());
        }
        table
    }

    fn findings(&self) -> anyhow::Result<String> {
        let Finalist { candidate, training, is_wrong, .. } = *self.winner();
        let mut lines = self.race_summary();
        for wrong in self.tuning.finalists.iter().filter(|finalist| finalist.is_wrong) {
            lines.push(format!("{} gave a wrong answer, so it cannot win.", self.name(wrong.candidate)));
        }
        if is_wrong {
            lines.push("So there is no winner. See `detail` in results.csv.".into());
            return Ok(lines.join("\n") + "\n");
        }
        if training.failures == training.cases {
            let why = if training.cases == 0 { "had a training case that counts" } else { "succeeded in training" };
            lines.push(format!("No finalist {why}, so there is no winner. See `status` and `detail` in results.csv."));
            return Ok(lines.join("\n") + "\n");
        }
        lines.push(self.winning_score());
        let baselines = self.tuning.finalists.iter().filter(|it| self.tuning.baselines.contains(&it.candidate));
        lines.extend(baselines.filter_map(|baseline| self.against_baseline(baseline)));
        lines.extend(self.standings());
        if self.tuning.shapes.len() > 1 {
            lines.push(self.shapes_text());
            lines.extend(self.losing_shapes());
        }
        let TuneCandidate { solver, order } = self.tuning.candidates[candidate];
        let config = self.plan.sweep.excerpt(&self.plan.solvers[solver].about, order)?;
        Ok(format!("{}\n\n# The winner alone, as a config to save beside yours.\n{config}", lines.join("\n")))
    }

    fn race_summary(&self) -> Vec<String> {
        let TuneResult { goal, candidates, eliminations, cases, .. } = self.tuning;
        let (all, &Eliminations { clear_losers, cut, cut_while_level }) = (self.plan.case_count(), eliminations);
        let [candidates, clear_losers, cut, level] =
            [candidates.len(), clear_losers, cut, cut_while_level].map(grouped);
        let level =
            if cut_while_level > 0 { format!(", {level} of them while level with the leader") } else { "".into() };
        let share = percent(*cases as f64 / f64::from(all));
        let meaning = match goal {
            Goal::Success => "the share of solvable instances that were solved",
            Goal::Time => "the mean CPU time, with a failure counted as twice the time limit",
            Goal::Nodes => "the mean number of nodes, with a failure counted as twice the limit",
        };
        vec![
            format!("The race used {} of the sweep's {} ({share}).", grouped(*cases), counted(all, "case")),
            format!("Of {candidates} candidates, {clear_losers} left as clear losers and {cut} by rank{level}."),
            format!("A score is {meaning}."),
        ]
    }

    fn winning_score(&self) -> String {
        let Finalist { candidate, held_out, interval, .. } = *self.winner();
        let (name, boards) = (self.name(candidate), counted(held_out.boards, "held-out board"));
        let Some(score) = held_out.value.map(|value| self.format(value)) else {
            return format!(
                "The winner is {name}. No held-out board scored it, so its score holds for the training instances \
                 alone, and its lead may be luck."
            );
        };
        let interval = interval.map_or("too few for an interval".into(), |interval| {
            format!("with a 95% interval of {} to {}", self.format(interval.low), self.format(interval.high))
        });
        format!("The winner is {name}. It scores {score} on {boards}, {interval}.")
    }

    fn against_baseline(&self, baseline: &Finalist) -> Option<String> {
        if baseline.candidate == self.winner().candidate {
            return Some("No candidate beat the baseline in training.".into());
        }
        let (own, theirs) = (self.winner().held_out.value?, baseline.held_out.value?);
        let (own_loss, their_loss, what) = match self.tuning.goal {
            Goal::Success => (1.0 - own, 1.0 - theirs, "failures are"),
            Goal::Time | Goal::Nodes => (own, theirs, "score is"),
        };
        let score = format!("The baseline, {}, scores {} there", self.name(baseline.candidate), self.format(theirs));
        if own_loss == 0.0 || their_loss == 0.0 {
            return Some(format!("{score}."));
        }
        Some(format!("{score}, so the winner's {what} {} times the baseline's.", figures(own_loss / their_loss)))
    }

    /// A row for each shape and each of the winner and the baselines.
    fn shapes_table(&self) -> Table {
        let mut table = Table::new(["shape", "solver", "order", "test_cases", "test_score", "test_low", "test_high"]);
        for ShapeScores { shape, scores } in &self.tuning.shapes {
            for score in scores {
                let Variant { solver, order, .. } = self.variant(score.candidate);
                let ([low, high], order) = (Interval::ends(score.interval), order.map(|order| order.to_string()));
                table.push(row![&**shape, solver, order, score.held_out.cases, score.held_out.value, low, high]);
            }
        }
        table
    }

    /// A line for each shape, with a column for the winner and for each baseline.
    fn shapes_text(&self) -> String {
        let baselines = self.tuning.shapes[0].scores[1..].iter().map(|score| self.name(score.candidate));
        let mut table =
            Table::new(["shape", "boards", "cases", "winner"].map(String::from).into_iter().chain(baselines));
        for ShapeScores { shape, scores } in &self.tuning.shapes {
            let head = row![&**shape, scores[0].held_out.boards, scores[0].held_out.cases];
            let values = scores.iter().map(|score| score.held_out.value.map(|value| self.format(value)).into());
            table.push(head.into_iter().chain(values));
        }
        format!("\nThe held-out scores by shape:\n{}", table.text().trim_end())
    }

    /// A sentence for each shape and baseline on which the winner scores worse.
    fn losing_shapes(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for ShapeScores { shape, scores } in &self.tuning.shapes {
            for baseline in &scores[1..] {
                let Some((own, theirs)) = scores[0].held_out.value.zip(baseline.held_out.value) else { continue };
                let is_worse = if self.tuning.goal == Goal::Success { own < theirs } else { own > theirs };
                let is_clear = baseline.standing == Some(HeldOutStanding::Ahead);
                let caveat = if is_clear { "" } else { ", though that may be chance" };
                let (name, own, theirs) = (self.name(baseline.candidate), self.format(own), self.format(theirs));
                if is_worse {
                    lines.push(format!("On {shape} the winner is worse than {name}: {own} against {theirs}{caveat}."));
                }
            }
        }
        if lines.is_empty() && self.tuning.shapes[0].scores.len() > 1 {
            lines.push("On no shape is the winner worse than a baseline.".into());
        }
        lines
    }

    fn standings(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (standing, heading) in [
            (HeldOutStanding::Behind, "is better than"),
            (HeldOutStanding::NotToldApart, "ties with these, and cannot be told apart from them"),
            (HeldOutStanding::Ahead, "is worse than these, which need new boards for a fair score"),
        ] {
            let rivals = self.tuning.finalists.iter().filter(|finalist| finalist.standing == Some(standing));
            let names: Vec<_> = rivals.map(|rival| self.name(rival.candidate)).collect();
            if !names.is_empty() {
                lines.push(format!("On those boards the winner {heading}:\n  {}", names.join("\n  ")));
            }
        }
        if (1..FEWEST_SIGNIFICANT_BOARDS).contains(&self.winner().held_out.boards) {
            lines.push("So few boards can tell no finalists apart; add boards, or raise --holdout.".into());
        }
        lines
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (kind, by_candidate) in &self.tuning.failure_counts {
            let what = match kind {
                FailureKind::Wrong => "ended as `invalid`",
                FailureKind::Crash => "ended as `error`",
                FailureKind::Unsupported => "ended as `unsupported` where another candidate's did not",
                FailureKind::Uncounted => "had an answer but no count of nodes",
                FailureKind::Timeout => "timed out, which may not happen again",
            };
            let cases = counted(by_candidate.values().sum::<u64>(), "case");
            let candidates = counted(by_candidate.len(), "candidate");
            let example = match by_candidate.get(&self.winner().candidate) {
                Some(&own) => format!("The leading finalist has {}", grouped(own)),
                None => format!("The first is {}", self.name(by_candidate.keys().next().copied().unwrap_or(0))),
            };
            warnings.push(format!("counted as failures: {cases} of {candidates} that {what}. {example}"));
        }
        warnings
    }

    fn winner(&self) -> &Finalist {
        &self.tuning.finalists[0]
    }

    fn variant(&self, candidate: usize) -> Variant<'_> {
        let TuneCandidate { solver, order } = self.tuning.candidates[candidate];
        Variant { solver: &self.plan.solvers[solver].about.name, order, seed: None }
    }

    fn name(&self, candidate: usize) -> String {
        describe_variant(&self.variant(candidate))
    }

    fn format(&self, score: f64) -> String {
        match self.tuning.goal {
            Goal::Success => percent(score),
            Goal::Time => format_seconds(score),
            Goal::Nodes if score == 0.0 => "0".into(),
            Goal::Nodes => figures(score),
        }
    }
}
