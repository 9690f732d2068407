//! Formulas, which are compiled to a list of steps over doubles.
//!
//! Every value of a formula has a slot, and a step fills one slot from earlier ones. Nothing is reordered or fused, so
//! each step rounds as it does in Python. A slot holds `N` values side by side, so one pass over the steps evaluates
//! the formula at `N` points.

use std::array;

use super::parser::{Comparison, Connective, Expr, ExprKind, Operator, parse, tokens};
use super::{ExprError, Span};
use crate::solver::param::{Count, CountRange, param_name};
use crate::text::{input_error, is_number, unknown};

/// Each function, as a message shows its use.
const FUNCTIONS: [(&str, &str); 6] = [
    ("abs", "abs(x)"),
    ("min", "min(x, y, ...)"),
    ("max", "max(x, y, ...)"),
    ("sqrt", "sqrt(x)"),
    ("floor", "floor(x)"),
    ("if", "if(test, yes, no)"),
];

/// The name of the look ahead. A formula that has it among its variables calls it as a function, and whoever evaluates
/// the formula fills in the results of those calls.
pub(crate) const DEAD_ENDS: &str = "dead_ends";
pub(crate) const DEPTHS: CountRange = CountRange { what: "the depth of `dead_ends`", least: 1, most: 8 };

/// A compiled formula over variables and parameters. Its constant parts are folded, and a repeated part is computed
/// once.
#[derive(Clone, Debug)]
pub(crate) struct Formula {
    slots: Vec<SlotInfo>,
    steps: Steps,
    result: Slot,
    parameters: Vec<FormulaParameter>,
    look_aheads: Vec<LookAhead>,
    text: String,
    normalised_text: String,
}

/// A call of [`DEAD_ENDS`].
#[derive(Clone, Debug)]
pub(crate) struct LookAhead {
    pub depth: Count,
    pub argument: Slot,
    pub result: Slot,
}

/// A name in a formula that is not one of its variables.
#[derive(Clone, Debug)]
pub(crate) struct FormulaParameter {
    pub name: String,
    /// The first occurrence of the name.
    pub span: Span,
    slot: Slot,
}

#[derive(Clone, Copy, Debug, Default)]
struct SlotInfo {
    constant: Option<f64>,
    depends_on: VariableSet,
}

impl Formula {
    /// Reads a formula over up to 64 variables. Any other name in it is one of its [`Self::parameters`].
    pub fn parse(text: &str, variables: &[&str]) -> Result<Self, ExprError> {
        let variable = |slot| SlotInfo { constant: None, depends_on: VariableSet::of(&[slot]) };
        let words: Vec<_> = tokens(text)?.iter().map(|token| token.text.to_lowercase()).collect();
        let slots = (0..variables.len()).map(variable).collect();
        let formula = Self {
            slots,
            steps: Steps::default(),
            result: 0,
            parameters: Vec::new(),
            look_aheads: Vec::new(),
            text: Vec::from_iter(text.split_whitespace()).join(" "),
            normalised_text: words.join(" "),
        };
        let mut compiler = Compiler { variables, formula };
        let result = compiler.number(&parse(text)?)?;
        Ok(Self { result, ..compiler.formula })
    }

    /// The formula's parameters, in the order of their first occurrence.
    pub fn parameters(&self) -> &[FormulaParameter] {
        &self.parameters
    }

    pub fn look_aheads(&self) -> &[LookAhead] {
        &self.look_aheads
    }

    /// The text as it was written, on one line.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// If the formula is a sum or a difference, perhaps negated, its two terms with their signs. Moving a sign into the
    /// terms changes no rounding.
    pub fn terms(&self) -> Option<[(Slot, f64); 2]> {
        let (mut slot, mut sign) = (self.result, 1.0);
        loop {
            let Step { operation, inputs: [left, right, _], .. } =
                *self.steps.0.iter().find(|step| step.output == slot)?;
            match operation {
                Operation::Negate => (slot, sign) = (left, -sign),
                Operation::Add => return Some([(left, sign), (right, sign)]),
                Operation::Subtract => return Some([(left, sign), (right, -sign)]),
                _ => return None,
            }
        }
    }

