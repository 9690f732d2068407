//! A board with a knight's path on it.

use maud::{Markup, html};

use super::legend::{Legend, swatch};
use super::style::ramp;
use super::{INK, Marker, TITLE_HEIGHT, WIDTH, document, px};
use crate::board::{Board, Move, Square};
use crate::spell::grouped;

/// A path takes about 5 bytes a square, and viewers give up on files far past this.
pub(crate) const MAX_DRAWN_SQUARES: u64 = 4_000_000;
const SIDE: f64 = WIDTH - 32.0;
const MAX_CELL: f64 = 56.0;
/// The least sizes of a square, in pixels, at which it is chequered and numbered.
const CHEQUERED: f64 = 5.0;
const NUMBERED: f64 = 22.0;
/// The path changes colour this many times.
const SHADES: usize = 32;
/// Up to this many stranded squares are drawn larger than life.
const FEW: usize = 200;
const STRANDED: &str = "#f4b183";
const STUCK: &str = "#c43c00";

/// Draws the path, which may be empty. One that is no tour shows where it stuck and the squares it stranded.
pub(crate) fn draw_board(title: &str, board: &Board, path: &[Square], closed: bool) -> Markup {
    let (rows, cols) = (f64::from(board.rows()), f64::from(board.cols()));
    let cell = (SIDE / rows.max(cols)).min(MAX_CELL);
    let stranded = if path.is_empty() { Vec::new() } else { unvisited(board, path) };
    let ends = path.first().copied().zip(path.last().copied());
    let closing = ends.filter(|&(first, last)| closed && stranded.is_empty() && step(board, last, first).is_some());
    let stuck = !stranded.is_empty() || (closed && closing.is_none());
    let (line, ring) = ((cell / 5.0).min(2.2) / cell, (3.5 / cell).max(0.36));
    let circle = |at: Square, colour: &str| {
        html! { circle cx=(at.col) cy=(at.row) r=(ring) fill="none" stroke=(colour) stroke-width=(2.2 / cell) {} }
    };

    let mut legend = Legend::default();
    let sample = |colour: &str| html! { circle cx="3" r="5" fill="none" stroke=(colour) stroke-width="2.2" {} };
    if let Some((first, last)) = ends {
        legend.add(sample(&shade(0.0)), &format!("start {first}"));
        let (colour, word) = if stuck { (STUCK.into(), "stuck at") } else { (shade(1.0), "end") };
        legend.add(sample(&colour), &format!("{word} {last}"));
    }
    if !stranded.is_empty() {
        legend.add(swatch(STRANDED), &format!("stranded: {}", grouped(stranded.len() as u64)));
    }
    let (legend, height) = legend.draw(TITLE_HEIGHT + rows * cell + 12.0);

    // One unit is a square, and whole coordinates are the squares' centres. The margin shows wrapped moves leaving.
    let margin = 7.0 / cell;
    let (across, down) = (cols + 2.0 * margin, rows + 2.0 * margin);
    let content = html! {
        svg x=(px((WIDTH - across * cell) / 2.0)) y=(TITLE_HEIGHT - 7.0) width=(px(across * cell)) height=(px(down * cell))
            viewBox={ (-0.5 - margin) " " (-0.5 - margin) " " (across) " " (down) } {
            (squares(board, &stranded, cell))
            g fill="none" stroke-width=(line) stroke-linejoin="round" stroke-linecap="round" {
                (moves(board, path))
                @if let Some((first, last)) = closing {
                    path d=(outline(board, &[last, first])) stroke=(INK) stroke-dasharray={ (line) " " (2.5 * line) } {}
                }
            }
            @if cell >= NUMBERED { (numbers(path)) }
            @if let Some((first, last)) = ends {
                (circle(first, &shade(0.0)))
                (circle(last, &if stuck { STUCK.into() } else { shade(1.0) }))
            }
        }
        (legend)
    };
    document(title, height, content)
}

fn shade(progress: f64) -> String {
    ramp(0.75 * progress)
}

fn unvisited(board: &Board, path: &[Square]) -> Vec<Square> {
    let mut visited = path.to_vec();
    visited.sort_unstable();
    board.squares().filter(|square| visited.binary_search(square).is_err()).collect()
}

