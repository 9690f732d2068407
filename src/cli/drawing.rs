//! Pictures as files, and the `--svg` flag of `tour`, `show` and `verify`.

use std::io::Write;
use std::path::PathBuf;

use super::console;
use crate::board::Board;
use crate::output::{DEFAULT_DPI, ImageFormat, Inputs, Output, Scene, draw_case};
use crate::record::{ResultRow, Status};
use crate::solver::{Answer, Path};
use crate::text::{InputError, bail, grouped};

/// The largest board to draw. A path takes about 5 bytes a square, and viewers give up on much larger files.
const MAX_SQUARES: u64 = 4_000_000;
/// The largest board to draw as a PNG. On a larger one, a square is less than two pixels across.
const MAX_PNG_SQUARES: u64 = 500_000;

#[derive(clap::Args)]
pub(super) struct SvgArg {
    /// Also draw the path in this .svg, .pdf or .png file; if it is not a tour, show where it stuck and what it missed
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// The picture's title, or '' for none [default: the solver and the board]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, requires = "svg")]
    title: Option<String>,
}

/// The path of a tour that passed the check, or of a solver that gave up.
pub(super) fn drawable_path(status: Status, answer: Option<&Answer>) -> Option<&Path> {
    match (status, answer?) {
        (Status::Solved, Answer::Tour(path)) | (Status::GaveUp, Answer::GaveUp(Some(path), _)) => Some(path),
        _ => None,
    }
}

impl SvgArg {
    pub fn is_given(&self) -> bool {
        self.svg.is_some()
    }

    /// Refuses a drawing that is too large, has an unknown format or would replace one of the command's `inputs`, before
    /// any time is spent solving.
    pub fn admit(&self, board: &Board, inputs: &Inputs) -> Result<(), InputError> {
        let Some(file) = &self.svg else { return Ok(()) };
        Output::named(file, inputs)?;
        let (limit, what, fix) = match Self::format(file)? {
            ImageFormat::Png { .. } => (MAX_PNG_SQUARES, "a PNG", "draw it as .svg or .pdf"),
            _ => (MAX_SQUARES, "--svg", "use --format json"),
        };
        if board.square_count() > limit {
            bail!("the board is past the limit of {} squares for {what}; {fix}", grouped(limit));
        }
        Ok(())
    }

    /// The format that the file's extension names. A name without one, such as `/dev/stdout`, gets SVG.
    fn format(file: &std::path::Path) -> Result<ImageFormat, InputError> {
        file.extension().map_or(Ok(ImageFormat::Svg), |_| ImageFormat::of_file(file, DEFAULT_DPI))
    }

    pub fn draw(&self, row: &ResultRow, board: &Board, path: Option<&Path>) -> anyhow::Result<()> {
        let Some(file) = &self.svg else { return Ok(()) };
        let scene = draw_case(row, board, path, self.title.as_deref())?;
        let image = encode_image(&scene, Self::format(file)?)?;
        // `admit` has compared the file with the command's inputs.
        Output::named(file, &Inputs::default())?.write(|file| file.write_all(&image))
    }
}

/// Encodes a scene, with a warning if the format cannot show some of its letters.
pub(super) fn encode_image(scene: &Scene, format: ImageFormat) -> anyhow::Result<Vec<u8>> {
    let missing = format.missing_letters(scene);
    if !missing.is_empty() {
        console::warning(format!("the built-in font lacks `{missing}`, shown as empty boxes; an SVG keeps such text"));
    }
    format.encode(scene)
}
