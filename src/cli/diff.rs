//! `diff`: what changed between two runs.

use std::io::Write;
use std::path::PathBuf;

use super::console::{self, Exit};
use super::stored::{Audience, PaperFormatArg, WhereArg};
use crate::analysis::Diff;
use crate::input::{InputError, refusal};
use crate::report::changes;
use crate::sweep::Stored;

/// Find changed answers and speeds between two runs
///
/// It exits with 1 if there are any.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  knightsweep diff results/before results/after
  knightsweep diff results/before results/after --threshold 10% --where 'squares == 64' --format markdown")]
pub(super) struct Args {
    /// The earlier results folder
    old: PathBuf,
    /// The later one
    new: PathBuf,
    /// The least change of speed that counts, beyond the noise: 10%, 0.1 or 1.1x
    #[arg(long, value_name = "CHANGE", default_value = "25%", value_parser = parse_threshold)]
    threshold: f64,
    #[command(flatten)]
    rows: WhereArg,
    #[command(flatten)]
    output: PaperFormatArg,
}

/// Gives a factor. A bare number is a fraction below 1 and a percentage from there on.
pub(super) fn parse_threshold(text: &str) -> Result<f64, InputError> {
    let digits = text.trim().trim_end_matches(['%', 'x']);
    let factor = digits.trim().parse::<f64>().ok().and_then(|number| match &text.trim()[digits.len()..] {
        "x" => Some(number),
        "" if number < 1.0 => Some(1.0 + number),
        "" | "%" => Some(1.0 + number / 100.0),
        _ => None,
    });
    let factor = factor.filter(|factor| (1.0..f64::INFINITY).contains(factor));
    factor.ok_or_else(|| refusal!("`{text}` is not a change of speed; write one like 10%, 0.1 or 1.1x"))
}

pub(super) fn run(args: Args, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let (old, new) = (args.rows.read(&args.old)?, args.rows.read(&args.new)?);
    let diff = Diff::new(&old.data, &new.data, args.threshold);
    if diff.shared == 0 {
        let (old, new) = (args.old.display(), args.new.display());
        return Err(refusal!("{old} and {new} have no case in common; give two runs of the same config").into());
    }
    for (dir, stored) in [(&args.old, &old), (&args.new, &new)] {
        stored.caveats.iter().for_each(|caveat| console::note(format!("{}: {caveat}", dir.display())));
    }
    let machine = |stored: &Stored| stored.manifest.runs.last().map(|run| (run.cpu.clone(), run.jobs, run.optimised));
    if machine(&old) != machine(&new) {
        console::warning("the runs differ in their CPU, jobs or optimisation, which alone can change their speed");
    }
    match args.output.audience() {
        Audience::Program(format) => {
            let (table, omitted) = changes::table(&diff, &old.data, &new.data);
            format.write(&table, out)?;
            omitted.iter().chain([&changes::conclusion(&diff)]).for_each(console::note);
        }
        Audience::Reader(write) => write(&changes::document(&diff, &old.data, &new.data, args.threshold), out)?,
    }
    Ok(Exit::negative_if(diff.found_change()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_has_several_spellings() {
        assert_eq!(["50%", "50", "0.5", "1.5x", " 50 % "].map(|text| parse_threshold(text).ok()), [Some(1.5); 5]);
        assert_eq!(["-5%", "0.5x", "nan", "inf", "5%x", ""].map(|text| parse_threshold(text).ok()), [None; 6]);
    }
}