fn squares(board: &Board, stranded: &[Square], cell: f64) -> Markup {
    let block = |at: Square, width: usize| format!("M{} {}h{width}v1h-{width}z", at.col, at.row);
    let runs = (0..board.rows())
        .flat_map(|row| board.runs(row).iter().map(move |run| (Square::new(row, run.start), run.len())));
    let whole: String = runs.map(|(at, width)| block(at, width)).collect();
    html! {
        g transform="translate(-0.5 -0.5)" {
            // The fill covers the stroke everywhere but at the board's edge and around its holes.
            path fill="none" stroke="#777" stroke-width=(1.6 / cell) d=(whole) {}
            path fill="#f1f1f1" d=(whole) {}
            @if cell >= CHEQUERED {
                path fill="#dadada" d={ @for at in board.squares().filter(|at| (at.row + at.col) % 2 == 1) { (block(at, 1)) } } {}
            }
            @if !stranded.is_empty() {
                // The outline keeps a few squares visible on a vast board.
                @let outline = if stranded.len() <= FEW { (3.0 / cell - 1.0).max(0.0) } else { 0.0 };
                path fill=(STRANDED) stroke=(STRANDED) stroke-width=(outline) d={ @for &at in stranded { (block(at, 1)) } } {}
            }
        }
    }
}

/// The path in stretches, from dark to light.
fn moves(board: &Board, path: &[Square]) -> Markup {
    let count = path.len().saturating_sub(1);
    let stretch = count.div_ceil(SHADES).max(1);
    html! {
        @for first in (0..count).step_by(stretch) {
            path stroke=(shade(first as f64 / count as f64)) d=(outline(board, &path[first..=count.min(first + stretch)])) {}
        }
    }
}

/// A move from one square to another, as a step in rows and columns. Of several, one that crosses no edge is best.
fn step(board: &Board, from: Square, to: Square) -> Option<(i32, i32)> {
    let steps = Move::ALL.into_iter().filter(|&step| board.step(from, step) == Some(to)).map(Move::delta);
    steps.min_by_key(|&step| step != offset(from, to))
}

fn offset(from: Square, to: Square) -> (i32, i32) {
    (to.row as i32 - from.row as i32, to.col as i32 - from.col as i32)
}

/// Path data through some squares. A move over a joined edge leaves on one side and comes back on the other.
fn outline(board: &Board, squares: &[Square]) -> String {
    let mut outline = format!("M{} {}", squares[0].col, squares[0].row);
    for &[from, to] in squares.array_windows() {
        let direct = offset(from, to);
        let (down, right) = step(board, from, to).unwrap_or(direct);
        outline += &format!("l{right} {down}");
        let wraps = (down, right) != direct;
        if wraps && let Some((down, right)) = step(board, to, from) {
            outline += &format!("M{} {}L{} {}", to.col as i32 + right, to.row as i32 + down, to.col, to.row);
        }
    }
    outline
}

fn numbers(path: &[Square]) -> Markup {
    // Browsers set very small type badly, so the numbers have a finer unit.
    const UNIT: f64 = 40.0;
    let centre = |at: &Square| (f64::from(at.col) * UNIT, f64::from(at.row) * UNIT);
    let (radius, font_size) = if path.len() > 100 { (13.5, 14) } else { (10.5, 12) };
    html! {
        g transform={ "scale(" (1.0 / UNIT) ")" } text-anchor="middle" font-size=(font_size) {
            (Marker::Circle.at(path.iter().map(centre), radius, "#fff"))
            @for (number, (x, y)) in path.iter().map(centre).enumerate() { text x=(x) y=(y + 4.5) { (number) } }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(squares: &[(u32, u32)]) -> Vec<Square> {
        squares.iter().map(|&(row, col)| Square::new(row, col)).collect()
    }

    #[test]
    fn a_path_that_stuck_shows_where_and_what_it_stranded() {
        let ring = path(&[(0, 0), (1, 2), (2, 0), (0, 1), (2, 2), (1, 0), (0, 2), (2, 1)]);
        let drawn = |shape| draw_board("", &Board::new(shape, 3, 3, 0).unwrap(), &ring, true).into_string();
        let (stuck, tour) = (drawn("rect"), drawn("frame:1"));
        assert!(
            stuck.contains("stuck at (2, 1)") && stuck.contains("stranded: 1") && stuck.contains("d=\"M1 1h1v1h-1z\"")
        );
        assert!(tour.contains("end (2, 1)") && tour.contains("d=\"M1 2l-1 -2\"") && !tour.contains("stranded"));
    }

    #[test]
    fn a_wrapped_move_leaves_and_comes_back() {
        let drawn = |shape, to| outline(&Board::new(shape, 6, 6, 0).unwrap(), &path(&[(0, 5), to]));
        assert_eq!(drawn("cylinder", (1, 1)), "M5 0l2 1M-1 0L1 1");
        assert_eq!(drawn("mobius", (4, 1)), "M5 0l2 1M-1 5L1 4");
    }
}
