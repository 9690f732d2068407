//! One figure of a sweep, drawn from the options of `plot`. The report asks for its figures in the same terms.

mod curves;
mod heat;
mod labels;
mod points;
mod steps;
mod stuck;
mod thinning;

pub(super) use steps::shown_line_ups;
pub(super) use stuck::is_stuck;
pub(super) use thinning::thinned;

use clap::ValueEnum;

use super::draw::{FigureSheet, Range, Scene};
use crate::analysis::{Cases, Dataset};
use crate::text::table::Table;
use crate::text::{InputError, bail};

/// The greatest value that can be plotted. Past it, an axis's own arithmetic would overflow.
pub(super) const MAX_VALUE: f64 = 1e280;

/// The user asks for the first two kinds by giving `--fill` or not, and for the others with `--kind`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum PlotKind {
    #[default]
    #[value(skip)]
    Curves,
    #[value(skip)]
    Heat,
    /// The instances solved within each time
    Cactus,
    /// The share solved within a factor of the fastest time
    Profile,
    /// With --fill, only how each cell's cases ended
    Endings,
    /// Where the walks that gave up ended, with a map for each solver
    Stuck,
}

#[derive(Clone, Default)]
pub(crate) struct AxisRequest {
    /// A column or a measure.
    pub name: String,
    pub label: Option<String>,
    /// None chooses the scale from the values.
    pub is_log: Option<bool>,
    pub range: Range,
}

impl From<&str> for AxisRequest {
    fn from(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Plot {
    pub kind: PlotKind,
    pub x: AxisRequest,
    pub y: AxisRequest,
    pub fill: AxisRequest,
    pub color: Option<String>,
    pub facet: Option<String>,
    /// The most curves.
    pub top: Option<usize>,
    pub max_points: Option<usize>,
    /// The number, from 1, of the one set of solvers to show, among those that met the same instances.
    pub line_up: Option<usize>,
    /// Whether costs count on instances that have no tour.
    pub with_impossible: bool,
    pub title: Option<String>,
    pub hides_notes: bool,
    /// The figure's size, in points.
    pub width: Option<f64>,
    pub height: Option<f64>,
}

impl Plot {
    /// The most curves by default, which is already more than a legend can hold.
    pub const DEFAULT_TOP: usize = 60;

    pub fn curves(x: &str, y: &str) -> Self {
        Self { x: x.into(), y: y.into(), ..Self::default() }
    }

    pub fn heat_map(x: &str, y: &str, fill: &str) -> Self {
        Self { kind: PlotKind::Heat, fill: fill.into(), ..Self::curves(x, y) }
    }

    /// The options that make `plot` draw this figure. It covers only the options that a report uses.
    pub(in crate::output) fn arguments(&self) -> Vec<String> {
        let name = |axis: &AxisRequest| Some(axis.name.clone()).filter(|name| !name.is_empty());
        let number = |number: Option<usize>| number.map(|number| number.to_string());
        let options = [
            ("--kind", self.kind.to_possible_value().map(|kind| kind.get_name().into())),
            ("--x", name(&self.x)),
            ("--y", name(&self.y)),
            ("--fill", name(&self.fill)),
            ("--color", self.color.clone()),
            ("--facet", self.facet.clone()),
            ("--line-up", number(self.line_up)),
            ("--top", number(self.top)),
            ("--max-points", number(self.max_points)),
        ];
        let given = options.into_iter().filter_map(|(option, value)| Some([option.into(), value?])).flatten();
        let scale = self.x.is_log.map(|is_log| if is_log { "--log-x" } else { "--log-x=false" }.into());
        given.chain(scale).collect()
    }
}

pub(crate) struct Figure {
    pub scene: Scene,
    pub points: Table,
    pub comments: Comments,
    /// Whether all its points or cells are the same, so that it shows no more than one number would.
    pub is_flat: bool,
}

/// What a reader should know of a figure.
pub(crate) struct Comments {
    /// What could mislead, and so is also written on the figure.
    pub notes: Vec<String>,
    /// Further details, for the caption and the terminal.
    pub remarks: Vec<String>,
}

impl Comments {
    /// The comments that every figure of these results starts with.
    fn on(data: &Dataset) -> Self {
        Self { notes: data.caveats.clone(), remarks: Vec::new() }
    }
}

impl Plot {
    pub fn draw(&self, cases: &Cases) -> Result<Figure, InputError> {
        let cases = cases.filter(|record| record.is_supported());
        if cases.records.is_empty() {
            bail!("no case has a result yet that a solver applies to, so there is nothing to draw");
        }
        match self.kind {
            PlotKind::Curves => curves::draw(self, &cases),
            PlotKind::Heat | PlotKind::Endings => heat::draw(self, &cases),
            PlotKind::Cactus | PlotKind::Profile => steps::draw(self, &cases),
            PlotKind::Stuck => stuck::draw(self, &cases),
        }
    }

    fn sheet(&self, default_title: String, comments: &Comments) -> FigureSheet {
        let notes = if self.hides_notes { Vec::new() } else { comments.notes.clone() };
        let title = self.title.clone().unwrap_or(default_title);
        FigureSheet { title, notes, width: self.width, height: self.height, panels_per_group: 1 }
    }
}
