//! Text as people type, save and read it: numbers, units, names, files and tables.

#[cfg(feature = "harness")]
mod file;
mod format;
mod names;
mod number;
#[cfg(feature = "harness")]
pub(crate) mod table;
mod units;

#[cfg(feature = "harness")]
pub(crate) use file::{STDIN, decode_text, read_bytes, read_start, read_text};
#[cfg(feature = "harness")]
pub(crate) use format::{command_line, shell_word};
pub(crate) use format::{counted, format_duration, format_seconds, format_size, grouped};
pub(crate) use names::{choose, nearest, normal_name, same_name, split_argument, unknown};
pub(crate) use number::{
    check_decimal_commas, check_list_commas, is_grouped, is_number, parse_integer, parse_scaled, parse_within,
};
pub(crate) use units::{parse_duration, parse_size};

/// Input that was refused. The message names the cause and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InputError(pub(crate) String);

/// Builds an [`InputError`] as `format!` builds a string.
macro_rules! input_error {
    ($($message:tt)*) => { $crate::text::InputError(format!($($message)*)) };
}

/// Returns early with an [`InputError`].
macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::text::input_error!($($message)*).into()) };
}

/// Returns early with an [`InputError`], unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => { if !$condition { $crate::text::bail!($($message)*) } };
}
pub(crate) use bail;
pub(crate) use ensure;
pub(crate) use input_error;
