//! Fills the placeholders in a program's command, environment and input. A word stays one word whatever is put into it.

use std::path::Path;

use crate::board::Square;
use crate::solver::Task;
use crate::solver::expr::Formula;
use crate::solver::param::{ParamValue, Setting};
use crate::text::{InputError, bail};

/// The placeholders for a case's numbers, in the order of [`CaseValues::numbers`].
pub(super) const VARIABLES: [&str; 15] = [
    "rows",
    "cols",
    "m",
    "n",
    "squares",
    "start_row",
    "start_col",
    "k",
    "closed",
    "seed",
    "order",
    "end_row",
    "end_col",
    "leap_short",
    "leap_long",
];
/// The placeholders for a case's texts.
const TEXTS: [(&str, Content); 6] = [
    ("mask", Content::Mask),
    ("mask_file", Content::MaskFile),
    ("piece", Content::Piece),
    ("piece_moves", Content::PieceMoves),
    ("start_square", Content::StartSquare),
    ("end_square", Content::EndSquare),
];

/// Which braces are placeholders. All others stay as they are, and so does `${NAME}`.
#[derive(Clone, Copy)]
pub(crate) enum Placeholders<'a> {
    /// Only braces around the parameters that pass this test, so that a script's own braces need no escape.
    Declared(&'a dyn Fn(&str) -> bool),
    /// Braces around any name, which is taken for a parameter.
    Parameters,
    /// Braces around any parameter, or around one of the case's values.
    Case,
    /// Braces around a case's value that is one word, or around the parameters that pass this test.
    Build(&'a dyn Fn(&str) -> bool),
}

#[derive(Clone, Debug)]
pub(crate) struct Template {
    /// The text as the config has it.
    pub text: String,
    parts: Vec<Part>,
}

#[derive(Clone, Debug)]
enum Part {
    Literal(String),
    Placeholder { text: String, content: Content },
}

#[derive(Clone, Debug)]
enum Content {
    Mask,
    MaskFile,
    Piece,
    PieceMoves,
    StartSquare,
    EndSquare,
    /// A parameter on its own, whose value may be a word.
    Parameter(String),
    Formula(Formula),
}

/// What a case puts into a template.
pub(super) struct CaseValues<'a> {
    pub task: &'a Task<'a>,
    pub mask_file: Option<&'a Path>,
}

impl Template {
    /// Splits a text into literals and placeholders. `{{a}}` stands for the literal `{a}`.
    pub fn parse(text: &str, placeholders: Placeholders) -> Result<Self, InputError> {
        let (mut parts, mut rest) = (Vec::new(), text);
        while let Some(close) = rest.find('}') {
            let (head, tail) = rest.split_at(close + 1);
            rest = tail;
            let braced = head.rfind('{').map(|open| head.split_at(open)).filter(|(before, _)| !before.ends_with('$'));
            let content = braced.map(|(_, braced)| Content::parse(braced, placeholders)).transpose()?.flatten();
            match braced.zip(content) {
                None => parts.push(Part::Literal(head.into())),
                Some(((before, braced), _)) if before.ends_with('{') && tail.starts_with('}') => {
                    parts.push(Part::Literal(format!("{}{braced}", &before[..before.len() - 1])));
                    rest = &tail[1..];
                }
                Some(((before, braced), content)) => {
                    parts.extend([Part::Literal(before.into()), Part::Placeholder { text: braced.into(), content }]);
                }
            }
        }
        parts.push(Part::Literal(rest.into()));
        Ok(Self { text: text.into(), parts })
    }

    /// A word in which braces mean nothing.
    pub(super) fn literal(text: &str) -> Self {
        Self { text: text.into(), parts: vec![Part::Literal(text.into())] }
    }

    pub fn is_literal(&self) -> bool {
        self.contents().next().is_none()
    }

