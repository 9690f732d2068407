//! A block's `where`.

use std::ops::Range;

use super::Fault;
use super::document::{Parsed, Value};
use crate::case::Problem;
use crate::expr::{Filter, Mistake};
use crate::input::refusal;

const VARIABLES: [&str; 4] = ["m", "n", "squares", "k"];
const SQUARES: usize = 2;
const K: usize = 3;

/// A condition over `m`, `n`, `squares` and, in a probability, `k`.
pub(crate) struct Where {
    filter: Filter,
    pub text: String,
    pub reads_squares: bool,
    pub reads_k: bool,
    place: Place,
}

/// Where a condition stands in the config.
struct Place {
    span: Range<usize>,
    /// The byte at which its text begins, unless the config spells it with escapes.
    text_start: Option<usize>,
}

impl Place {
    fn fault(&self, Mistake { span, cause }: Mistake) -> Fault {
        let span = self.text_start.map_or(self.span.clone(), |start| start + span.start..start + span.end);
        Fault { span, cause }
    }
}

impl Where {
    pub(super) fn parse(value: Value, problem: Problem, config: &str) -> Parsed<Self> {
        let variables = if problem == Problem::Probability { &VARIABLES[..] } else { &VARIABLES[..K] };
        let (text, span) = (value.text()?, value.span());
        let text_start = config[span.clone()].find(&*text).map(|offset| span.start + offset);
        let place = Place { span, text_start };
        let filter = Filter::parse(&text, variables, &[]).map_err(|mistake| place.fault(mistake))?;
        Ok(Self {
            reads_squares: filter.reads(SQUARES),
            reads_k: filter.reads(K),
            filter,
            text: text.to_lowercase(),
            place,
        })
    }

    pub fn holds(&self, m: u64, n: u64, squares: u64, k: u64) -> Result<bool, Fault> {
        self.filter.holds(&[m, n, squares, k].map(i128::from), &[]).map_err(|Mistake { span, cause }| {
            self.place.fault(Mistake { span, cause: refusal!("on {m}x{n}, {cause}") })
        })
    }
}
