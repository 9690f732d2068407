//! What a config names and its plan leaves out.

use std::collections::BTreeMap;

use crate::spell::grouped;

#[derive(Default)]
pub(crate) struct Skipped {
    /// For each start, the boards that lack it.
    pub missing_starts: BTreeMap<String, u64>,
    /// Pairs of a board and a k that `where` drops.
    pub filtered: u64,
    /// Cases that are named more than once, and run once.
    pub repeated: u64,
}

impl Skipped {
    pub(super) fn describe_missing_starts(&self) -> Option<String> {
        let total: u64 = self.missing_starts.values().sum();
        let each: Vec<_> = self.missing_starts.iter().map(|(start, boards)| format!("{start} on {boards}")).collect();
        (total > 0).then(|| format!("{total} of the starts, on boards that lack the square: {}", each.join("; ")))
    }

    /// Each kind of thing that was skipped, with its count and its reason.
    pub fn reasons(&self) -> Vec<String> {
        let counted = |count: u64, why: &str| (count > 0).then(|| format!("{} {why}", grouped(count)));
        let reasons = [
            self.describe_missing_starts(),
            counted(self.filtered, "of the boards, or pairs of a board and a k, which `where` drops"),
            counted(self.repeated, "of the cases, which are named twice and run once"),
        ];
        reasons.into_iter().flatten().collect()
    }
}