    /// The placeholders, as they are written.
    pub fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Literal(_) => None,
            Part::Placeholder { text, .. } => Some(text.as_str()),
        })
    }

    /// The stretches of text between the placeholders.
    pub(super) fn literals(&self) -> impl Iterator<Item = String> {
        let stretches = self.parts.split(|part| matches!(part, Part::Placeholder { .. }));
        stretches.map(|parts| Self { text: String::new(), parts: parts.into() }.fill(Setting::NONE, None))
    }

    pub fn params(&self) -> impl Iterator<Item = &str> {
        let bare = self.contents().filter_map(|content| match content {
            Content::Parameter(name) => Some(name.as_str()),
            _ => None,
        });
        bare.chain(self.numeric_params())
    }

    /// The parameters that stand in a formula.
    pub fn numeric_params(&self) -> impl Iterator<Item = &str> {
        self.formulas().flat_map(Formula::parameters).map(|parameter| parameter.name.as_str())
    }

    /// Whether one of a case's numbers stands in it.
    pub fn has_variable(&self, name: &str) -> bool {
        self.formulas().any(|formula| formula.normalised_text().split(' ').any(|word| word == name))
    }

    /// Whether it depends on the case's start.
    pub fn has_start(&self) -> bool {
        let has_square = self.contents().any(|content| matches!(content, Content::StartSquare));
        has_square || self.has_variable("start_row") || self.has_variable("start_col")
    }

    /// Whether it is a single placeholder whose value is one word.
    pub(super) fn is_one_word(&self) -> bool {
        self.placeholders().eq([self.text.as_str()]) && self.contents().all(Content::is_one_word)
    }

    /// Whether it has a placeholder whose value is no number.
    pub(super) fn is_text(&self, setting: &Setting) -> bool {
        self.contents().any(|content| match content {
            Content::Parameter(name) => setting.get(name).and_then(ParamValue::number).is_none(),
            content => !matches!(content, Content::Formula(_)),
        })
    }

    pub(super) fn has_mask_file(&self) -> bool {
        self.contents().any(|content| matches!(content, Content::MaskFile))
    }

    /// The text with its placeholders filled. Without a case, those that need one stay as they are.
    pub(super) fn fill(&self, setting: &Setting, case: Option<&CaseValues>) -> String {
        let part = |part: &Part| match part {
            Part::Literal(text) => text.clone(),
            Part::Placeholder { text, content } => content.value(setting, case).unwrap_or_else(|| text.clone()),
        };
        self.parts.iter().map(part).collect()
    }

    fn contents(&self) -> impl Iterator<Item = &Content> {
        self.parts.iter().filter_map(|part| match part {
            Part::Literal(_) => None,
            Part::Placeholder { content, .. } => Some(content),
        })
    }

    fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.contents().filter_map(|content| match content {
            Content::Formula(formula) => Some(formula),
            _ => None,
        })
    }
}

impl Content {
    fn is_one_word(&self) -> bool {
        !matches!(self, Self::Mask | Self::MaskFile | Self::PieceMoves)
    }

    /// None if the braces are no placeholder.
    fn parse(braced: &str, placeholders: Placeholders) -> Result<Option<Self>, InputError> {
        let inside = braced[1..braced.len() - 1].trim().to_lowercase();
        let words = || inside.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let of_case = |word: &str| VARIABLES.contains(&word) || TEXTS.iter().any(|(name, _)| *name == word);
        let text = TEXTS.into_iter().find(|(name, _)| *name == inside);
        let variables: &[&str] =
            if matches!(placeholders, Placeholders::Case | Placeholders::Build(_)) { &VARIABLES } else { &[] };
        let formula = match (placeholders, Formula::parse(&inside, variables)) {
            (Placeholders::Case, _) if text.is_some() => return Ok(text.map(|(_, content)| content)),
            (Placeholders::Build(_), _) if text.is_some() => {
                return Ok(text.map(|(_, it)| it).filter(Self::is_one_word));
            }
            // Braces that name a case's value and hold no shell syntax are a mistyped formula, not a script's block.
            (Placeholders::Case, Err(mistake))
                if words().any(of_case) && !inside.contains([';', '$', '"', '\'', ':']) =>
            {
                return Err(mistake.explain(&inside));
            }
            (Placeholders::Parameters, Ok(_)) if words().any(of_case) => {
                bail!("one process serves many cases, so `{braced}` has no value; read it from the request");
            }
            (_, Err(_)) => return Ok(None),
            (_, Ok(formula)) => formula,
        };
        let is_known = |name: &str| match placeholders {
            Placeholders::Declared(is_declared) | Placeholders::Build(is_declared) => is_declared(name),
            Placeholders::Parameters | Placeholders::Case => true,
        };
        Ok(match formula.parameters() {
            [] if !words().any(|word| variables.contains(&word)) => None,
            names if !names.iter().all(|parameter| is_known(&parameter.name)) => None,
            [only] if only.name == inside => Some(Self::Parameter(inside)),
            _ => Some(Self::Formula(formula)),
        })
    }

