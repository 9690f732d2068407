//! Seeded draws and ids, which no release may change. The draws come from a second implementation of `src/board/rng.rs`.

use crate::common::Sandbox;

#[test]
fn holes() {
    let board = |shape| Sandbox::new().ok(&format!("board 4x7 --shape {shape}:25% --board-seed 5")).stdout;
    assert_eq!(board("holes"), "...#.##\n.......\n.#..#..\n.#...#.\n");
    assert_eq!(board("balanced-holes"), ".....#.\n.....#.\n#.....#\n..#...#\n");
}

#[test]
fn random_starts() {
    for (seed, start) in [(0, [7, 6]), (1, [1, 7]), ((1u64 << 53) - 1, [5, 5])] {
        let row = Sandbox::new().ok(&format!("probability 9x11 -k 1 --start random --board-seed {seed} --format json"));
        assert_eq!(["start_row", "start_col"].map(|column| row.json()[column].clone()), start);
    }
}

#[test]
fn random_solvers() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.ok("tour 5 --solver warnsdorff:random --seed 3 --format csv").stdout,
        "0,9,20,15,6\n19,14,7,10,21\n8,1,22,5,16\n13,18,3,24,11\n2,23,12,17,4\n"
    );
    let sampled = sandbox.ok("probability 30 -k 25 --start center --solver monte-carlo:1000 --seed 3 --format json");
    assert_eq!(sampled.json()["probability"], 0.822);
}
