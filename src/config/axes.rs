//! A block's axes, spelt out for a reader.

use super::{Block, Integers, Listed, Sizes};
use crate::board::ShapeName;
use crate::case::Problem;
use crate::spell::{grouped, spell_seconds};

/// A longer list of numbers or orders shows only its ends.
const MOST_SHOWN: usize = 16;

impl Block {
    /// Each key that bears on the block's cases, with its values.
    pub fn axes(&self) -> Vec<(&'static str, String)> {
        let mut axes = vec![("shapes", list(&self.shapes))];
        match &self.sizes {
            Sizes::Product { m, n } => axes.extend(m.iter().map(|m| ("m", integers(m))).chain([("n", integers(n))])),
            Sizes::Listed(all) => axes.push(("boards", list(all.iter().map(board)))),
        }
        let limits = self.settings.limits;
        axes.extend([
            ("board_seeds", integers(&self.board_seeds)),
            ("starts", self.starts.iter().map(ToString::to_string).collect::<Vec<_>>().join("  ")),
            if self.problem == Problem::Probability {
                ("k", integers(&self.ks))
            } else {
                ("closed", list(&self.closed))
            },
            ("solvers", list(self.solvers.iter().map(|solver| &solver.about.name))),
            ("orders", ends(self.orders.iter())),
            ("seeds", integers(&self.seeds)),
        ]);
        axes.extend(self.filter.iter().map(|condition| ("where", condition.text.clone())));
        axes.extend([
            ("repeats", self.settings.repeats.to_string()),
            ("time_limit", spell_seconds(limits.time.as_secs_f64())),
        ]);
        axes.extend(limits.nodes.map(|nodes| ("node_limit", grouped(nodes))));
        axes.retain(|(key, _)| !self.unused_axes().any(|unused| unused == *key));
        axes
    }
}

fn board(listed: &Listed) -> String {
    match listed {
        Listed::Sides(sides) => format!("{}x{}", sides.rows, sides.cols),
        Listed::Mask(mask) => ShapeName::Mask(&mask.stem).to_string(),
    }
}

fn integers(axis: &Integers) -> String {
    ends(axis.values())
}

fn list<T: ToString>(values: impl IntoIterator<Item = T>) -> String {
    values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(", ")
}

fn ends<T: std::fmt::Display>(mut values: impl Iterator<Item = T>) -> String {
    let first: Vec<T> = values.by_ref().take(MOST_SHOWN).collect();
    match values.zip(MOST_SHOWN as u64 + 1..).last() {
        Some((last, count)) => format!("{}, ..., {last} ({} values)", list(&first[..4]), grouped(count)),
        None => list(first),
    }
}
