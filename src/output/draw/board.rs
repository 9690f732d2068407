//! Drawings of a board with a piece's path on it.

use super::font::HALF_HEIGHT;
use super::scene::{Anchor, Colour, DOTTED, INK, Marker, Outline, PAPER, Point, Rect, Scene, Shape, Text, viridis};
use super::sheet::{FigureSheet, Legend, LegendSymbol, MARGIN};
use crate::board::{Board, Piece, Square};
use crate::text::grouped;

const WIDTH: f64 = 360.0;
const MAX_BOARD_SIDE: f64 = WIDTH - 24.0;
const MAX_CELL: f64 = 42.0;
/// The board is chequered if a square is at least this large.
const MIN_CHEQUERED_CELL: f64 = 3.75;
/// The moves are numbered if a square is at least this large.
const MIN_NUMBERED_CELL: f64 = 16.5;
/// The margin round the board, in which a move over a joined edge is seen to leave.
const BOARD_MARGIN: f64 = 5.0;
/// The path changes colour this many times.
const SHADES: usize = 32;
/// If at most this many squares are stranded, tiny ones are enlarged so that they can be seen.
const MAX_ENLARGED_SQUARES: usize = 200;
const STRANDED: Colour = Colour(0xf4b183);
const STUCK: Colour = Colour(0xc43c00);

/// A piece's path over a board, and whether the path was meant to close or to end on some square.
pub(crate) struct BoardPath<'a> {
    pub board: &'a Board,
    pub piece: &'a Piece,
    /// The squares in the order visited. It is empty if the solver gave no path.
    pub path: &'a [Square],
    pub closed: bool,
    pub end: Option<Square>,
}

/// Draws a path on its board. If it is not a tour, the drawing shows where it stuck and the squares that it missed.
pub(crate) fn draw_board(title: &str, walk: &BoardPath) -> Scene {
    let BoardPath { board, path, .. } = *walk;
    let (rows, cols) = (f64::from(board.rows()), f64::from(board.cols()));
    let cell = (MAX_BOARD_SIDE / rows.max(cols)).min(MAX_CELL);
    let stranded = walk.stranded();
    let ends = path.first().copied().zip(path.last().copied());
    let closing = ends.filter(|&(first, last)| walk.closed && stranded.is_empty() && walk.step(last, first).is_some());
    let missed_end = walk.end.filter(|end| path.last() != Some(end));
    let is_stuck = !stranded.is_empty() || (walk.closed && closing.is_none()) || missed_end.is_some();

    // Inside the board's window one unit is a square, and whole coordinates are the squares' centres.
    let (mut scene, top) = FigureSheet { title: title.into(), ..FigureSheet::default() }.scene_with_title(WIDTH);
    let (width, height) = (cols * cell + 2.0 * BOARD_MARGIN, rows * cell + 2.0 * BOARD_MARGIN);
    let frame = Rect { left: (WIDTH - width) / 2.0, top, width, height };
    let corner = -0.5 - BOARD_MARGIN / cell;
    let line = (cell / 5.0).min(1.6) / cell;
    let mut shapes = board_shapes(board, &stranded, cell);
    shapes.extend(walk.shaded_parts().map(|(outline, colour)| outline.stroked(colour, line)));
    shapes.extend(closing.map(|(first, last)| walk.outline(&[last, first]).stroked(INK, line).dashed(DOTTED)));
    scene.window(frame, Rect { left: corner, top: corner, width: width / cell, height: height / cell }, shapes);

    let on_page = |at: Square| (frame.left + (centre(at).0 - corner) * cell, top + (centre(at).1 - corner) * cell);
    if cell >= MIN_NUMBERED_CELL {
        write_move_numbers(&mut scene, &Vec::from_iter(path.iter().copied().map(on_page)), cell);
    }
    let mut rings = Vec::new();
    if let Some((first, last)) = ends {
        rings.push((first, shade(0.0), "start"));
        rings.push(if is_stuck { (last, STUCK, "stuck at") } else { (last, shade(1.0), "end") });
    }
    rings.extend(missed_end.map(|end| (end, shade(1.0), "should end at")));
    let mut legend = Legend::default();
    for (at, colour, content) in rings {
        scene.draw(Outline::of_circle(on_page(at), (0.36 * cell).max(2.6)).stroked(colour, 1.6));
        legend.add(LegendSymbol::Ring(colour), &format!("{content} {at}"));
    }
    if !stranded.is_empty() {
        legend.add(LegendSymbol::Swatch(STRANDED, None), &format!("stranded: {}", grouped(stranded.len())));
    }
    legend.draw(&mut scene, frame.bottom() + MARGIN);
    scene.height = frame.bottom() + legend.height(WIDTH) + 2.0 * MARGIN;
    scene
}

fn shade(progress: f64) -> Colour {
    viridis(0.75 * progress)
}

fn centre(at: Square) -> Point {
    (at.col.into(), at.row.into())
}