    /// The text in lower case, with one space between its words and signs.
    pub fn normalised_text(&self) -> &str {
        &self.normalised_text
    }

    /// The value for these variables, which are in the order of their names, and these parameters.
    pub fn value(&self, variables: &[f64], parameter: impl Fn(&str) -> f64) -> f64 {
        let mut slots = self.slots::<1>(parameter);
        for (slot, &value) in variables.iter().enumerate() {
            slots[slot] = [value];
        }
        self.steps.run(&mut slots);
        slots[self.result][0]
    }

    /// The slots for evaluating the formula at `N` points, with the constants and parameters filled in.
    pub fn slots<const N: usize>(&self, parameter: impl Fn(&str) -> f64) -> Vec<[f64; N]> {
        let mut slots: Vec<_> = self.slots.iter().map(|slot| [slot.constant.unwrap_or(0.0); N]).collect();
        for FormulaParameter { name, slot, .. } in &self.parameters {
            slots[*slot] = [parameter(name); N];
        }
        slots
    }

    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    /// The steps whose set of variables passes `test`. With it, a caller can run each step only when its variables
    /// change.
    pub fn steps(&self, test: impl Fn(VariableSet) -> bool) -> Steps {
        Steps(self.steps.0.iter().filter(|step| test(self.slots[step.output].depends_on)).copied().collect())
    }

    /// The slot that holds the value once every step has run.
    pub fn result(&self) -> Slot {
        self.result
    }

    /// The variables that the formula uses.
    pub fn variables(&self) -> VariableSet {
        self.slots[self.result].depends_on
    }
}

/// Turns a tree into steps, and checks that tests and numbers each stand where they belong.
struct Compiler<'a> {
    variables: &'a [&'a str],
    formula: Formula,
}

type Compiled = Result<Slot, ExprError>;