    fn value(&self, setting: &Setting, case: Option<&CaseValues>) -> Option<String> {
        match self {
            Self::Mask => Some(case?.task.board.mask_text()),
            Self::MaskFile => Some(case?.mask_file?.display().to_string()),
            Self::Piece => Some(case?.task.piece.to_string()),
            Self::PieceMoves => Some(case?.task.steps().map(|(down, right)| format!("{down} {right}\n")).collect()),
            Self::StartSquare => Some(chess_name(case?.task.start, case?.task)),
            Self::EndSquare => case.map(|case| case.task.end.map_or("-".into(), |end| chess_name(end, case.task))),
            Self::Parameter(name) => setting.get(name).map(ToString::to_string),
            Self::Formula(formula) => {
                let has_variables = formula.normalised_text().split(' ').any(|word| VARIABLES.contains(&word));
                let numbers = case.filter(|_| has_variables).map_or(Vec::new(), |case| case.numbers().into());
                let parameter = |name: &str| setting.get(name).and_then(ParamValue::number);
                let is_set = formula.parameters().iter().all(|known| parameter(&known.name).is_some());
                let value = || formula.value(&numbers, |name| parameter(name).unwrap_or(f64::NAN)) + 0.0;
                (is_set && (case.is_some() || !has_variables)).then(|| ParamValue::Number(value()).to_string())
            }
        }
    }
}

/// A square as in chess, with a1 at the bottom left. After z, the files go on as a spreadsheet's columns do.
fn chess_name(Square { row, col }: Square, task: &Task) -> String {
    let letters = std::iter::successors(Some(col), |rest| (rest / 26).checked_sub(1));
    let letters = Vec::from_iter(letters.map(|rest| char::from(b'a' + (rest % 26) as u8)));
    format!("{}{}", String::from_iter(letters.iter().rev()), task.board.rows() - row)
}

impl CaseValues<'_> {
    fn numbers(&self) -> [f64; VARIABLES.len()] {
        let Task { board, piece, start, end, k, closed, seed, order, .. } = *self.task;
        let [rows, cols, row, col] = [board.rows(), board.cols(), start.row, start.col].map(f64::from);
        let [squares, k, closed, seed] = [board.square_count(), k, closed.into(), seed].map(|number| number as f64);
        let order = order.to_string().parse().unwrap_or(0.0);
        let [end_row, end_col] = end.map_or([-1.0; 2], |end| [end.row, end.col].map(f64::from));
        let [short, long] = <[u32; 2]>::from(piece.leaps()[0]).map(f64::from);
        [rows, cols, rows, cols, squares, row, col, k, closed, seed, order, end_row, end_col, short, long]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::Board;

    fn filled(text: &str, placeholders: Placeholders) -> Result<String, InputError> {
        let board = Board::new("ell", 2, 3, 0).unwrap();
        let task = Task::probability(&board, Square::new(1, 2), 1_000_000_000_000_000);
        let case = CaseValues { task: &task, mask_file: None };
        let case = matches!(placeholders, Placeholders::Case).then_some(&case);
        Ok(Template::parse(text, placeholders)?.fill(&"@a=0.25@mode=Fast".parse().unwrap(), case))
    }

    #[test]
    fn placeholders_are_filled_and_a_scripts_own_braces_are_left() {
        for (text, expected) in [
            ("{rows} {COLS}\n{ start_row + 1 },{k}", "2 3\n2,1000000000000000"),
            ("--a={a}{mode} {a * cols} {{a}}", "--a=0.25Fast 0.75 {a}"),
            ("{piece} {leap_short}:{leap_long} {end_row}", "knight 1:2 -1"),
            ("{piece_moves}", "-2 -1\n-2 1\n-1 -2\n-1 2\n1 -2\n1 2\n2 -1\n2 1\n"),
            ("{start_square} {end_square}", "c1 -"),
            ("{mask}", "..#\n...\n"),
            ("${n} awk '{print $1, n}' {} {1} {'k': 1} }{", "${n} awk '{print $1, n}' {} {1} {'k': 1} }{"),
        ] {
            assert_eq!(filled(text, Placeholders::Case).unwrap(), expected);
        }
        assert_eq!(
            filled("{a} {4*a} {b} {rows}", Placeholders::Declared(&|name| name == "a")).unwrap(),
            "0.25 1 {b} {rows}"
        );
        assert!(filled("{rows +}", Placeholders::Case).unwrap_err().0.contains("rows +"));
        assert!(filled("{rows}", Placeholders::Parameters).unwrap_err().0.contains("from the request"));
    }
}
