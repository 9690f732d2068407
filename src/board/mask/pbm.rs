//! Reads masks that are PBM images, plain (P1) or raw (P4). A black pixel is a 1.

use super::{Line, check_cell_count};
use crate::board::Sides;
use crate::text::{InputError, bail};

/// The image's rows as 1 and 0, or `None` if the file is not such an image.
pub(super) fn rows(bytes: &[u8]) -> Result<Option<Vec<Line>>, InputError> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let [b'P', kind @ b'1'..=b'6', rest @ ..] = bytes else { return Ok(None) };
    let Some((cols, rest)) = number(rest).filter(|_| !rest[0].is_ascii_digit()) else { return Ok(None) };
    let Some((rows, rest)) = number(rest) else { return Ok(None) };
    let sides = Sides::new(rows, cols)?;
    check_cell_count(sides)?;
    let cols = sides.cols as usize;
    let pixels = match kind {
        b'1' => plain_pixels(rest)?,
        b'4' => raw_pixels(rest, sides)?,
        _ => bail!("this image has greys or colours; save it as PBM, in black and white"),
    };
    if pixels.len() as u64 != sides.area() {
        bail!("this PBM image is {cols} wide and {rows} high, but has {} pixels", pixels.len());
    }
    let line = |(row, number): (&[u8], usize)| Line { number, text: String::from_utf8_lossy(row).into() };
    Ok(Some(pixels.chunks(cols).zip(1..).map(line).collect()))
}

/// Skips blanks and comments, and returns the rest.
fn skip_padding(mut bytes: &[u8]) -> &[u8] {
    loop {
        bytes = bytes.trim_ascii_start();
        if !bytes.starts_with(b"#") {
            return bytes;
        }
        bytes = skip_comment(bytes);
    }
}

/// Skips to the end of the line, and returns the rest.
fn skip_comment(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.iter().take_while(|byte| !b"\r\n".contains(byte)).count()..]
}

/// Reads a number of the header, and returns it with the rest.
fn number(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let bytes = skip_padding(bytes);
    let (digits, rest) = bytes.split_at(bytes.iter().take_while(|byte| byte.is_ascii_digit()).count());
    Some((str::from_utf8(digits).ok()?.parse().ok()?, rest))
}

fn plain_pixels(mut bytes: &[u8]) -> Result<Vec<u8>, InputError> {
    let mut pixels = Vec::new();
    while let [pixel, rest @ ..] = skip_padding(bytes) {
        if !b"01".contains(pixel) {
            bail!("a PBM image has only 0 and 1, not {:?}", char::from(*pixel));
        }
        pixels.push(*pixel);
        bytes = rest;
    }
    Ok(pixels)
}

/// Reads the pixels of a raw image. One blank ends the header, perhaps after a comment. Then each row fills whole
/// bytes, from the highest bit down.
fn raw_pixels(bytes: &[u8], sides: Sides) -> Result<Vec<u8>, InputError> {
    let (cols, row_bytes) = (sides.cols as usize, sides.cols.div_ceil(8) as usize);
    let size = sides.rows as usize * row_bytes;
    let bytes = if bytes.starts_with(b"#") { skip_comment(bytes) } else { bytes };
    let raster = bytes.get(1..).unwrap_or_default();
    // Any byte may hold pixels, so with spare bytes it is unclear where the image begins. Only a final line break is
    // allowed, and only if the first byte cannot be padding.
    let has_last_line_break = raster.get(size..) == Some(b"\n") && !raster[0].is_ascii_whitespace();
    if raster.len() != size && !has_last_line_break {
        bail!(
            "this PBM image is {cols} wide and {} high, which takes {size} bytes, but {} follow its header; \
             save it again, with one image and no comment after its size",
            sides.rows,
            raster.len()
        );
    }
    let rows = raster[..size].chunks(row_bytes);
    Ok(rows.flat_map(|row| (0..cols).map(|col| b'0' + (row[col / 8] >> (7 - col % 8) & 1))).collect())
}