impl Compiler<'_> {
    fn number(&mut self, expr: &Expr) -> Compiled {
        let here = |cause| Err(ExprError::at(&expr.span, cause));
        match &expr.kind {
            ExprKind::Number(digits) => match digits.replace('_', "").parse::<f64>() {
                Ok(value) if value.is_infinite() => here(input_error!("`{digits}` is too large; stay below 1e308")),
                Ok(value) if is_number(digits) => Ok(self.constant(value)),
                _ => {
                    here(input_error!("`{digits}` is not a number; write one like 0.5 or 1e-3, and a product with `*`"))
                }
            },
            ExprKind::Name(name) => self.name(name, &expr.span),
            ExprKind::Negate(inner) => self.apply(Operation::Negate, [inner]),
            ExprKind::Arithmetic(operator, both) => self.apply(operation_of(*operator), [&both[0], &both[1]]),
            ExprKind::Call(name, arguments) => self.call(name, arguments, &expr.span),
            ExprKind::Text(_) => here(input_error!("a number or a name belongs here; leave out the quotes")),
            ExprKind::Compare(..) | ExprKind::Not(_) | ExprKind::Logic(..) => {
                here(input_error!("a test is not a number; make one of it with `if(test, 1, 0)`"))
            }
        }
    }

    /// Compiles a test to a value of 0 or 1. So `and` is a minimum, `or` is a maximum, and `not x` is `1 - x`.
    fn test(&mut self, expr: &Expr) -> Compiled {
        match &expr.kind {
            ExprKind::Compare(first, chain) => self.comparison(first, chain),
            ExprKind::Not(inner) => {
                let inputs = [self.constant(1.0), self.test(inner)?];
                Ok(self.step(Operation::Subtract, &inputs))
            }
            ExprKind::Logic(connective, both) => {
                let inputs = [self.test(&both[0])?, self.test(&both[1])?];
                Ok(self.step(if *connective == Connective::And { Operation::Min } else { Operation::Max }, &inputs))
            }
            _ => Err(ExprError::at(&expr.span, input_error!("a number is not a test; compare it, as in `x != 0`"))),
        }
    }

    fn comparison(&mut self, first: &Expr, chain: &[(Comparison, Expr)]) -> Compiled {
        let mut left = self.number(first)?;
        let mut links = Vec::new();
        for (comparison, operand) in chain {
            let right = self.number(operand)?;
            links.push(self.step(Operation::Compare(*comparison), &[left, right]));
            left = right;
        }
        Ok(self.reduce(Operation::Min, &links))
    }

    fn call(&mut self, name: &str, arguments: &[Expr], span: &Span) -> Compiled {
        match (name, arguments) {
            ("abs", [value]) => self.apply(Operation::Abs, [value]),
            ("sqrt", [value]) => self.apply(Operation::Sqrt, [value]),
            ("floor", [value]) => self.apply(Operation::Floor, [value]),
            ("min" | "max", [_, _, ..]) => {
                let values = self.numbers(arguments)?;
                Ok(self.reduce(if name == "min" { Operation::Min } else { Operation::Max }, &values))
            }
            ("if", [test, yes, no]) => {
                let inputs = [self.test(test)?, self.number(yes)?, self.number(no)?];
                Ok(self.step(Operation::If, &inputs))
            }
            (DEAD_ENDS, _) if let Some(variable) = self.variable(DEAD_ENDS) => {
                self.look_ahead(variable, arguments, span)
            }
            _ => Err(self.bad_call(name, span)),
        }
    }

    fn variable(&self, name: &str) -> Option<Slot> {
        self.variables.iter().position(|variable| *variable == name)
    }

    fn look_ahead(&mut self, variable: Slot, arguments: &[Expr], span: &Span) -> Compiled {
        let (argument, text) = match arguments {
            [argument @ Expr { kind: ExprKind::Number(text), .. }] => (argument, text),
            [argument @ Expr { kind: ExprKind::Name(text), .. }] if self.variable(text).is_none() => (argument, text),
            _ => {
                return Err(ExprError::at(
                    span,
                    input_error!("`{DEAD_ENDS}` takes one number or parameter, as in `{DEAD_ENDS}(2)`"),
                ));
            }
        };
        let depth = Count::parse(text, DEPTHS).map_err(|cause| ExprError::at(&argument.span, cause))?;
        if let Some(same) = self.formula.look_aheads.iter().find(|call| call.depth == depth) {
            return Ok(same.result);
        }
        let argument = self.number(argument)?;
        let result = self.new_slot(SlotInfo { constant: None, depends_on: VariableSet::of(&[variable]) });
        self.formula.look_aheads.push(LookAhead { depth, argument, result });
        Ok(result)
    }

    fn bad_call(&self, name: &str, span: &Span) -> ExprError {
        if let Some(usage) = usage(name) {
            return ExprError::at(span, input_error!("`{name}` has the wrong number of arguments; write `{usage}`"));
        }
        let cause = if self.variables.contains(&name) {
            input_error!("`{name}` is not a function; for a product, write `{name} * (`")
        } else {
            let look_ahead = self.variable(DEAD_ENDS).map(|_| DEAD_ENDS);
            unknown("function", name, &Vec::from_iter(FUNCTIONS.iter().map(|(name, _)| *name).chain(look_ahead)))
        };
        ExprError::at(span, cause)
    }

    fn name(&mut self, name: &str, span: &Span) -> Compiled {
        match self.variable(name) {
            Some(_) if name == DEAD_ENDS => {
                return Err(ExprError::at(span, input_error!("`{name}` is a function; write `{name}(2)`")));
            }
            Some(slot) => return Ok(slot),
            None => {}
        }
        if let Some(known) = self.formula.parameters.iter().find(|known| known.name == name) {
            return Ok(known.slot);
        }
        if let Some(usage) = usage(name) {
            return Err(ExprError::at(span, input_error!("`{name}` is a function; write `{usage}`")));
        }
        param_name(name).map_err(|cause| ExprError::at(span, cause))?;
        let slot = self.new_slot(SlotInfo::default());
        self.formula.parameters.push(FormulaParameter { name: name.into(), span: span.clone(), slot });
        Ok(slot)
    }

    fn numbers<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Slot>, ExprError> {
        exprs.into_iter().map(|expr| self.number(expr)).collect()
    }

    fn apply<const N: usize>(&mut self, operation: Operation, operands: [&Expr; N]) -> Compiled {
        let mut inputs = [0; N];
        for (input, operand) in inputs.iter_mut().zip(operands) {
            *input = self.number(operand)?;
        }
        Ok(self.step(operation, &inputs))
    }

    /// Joins one value or more, from the left.
    fn reduce(&mut self, operation: Operation, values: &[Slot]) -> Slot {
        values[1..].iter().fold(values[0], |left, &right| self.step(operation, &[left, right]))
    }

    /// The slot of an operation's value: a constant, an earlier step's or a new step's.
    fn step(&mut self, operation: Operation, inputs: &[Slot]) -> Slot {
        let inputs = std::array::from_fn(|index| inputs[index.min(inputs.len() - 1)]);
        let info = inputs.map(|input: Slot| self.formula.slots[input]);
        if let [Some(first), Some(second), Some(third)] = info.map(|input| input.constant) {
            let [value] = Step { operation, inputs: [0, 1, 2], output: 0 }.value(&[[first], [second], [third]]);
            return self.constant(value);
        }
        if let Some(same) =
            self.formula.steps.0.iter().find(|step| (step.operation, step.inputs) == (operation, inputs))
        {
            return same.output;
        }
        let depends_on = info.iter().fold(VariableSet::default(), |all, input| all.with(input.depends_on));
        let output = self.new_slot(SlotInfo { constant: None, depends_on });
        self.formula.steps.0.push(Step { operation, inputs, output });
        output
    }

    fn constant(&mut self, value: f64) -> Slot {
        let same = self.formula.slots.iter().position(|slot| slot.constant.map(f64::to_bits) == Some(value.to_bits()));
        same.unwrap_or_else(|| self.new_slot(SlotInfo { constant: Some(value), ..SlotInfo::default() }))
    }

    fn new_slot(&mut self, info: SlotInfo) -> Slot {
        self.formula.slots.push(info);
        self.formula.slots.len() - 1
    }
}

