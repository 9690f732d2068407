#!/usr/bin/env python3
# /// script
# requires-python = ">=3.10"
# dependencies = ["numpy"]
# ///
"""Times the solvers beside baseline.c and numpy_dp.py on the same work, and prints a Markdown table.

usage: speed.py KNIGHTSWEEP [WORD]

WORD keeps the rows whose label has it. Each side's time is its fastest run in thread CPU time.
"""

import csv
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
Row = dict[str, str]
# What compiles baseline.c for each piece.
PIECE_FLAGS = {
    "knight": [],
    "camel": ["-DA=1", "-DB=3"],
    "giraffe": ["-DA=1", "-DB=4"],
    "zebra": ["-DA=2", "-DB=3"],
    "antelope": ["-DA=3", "-DB=4"],
    "king": ["-DKING"],
}


@dataclass
class Work:
    label: str
    block: str
    baseline: str
    # The block's work as a multiple of the baseline's, where the baseline cannot do the same.
    scale: int | None = None
    numpy: bool = False
    piece: str = "knight"

    def by(self, piece: str) -> "Work":
        """The same work for another piece, against C that is compiled for it."""
        label, block = f"{self.label}, {piece}", f'{self.block}\npieces = "{piece}"'
        return replace(self, label=label, block=block, numpy=False, piece=piece)


def probability(solver: str, rows: int, cols: int, row: int, col: int, k: int, numpy: bool = True) -> Work:
    block = f'[[probability]]\nboards = "{rows}x{cols}"\nstarts = "{row},{col}"\nk = {k}\nsolvers = "{solver}"'
    label = f"`{solver}` {rows}x{cols} from ({row}, {col}), k = {k:,}"
    return Work(label, block, f"dp-padded {rows} {cols} {row} {col} {k}", numpy=numpy)


def shaped(shape: str) -> Work:
    block = f'[[probability]]\nn = 500\nshapes = "{shape}"\nstarts = "center"\nk = 1000'
    return Work(f"`dp` 500x500 `{shape}` from the centre, k = 1,000", block, "dp-padded 500 500 250 250 1000", 1)


def search(problem: str, solver: str, method: str, rows: int, cols: int, row: int = 0, col: int = 0) -> Work:
    block = f'[[{problem}]]\nboards = "{rows}x{cols}"\nstarts = "{row},{col}"\nsolvers = "{solver}"'
    label = f"`{solver}` {problem} {rows}x{cols} from ({row}, {col})"
    return Work(label, block, f"{method} {rows} {cols} {row} {col}")


def strategy(label: str, keys: list[str], method: str) -> Work:
    block = f'[strategy.own]\nkeys = {keys}\n[[tour]]\nn = 1000\nsolvers = "strategy:own"'
    return Work(f"{label} as a strategy 1000x1000", block, f"{method} 1000 1000 0 0")


FAR_FROM_CENTER = "-((row - (rows-1)/2)**2 + (col - (cols-1)/2)**2)"
WORK = [
    probability("dp", 8, 8, 0, 0, 100),
    probability("dp", 25, 25, 0, 0, 1000),
    probability("dp", 100, 100, 0, 0, 2000),
    probability("dp", 500, 500, 0, 0, 1000),
    probability("dp", 1000, 1500, 20, 30, 800),
    shaped("holes:0.01"),
    shaped("diamond"),
    shaped("mobius"),
    probability("spectral", 100, 100, 0, 0, 100_000, numpy=False),
    search("tour", "backtracking", "backtrack", 8, 8),
    search("tour", "backtracking", "backtrack", 5, 5, 0, 1),
    search("tour", "warnsdorff", "warnsdorff", 1000, 1000),
    search("tour", "warnsdorff:center", "center", 1000, 1000),
    Work(
        "`center` as a formula 1000x1000",
        f'[rule.far]\nkey = "{FAR_FROM_CENTER}"\n[[tour]]\nn = 1000\nsolvers = "warnsdorff:far"',
        "center 1000 1000 0 0",
    ),
    strategy("`center`", ["degree", FAR_FROM_CENTER], "center"),
    strategy("A look ahead", ["dead_ends(2)", "degree", FAR_FROM_CENTER], "lookahead"),
    Work(
        "`construct` closed tour 4000x4000",
        '[[tour]]\nn = 4000\nclosed = true\nsolvers = "construct"',
        "center 1000 1000 0 0",
        16,
    ),
    search("count", "pruned", "count", 5, 6),
    *(
        work.by(piece)
        for piece in PIECE_FLAGS
        if piece != "knight"
        for work in [
            probability("dp", 8, 8, 0, 0, 100),
            probability("dp", 25, 25, 0, 0, 1000),
            probability("dp", 500, 500, 0, 0, 1000),
            shaped("holes:0.01"),
            search("tour", "warnsdorff", "warnsdorff", 1000, 1000),
            search("tour", "warnsdorff:center", "center", 1000, 1000),
        ]
    ),
]


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def fields(command: list[str]) -> Row:
    """The NAME=VALUE pairs that a baseline prints."""
    return dict(field.split("=") for field in subprocess.check_output(command, text=True).split())


