//! One step of a sweep, in terms of slots alone. Equal steps do the same wherever on a board they are taken.

use super::pattern::members;
use super::{Pattern, Relink};

/// Choosing which of some moves from one vertex a tour uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Step {
    /// The slots of the vertices that become open.
    pub opened: u64,
    /// The vertex's slot, and whether these are its last moves. If so it has the lowest slot, and gives it up.
    pub(super) from: u64,
    pub(super) settles: bool,
    /// The slots that the moves lead to, and those of them that must be chosen.
    pub onward: u64,
    pub(super) forced: u64,
    /// The bits that a pattern must have afterwards, and must lack, if the moves that are left are to complete it.
    pub(super) needed: u64,
    pub(super) barred: u64,
    /// Once no vertex is left unopened, the pattern of a finished tour.
    pub(super) finished: Option<Pattern>,
    pub(super) ends: EndLimits,
}

/// What an open tour's two ends allow of the pattern after a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct EndLimits {
    /// The bits that a square may lack only if it is to be an end.
    pub needed: u64,
    /// Both bits of the hub's slot, and the degree that it may come to by such squares.
    pub hub: u64,
    pub most: u32,
    pub colours: Option<Colours>,
}

/// Keeps a tour from ending twice on one colour, where it needs an end on each.
///
/// A move between squares adds to the degrees of both colours alike, so their difference tells where the hub's went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Colours {
    /// Both bits of the slots of one colour, and of the other.
    pub alike: u64,
    pub unlike: u64,
    /// How many more settled squares are of the first colour than of the other.
    pub surplus: i32,
}

/// One way to take a step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    /// It applies to the patterns that have `value` under `mask`.
    mask: u64,
    value: u64,
    /// The slots that gain a move, but for one that is given up, and both bits of one that gains two.
    pub raised: u64,
    filled: u64,
    /// The slots that the new moves join by a path, the lower first.
    link: Option<[u64; 2]>,
}

impl Step {
    /// The ways to choose at most two of the moves.
    pub fn choices(&self) -> impl Iterator<Item = Choice> {
        let singles = members(self.onward);
        let above = |low: u64| members(self.onward & !(low - 1) & !low).map(move |high| low | high);
        let pairs = singles.clone().flat_map(above);
        std::iter::once(0).chain(singles).chain(pairs).filter_map(|chosen| self.choice(chosen))
    }

    fn choice(&self, chosen: u64) -> Option<Choice> {
        let (raised, filled, joined) = match chosen.count_ones() {
            0 => (0, 0, 0),
            1 => (if self.settles { chosen } else { chosen | self.from }, 0, chosen | self.from),
            _ => (chosen, if self.settles { 0 } else { 3 * self.from }, chosen),
        };
        let mut joined = members(joined);
        let link = joined.next().zip(joined.next()).map(Into::into);
        // A raised slot gains its low bit, and as its high bit the low one that it had.
        let before = |after: u64| after & !(3 * raised) & !filled | after >> 1 & raised;
        let (mut set, mut clear) = (before(self.needed), before(self.barred) | raised << 1 | filled);
        if self.settles {
            let degree = Pattern::of_degree(0, 2 - chosen.count_ones() as i32).0;
            set |= degree;
            clear |= 3 & !degree;
        }
        let is_allowed = chosen & self.forced == self.forced && self.barred & (raised | filled) == 0;
        (is_allowed && set & clear == 0).then_some(Choice { mask: set | clear, value: set, raised, filled, link })
    }

    /// The pattern that a choice makes of one to which it applies.
    #[inline]
    pub(super) fn target(&self, choice: &Choice, source: Pattern) -> Pattern {
        Pattern((source.raised(choice.raised).0 | choice.filled) >> (2 * u32::from(self.settles)))
    }

    /// The pattern from which a choice leads to `target` as it settles a square, with the opened slots.
    pub fn source(&self, choice: &Choice, target: Pattern) -> Option<Pattern> {
        let raised = Pattern(target.0 << 2 | choice.value & 3);
        Some(raised.lowered(choice.raised))
            .filter(|&source| choice.applies_to(source) && self.target(choice, source) == target)
    }

    /// What a choice does to the matchings of `source`. None if it makes a cycle that is no tour.
    #[inline]
    pub fn relink(&self, choice: &Choice, source: Pattern) -> Option<Relink> {
        match choice.link.map(|slots| source.relink(slots)) {
            None => Some(Relink::keep(source.end_count())),
            Some(relink) if relink.closes() => {
                (self.finished == Some(self.target(choice, source))).then(|| Relink::keep(2))
            }
            relink => relink,
        }
    }
}

impl Choice {
    #[inline]
    pub(super) fn applies_to(&self, pattern: Pattern) -> bool {
        pattern.0 & self.mask == self.value
    }
}

impl EndLimits {
    #[inline]
    pub fn allow(&self, Pattern(degrees): Pattern) -> bool {
        let is_balanced = |Colours { alike, unlike, surplus }| {
            let [alike, unlike] = [alike, unlike].map(|slots| (degrees & slots).count_ones() as i32);
            (2 * surplus + alike - unlike).abs() <= 1
        };
        let ends = self.needed & !degrees | self.hub & degrees;
        (self.needed == 0 || ends.count_ones() <= self.most) && self.colours.is_none_or(is_balanced)
    }
}