/// The board's edge, its squares and the stranded squares, from back to front.
fn board_shapes(board: &Board, stranded: &[Square], cell: f64) -> Vec<Shape> {
    let block = |at: Square, width: usize| Rect { width: width as f64, ..Rect::around(centre(at), 0.5) };
    let runs = (0..board.rows()).flat_map(|row| board.runs(row).iter().map(move |run| (row, run)));
    let whole = Outline::of_rects(runs.map(|(row, run)| block(Square::new(row, run.start), run.len())));
    // The fill covers the stroke everywhere but at the board's edge and around its holes.
    let mut shapes = vec![whole.clone().stroked(Colour(0x777777), 1.2 / cell), whole.filled(Colour(0xf1f1f1))];
    if cell >= MIN_CHEQUERED_CELL {
        let dark = board.squares().filter(|at| (at.row + at.col) % 2 == 1);
        shapes.push(Outline::of_rects(dark.map(|at| block(at, 1))).filled(Colour(0xdadada)));
    }
    let half_side = if stranded.len() <= MAX_ENLARGED_SQUARES { (1.1 / cell).max(0.5) } else { 0.5 };
    shapes.push(Outline::of_rects(stranded.iter().map(|&at| Rect::around(centre(at), half_side))).filled(STRANDED));
    shapes
}

fn write_move_numbers(scene: &mut Scene, centres: &[Point], cell: f64) {
    let (radius, size) = if centres.len() > 100 { (0.34 * cell, 0.33 * cell) } else { (0.26 * cell, 0.29 * cell) };
    scene.draw(Marker::Circle.at(centres.iter().copied(), radius, PAPER));
    for (number, &(x, y)) in centres.iter().enumerate() {
        scene.write(Text::new(&number.to_string(), (x, y + HALF_HEIGHT * size), size, Anchor::Middle));
    }
}

impl BoardPath<'_> {
    fn stranded(&self) -> Vec<Square> {
        let mut visited = self.path.to_vec();
        visited.sort_unstable();
        let unvisited = self.board.squares().filter(|square| visited.binary_search(square).is_err());
        if self.path.is_empty() { Vec::new() } else { unvisited.collect() }
    }

    /// The path in parts, from dark to light.
    fn shaded_parts(&self) -> impl Iterator<Item = (Outline, Colour)> {
        let moves = self.path.len().saturating_sub(1);
        let length = moves.div_ceil(SHADES).max(1);
        (0..moves).step_by(length).map(move |first| {
            (self.outline(&self.path[first..=moves.min(first + length)]), shade(first as f64 / moves as f64))
        })
    }

    /// The piece's move from one square to another, in rows and columns. A move that crosses no joined edge is preferred.
    fn step(&self, from: Square, to: Square) -> Option<(i32, i32)> {
        let steps = self.piece.steps().iter().copied().filter(|&step| self.board.landing(from, step) == Some(to));
        steps.min_by_key(|&step| step != offset(from, to))
    }

    /// A line through some squares. A move over a joined edge leaves on one side and comes back on the other.
    fn outline(&self, squares: &[Square]) -> Outline {
        let beyond = |from: Square, (down, right): (i32, i32)| {
            (f64::from(from.col) + f64::from(right), f64::from(from.row) + f64::from(down))
        };
        let mut outline = Outline::of_line([centre(squares[0])]);
        for &[from, to] in squares.array_windows() {
            let step = self.step(from, to).unwrap_or(offset(from, to));
            outline.line_to(beyond(from, step));
            if step != offset(from, to) {
                outline.line([beyond(to, self.step(to, from).unwrap_or_default()), centre(to)]);
            }
        }
        outline
    }
}

fn offset(from: Square, to: Square) -> (i32, i32) {
    (to.row as i32 - from.row as i32, to.col as i32 - from.col as i32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::draw::ImageFormat;

    fn drawn(shape: &str, side: u32, piece: &str, squares: &[(u32, u32)], closed: bool, end: Option<Square>) -> String {
        let (board, piece) = (&Board::new(shape, side, side, 0).unwrap(), &piece.parse().unwrap());
        let path = &Vec::from_iter(squares.iter().map(|&(row, col)| Square::new(row, col)));
        let scene = draw_board("", &BoardPath { board, piece, path, closed, end });
        String::from_utf8(ImageFormat::Svg.encode(&scene).unwrap()).unwrap()
    }

    #[test]
    fn a_path_that_stuck_shows_where_and_what_it_missed() {
        let ring = [(0, 0), (1, 2), (2, 0), (0, 1), (2, 2), (1, 0), (0, 2), (2, 1)];
        let [stuck, tour] = ["rect", "frame:1"].map(|shape| drawn(shape, 3, "knight", &ring, true, None));
        assert!(["stuck at (2, 1)", "stranded: 1", "\"M0.5 0.5h1v1h-1z\""].iter().all(|part| stuck.contains(part)));
        assert!(tour.contains("end (2, 1)") && tour.contains("\"M1 2l-1 -2\"") && !tour.contains("stranded"));
        let astray = drawn("frame:1", 3, "knight", &ring, false, Some(Square::new(1, 2)));
        assert!(astray.contains("stuck at (2, 1)") && astray.contains("should end at (1, 2)"));
    }

    #[test]
    fn a_wrapped_move_of_any_piece_leaves_and_comes_back() {
        for (shape, piece, to, outline) in [
            ("cylinder", "knight", (1, 1), "M6 0l2 1M-1 0l2 1"),
            ("mobius", "knight", (5, 1), "M6 0l2 1M-1 6l2 -1"),
            ("torus", "zebra", (5, 2), "M6 0l3 -2M-1 7l3 -2"),
            ("cylinder", "wazir", (0, 0), "M6 0h1M-1 0h1"),
        ] {
            assert!(drawn(shape, 7, piece, &[(0, 6), to], false, None).contains(outline), "{piece} on {shape}");
        }
    }
}