def agrees(result: Row, base: Row) -> bool:
    if result["problem"] == "probability":
        return math.isclose(float(result["probability"]), float(base["answer"]), rel_tol=1e-7)
    if result["problem"] == "count":
        return result["tours"] == base["answer"]
    return result["nodes"] == base["work"] and (result["status"] == "solved") == (base["answer"] == "1")


def compiled(name: str, scratch: Path, piece: str = "knight") -> Path:
    program, flags = scratch / f"{name}-{piece}", ["-O3", "-march=native", *PIECE_FLAGS[piece]]
    if not program.exists():
        subprocess.run(["cc", *flags, "-o", program, HERE / f"{name}.c", "-lm"], check=True)
    return program


def solve(binary: str, block: str, scratch: Path) -> tuple[Row, float]:
    """The row of a block's one case, and its fastest sample in nanoseconds."""
    config, out = scratch / "sweep.toml", scratch / "out"
    config.write_text(f'repeats = 5\ntime_limit = "60s"\n{block}\n')
    subprocess.run([binary, "run", config, "--out", out, "--jobs", "1", "--quiet", "--fresh"], check=True)
    return read_rows(out / "results.csv")[0], min(float(sample["cpu_ns"]) for sample in read_rows(out / "timings.csv"))


def share_of_peak(binary: str, piece: str, scratch: Path) -> str:
    """Holes rule out folding, and so many moves reach every square: each step is 5 additions on half the cells."""
    side, k = 160, 20_000
    block = f'[[probability]]\nn = {side}\nshapes = "holes:0.01"\nk = {k}\npieces = "{piece}"'
    _, took = solve(binary, block, scratch)
    rate, peak = 5 * side**2 / 2 * k / took, float(fields([str(compiled("peak", scratch))])["additions_per_ns"])
    return (
        f"{piece}: `dp` makes {rate:.1f} additions a nanosecond, {rate / peak:.0%} of this core's peak of {peak:.1f}."
    )


def measure(binary: str, work: Work, scratch: Path) -> str:
    baseline = compiled("baseline", scratch, work.piece)
    result, took = solve(binary, work.block, scratch)

    def ratio(base: Row) -> str:
        if not (result["status"] == "solved" if work.scale else agrees(result, base)):
            sys.exit(f"{work.label}: the answers differ:\n{result}\n{base}")
        return f"{(work.scale or 1) * float(base['cpu_ns']) / took:,.1f}x"

    arguments = work.baseline.split()
    to_c = ratio(fields([str(baseline), *arguments]))
    to_numpy = ratio(fields([sys.executable, str(HERE / "numpy_dp.py"), *arguments[1:]])) if work.numpy else ""
    return f"| {work.label} | {took / 1e6:.3g} ms | {to_c} | {to_numpy} |"


def main(binary: str, word: str = "") -> None:
    with tempfile.TemporaryDirectory() as name:
        print("| Work | Time | Against C | Against NumPy |\n|---|--:|--:|--:|")
        for work in WORK:
            if word in work.label:
                print(measure(binary, work, Path(name)), flush=True)
        if word in "dp":
            for piece in ["knight", "camel", "giraffe", "zebra"]:
                print("\n" + share_of_peak(binary, piece, Path(name)))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