fn usage(function: &str) -> Option<&'static str> {
    FUNCTIONS.iter().find(|(name, _)| *name == function).map(|&(_, usage)| usage)
}

fn operation_of(operator: Operator) -> Operation {
    match operator {
        Operator::Add => Operation::Add,
        Operator::Subtract => Operation::Subtract,
        Operator::Multiply => Operation::Multiply,
        Operator::Divide => Operation::Divide,
        Operator::WholeDivide => Operation::WholeDivide,
        Operator::Remainder => Operation::Remainder,
        Operator::Power => Operation::Power,
    }
}

/// The index of one of a formula's values. The variables have the first slots, in the order of their names.
pub(crate) type Slot = usize;

/// Some of a formula's variables, by their slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct VariableSet(u64);

impl VariableSet {
    pub const fn of(slots: &[Slot]) -> Self {
        match slots {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first).with(Self::of(rest)),
        }
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn has(self, slot: Slot) -> bool {
        self.0 >> slot & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

/// What a step computes. A test gives 1 or 0. The arithmetic operators are repeated here, so that dispatching a step
/// takes one jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    WholeDivide,
    Remainder,
    Power,
    Negate,
    Abs,
    Sqrt,
    Floor,
    Min,
    Max,
    Compare(Comparison),
    If,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    pub operation: Operation,
    /// An operation on fewer values repeats its last.
    pub inputs: [Slot; 3],
    pub output: Slot,
}

impl Step {
    #[inline(always)]
    pub fn value<const N: usize>(&self, slots: &[[f64; N]]) -> [f64; N] {
        let first = slots[self.inputs[0]];
        let second = || slots[self.inputs[1]];
        match self.operation {
            Operation::Add => zip(first, second(), |left, right| left + right),
            Operation::Subtract => zip(first, second(), |left, right| left - right),
            Operation::Multiply => zip(first, second(), |left, right| left * right),
            Operation::Divide => zip(first, second(), |left, right| left / right),
            Operation::Negate => first.map(|value| -value),
            Operation::Abs => first.map(f64::abs),
            Operation::Sqrt => first.map(f64::sqrt),
            // As in Python, the first value stays unless the second beats it, which matters if one is NaN.
            Operation::Min => zip(first, second(), |left, right| if right < left { right } else { left }),
            Operation::Max => zip(first, second(), |left, right| if right > left { right } else { left }),
            Operation::Compare(comparison) => zip(first, second(), |left, right| comparison.holds(left, right).into()),
            Operation::If => {
                let (yes, no) = (second(), slots[self.inputs[2]]);
                array::from_fn(|point| if first[point] != 0.0 { yes[point] } else { no[point] })
            }
            Operation::Floor => first.map(f64::floor),
            Operation::WholeDivide => zip(first, second(), whole_quotient),
            Operation::Remainder => zip(first, second(), remainder),
            Operation::Power => zip(first, second(), power),
        }
    }
}

/// A list of steps in which each comes after the steps that it reads.
#[derive(Clone, Debug, Default)]
pub(crate) struct Steps(Vec<Step>);

impl Steps {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether any step reads this slot.
    pub fn read(&self, slot: Slot) -> bool {
        self.0.iter().any(|step| step.inputs.contains(&slot))
    }

