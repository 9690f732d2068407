//! Squirrel and Cull's rule, which changes the move order as the walk passes certain squares.

use crate::board::{MoveOrder, Square};
use crate::solver::Task;

/// A part of a walk with one move order. The next phase begins when the piece reaches `until`, if the board has that
/// square.
#[derive(Clone, Copy)]
pub(super) struct Phase {
    pub order: MoveOrder,
    pub until: Option<Square>,
}

/// Whether Squirrel and Cull's orders are defined for the task: a square board, from the top left corner.
pub(super) fn applies(task: &Task) -> bool {
    task.board.is_rectangle() && task.board.rows() == task.board.cols() && task.start == Square::new(0, 0)
}

/// Squirrel and Cull's move orders for a square board of this side (1996, figure 3; also Ganzfried 2004, table 1). The
/// last phase never ends.
pub(super) fn phases(side: u32) -> Vec<Phase> {
    const END: (i64, i64) = (0, 0);
    let m = i64::from(side);
    // Rows and columns count from 1, as in the published table.
    let (opening, rest): (&[_], &[_]) = (
        match side % 8 {
            2 | 6 => &[(b"34261578", (6, 1)), (b"87642135", (3, 1))],
            3 | 7 => &[(b"34625718", (m - 1, m - 2)), (b"42681357", (m - 6, m)), (b"86512347", (2, 5))],
            _ => &[(b"34261578", (m - 1, m - 2)), (b"87642135", (2, 2))],
        },
        match side % 8 {
            0 => &[(b"51867342", (m - 8, 1)), (b"51342678", (7, m - 3)), (b"21435678", END)],
            1 => &[(b"51324678", (m - 6, (m + 9) / 2)), (b"32481765", END)],
            2 => &[
                (b"54132678", (m - 15, 4)),
                (b"52431678", (10, m - 2)),
                (b"85647123", (5, (m - 6) / 2)),
                (b"15746823", END),
            ],
            3 => &[(b"51867342", (m - 10, 3)), (b"61825437", ((m + 1) / 2, m - 2)), (b"71642538", END)],
            4 => &[
                (b"51867342", (m - 8, 1)),
                (b"51342678", (10, m - 5)),
                (b"86753421", (13, (m + 2) / 2)),
                (b"78563421", END),
            ],
            5 => &[(b"51324678", (m - 2, (m - m % 16) / 2)), (b"15234678", END)],
            6 => &[
                (b"54132678", (m - 10, 1)),
                (b"52431678", (10, m - 2)),
                (b"85647123", (3, (m + 8) / 2)),
                (b"12453678", END),
            ],
            _ => &[(b"51867342", (m - 6, 3)), (b"61825437", ((m + 1) / 2, m - 2)), (b"61357284", END)],
        },
    );
    let from_zero = |number: i64| (1..=m).contains(&number).then(|| number as u32 - 1);
    let phase = |&(digits, (row, col)): &(&[u8; 8], _)| Phase {
        order: MoveOrder::from_digits(digits).expect("the table holds permutations"),
        until: from_zero(row).zip(from_zero(col)).map(|(row, col)| Square { row, col }),
    };
    opening.iter().chain(rest).map(phase).collect()
}
