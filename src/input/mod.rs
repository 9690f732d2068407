//! Text as people type and save it: encodings, numbers, units and near misses.

mod number;
mod suggest;
mod text;
mod thousands;
mod units;

pub(crate) use number::{is_number, parse_integer, parse_scaled};
pub(crate) use suggest::{nearest, normal_name, same_name, split_argument, unknown};
pub(crate) use text::{STDIN, decode_text, read_bytes, read_text};
pub(crate) use thousands::{check_list_commas, is_grouped};
pub(crate) use units::{parse_duration, parse_size};

/// Input that was refused. The message names the cause and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InputError(pub(crate) String);

/// Builds an [`InputError`] as `format!` builds a string.
macro_rules! refusal {
    ($($message:tt)*) => { $crate::input::InputError(format!($($message)*)) };
}
pub(crate) use refusal;