    /// The slots that the steps fill.
    pub fn outputs(&self) -> impl Iterator<Item = Slot> {
        self.0.iter().map(|step| step.output)
    }

    #[inline(always)]
    pub fn run<const N: usize>(&self, slots: &mut [[f64; N]]) {
        for step in &self.0 {
            slots[step.output] = step.value(slots);
        }
    }
}

#[inline(always)]
fn zip<const N: usize>(left: [f64; N], right: [f64; N], join: impl Fn(f64, f64) -> f64) -> [f64; N] {
    array::from_fn(|point| join(left[point], right[point]))
}

/// The system's `pow`, which Python calls too. It may round a square otherwise than a product does, so the quicker
/// product stands in only where it is exact: for a base whose digits fit in half a double.
#[inline]
fn power(base: f64, exponent: f64) -> f64 {
    const LOW_HALF: u64 = (1 << 27) - 1;
    if exponent == 2.0 && base.to_bits() & LOW_HALF == 0 { base * base } else { base.powf(exponent) }
}

/// The remainder of a division that rounds down. It has the divisor's sign.
fn remainder(dividend: f64, divisor: f64) -> f64 {
    let truncated = dividend % divisor;
    if truncated == 0.0 {
        0f64.copysign(divisor)
    } else if (truncated < 0.0) != (divisor < 0.0) {
        truncated + divisor
    } else {
        truncated
    }
}

/// The exact quotient, rounded down. Rounding it to a double first would make `1 // 0.1` 10, though 0.1 is a little
/// more than a tenth.
fn whole_quotient(dividend: f64, divisor: f64) -> f64 {
    if divisor == 0.0 {
        return dividend / divisor;
    }
    let truncated = dividend % divisor;
    let is_below_zero = truncated != 0.0 && (truncated < 0.0) != (divisor < 0.0);
    let nearly_whole = (dividend - truncated) / divisor - f64::from(is_below_zero);
    let below = nearly_whole.floor();
    if nearly_whole - below > 0.5 { below + 1.0 } else { below }
}
