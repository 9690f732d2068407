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
    /// The higher slots that the moves lead to, and those of them that must be chosen.
    pub onward: u64,
    pub(super) forced: u64,
    /// The bits that a pattern must have afterwards, and must lack, if the moves that are left are to complete it.
    pub(super) needed: u64,
    pub(super) barred: u64,
    /// Once no vertex is left unopened, the pattern of a finished tour.
    pub(super) finished: Option<Pattern>,
    pub(super) colours: Option<Colours>,
}

/// Keeps a tour from ending twice on one colour, where it needs an end on each.
///
/// A move between squares adds to the degrees of both colours alike, so their difference tells where the hub's went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Colours {
    pub hub: u64,
    /// Both bits of the slots of the vertex's colour, and of the other.
    pub alike: u64,
    pub unlike: u64,
    /// How many more settled squares are of its colour than of the other.
    pub surplus: i32,
}

/// One way to take a step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    /// It applies to the patterns that have `value` under `mask`.
    mask: u64,
    value: u64,
    /// The slots that gain a move, but for one that is given up.
    pub raised: u64,
    /// The slots that the new moves join by a path.
    link: Option<[u64; 2]>,
    colours: Option<Colours>,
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
        let mut targets = members(chosen);
        let link = targets.next().map(|first| targets.next().map_or([self.from, first], |second| [first, second]));
        let raised = if self.settles || chosen == 0 { chosen } else { chosen | self.from };
        // A raised slot gains its low bit, and as its high bit the low one that it had.
        let before = |after: u64| after & !(3 * raised) | after >> 1 & raised;
        let (mut set, mut clear) = (before(self.needed), before(self.barred) | raised << 1);
        if self.settles {
            let degree = Pattern::of_degree(0, 2 - chosen.count_ones() as i32).0;
            set |= degree;
            clear |= 3 & !degree;
        }
        let is_possible = chosen & self.forced == self.forced && self.barred & raised == 0 && set & clear == 0;
        let colours = self.colours.filter(|colours| chosen & colours.hub != 0);
        is_possible.then_some(Choice { mask: set | clear, value: set, raised, link, colours })
    }

    /// The pattern that a choice makes of one to which it applies.
    #[inline]
    pub(super) fn target(&self, choice: &Choice, source: Pattern) -> Pattern {
        Pattern(source.raised(choice.raised).0 >> (2 * u32::from(self.settles)))
    }

    /// The pattern from which a choice leads to `target`, with the opened slots.
    pub fn source(&self, choice: &Choice, target: Pattern) -> Option<Pattern> {
        let raised = if self.settles { Pattern(target.0 << 2 | choice.value & 3) } else { target };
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
        pattern.0 & self.mask == self.value && self.colours.is_none_or(|colours| colours.allow_an_end(pattern))
    }
}

impl Colours {
    #[inline]
    fn allow_an_end(self, Pattern(degrees): Pattern) -> bool {
        let [alike, unlike] = [self.alike, self.unlike].map(|slots| (degrees & slots).count_ones() as i32);
        2 * self.surplus + alike - unlike <= 0
    }
}
