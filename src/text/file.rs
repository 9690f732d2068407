//! Reads a user's text file, up to a limit on its size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{InputError, bail, format_size, input_error};

/// The path that stands for standard input.
pub(crate) const STDIN: &str = "-";

/// Reads a text file of at most `limit` bytes, and [decodes](decode_text) it.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String, InputError> {
    decode_text(path, &read_bytes(path, limit)?)
}

/// Reads a file of at most `limit` bytes, or standard input for [`STDIN`].
pub(crate) fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, InputError> {
    let name = path.display();
    let unreadable = |error| input_error!("cannot read {name}: {error}");
    let too_large = || input_error!("{name} is past the limit of {} for such a file", format_size(limit));
    let file: Box<dyn Read> = if path == Path::new(STDIN) {
        Box::new(std::io::stdin())
    } else {
        let file = File::open(path).map_err(unreadable)?;
        if file.metadata().map_err(unreadable)?.len() > limit {
            return Err(too_large());
        }
        Box::new(file)
    };
    // A pipe or a device reports no length, so the limit is checked again after reading.
    let mut bytes = Vec::new();
    file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > limit {
        return Err(too_large());
    }
    Ok(bytes)
}

/// Decodes the bytes of the file at `path`: as UTF-8, unless a byte order mark says that they are UTF-16.
///
/// Every line end becomes `\n`. A no-break space, which comes along with text that is pasted, becomes a space.
pub(crate) fn decode_text(path: &Path, bytes: &[u8]) -> Result<String, InputError> {
    const ADVICE: &str = "save it as plain text in UTF-8";
    let name = path.display();
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        bail!("{name} is not a text file, or is UTF-16 without a byte order mark; {ADVICE}");
    }
    if is_malformed {
        let line = 1 + text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count();
        bail!("line {line} of {name} is not valid {}; {ADVICE}", encoding.name());
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " "))
}

/// The first bytes of a file, or none if it cannot be read.
pub(crate) fn read_start(path: &Path, length: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(length).read_to_end(&mut bytes)).ok();
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(bytes: &[u8]) -> Result<String, InputError> {
        decode_text(Path::new("f"), bytes)
    }

    fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(to_bytes).collect()
    }

    #[test]
    fn a_byte_order_mark_decides_the_encoding() {
        let saved = "\u{feff}n = \"8×8\"\r\nk =\u{a0}1\r";
        for bytes in [saved.into(), utf16(saved, u16::to_le_bytes), utf16(saved, u16::to_be_bytes)] {
            assert_eq!(decode(&bytes).as_deref(), Ok("n = \"8×8\"\nk = 1\n"));
        }
    }

    #[test]
    fn any_other_encoding_is_refused_with_its_cause() {
        for (bytes, cause) in [
            (&b"k = 1\r\nn = \"8\xd78\""[..], "line 2 of f is not valid UTF-8"),
            (&utf16("k = 1", u16::to_le_bytes), "UTF-16 without a byte order mark"),
            (b"PK\x03\x04\0\0", "not a text file"),
        ] {
            assert!(decode(bytes).unwrap_err().0.contains(cause), "{cause}");
        }
    }
}
