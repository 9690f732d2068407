#!/usr/bin/env python3
"""Holds `tune` to the full sweep on real configs, and prints a Markdown table.

usage: tune.py KNIGHTSWEEP

Each sweep is raced and then run in full, once for each of several draws of its random starts and holes.
"""

import csv
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

DRAWS = 5
SETTINGS = 'repeats = 1\nmin_sample = "0s"\n'
ORDERS = ["".join(order) for order in itertools.islice(itertools.permutations("12345678"), 0, None, 135)]
OFF = '[rule.off]\nkey = "-(w*(row - a*rows)**2 + (col - b*cols)**2)"\n'
OFFSETS = """
solvers = "warnsdorff:off"
params = { a = "0.1..0.9 step 0.1", b = "0.1..0.9 step 0.1", w = [0.5, 1, 2] }
"""

# A solver and an order.
Candidate = tuple[str, str]


@dataclass
class Sweep:
    name: str
    rules: str
    block: str
    board_seeds: int

    def config(self, draw: int) -> str:
        first = draw * self.board_seeds + 1
        seeds = f"{first}..{first + self.board_seeds - 1}"
        return f'{SETTINGS}{self.rules}[[tour]]\nstarts = "random"\nboard_seeds = "{seeds}"\n{self.block}'


SWEEPS = [
    Sweep("Offsets on three shapes", OFF, f'shapes = ["rect", "cross", "disc"]\nn = "20..59"{OFFSETS}', 5),
    Sweep("Offsets among holes", OFF, f'shapes = "balanced-holes:2%"\nn = "12..30 step 2"{OFFSETS}', 60),
    Sweep("Orders of `warnsdorff`", "", f'n = "30..79"\nsolvers = "warnsdorff"\norders = {ORDERS}', 8),
    Sweep(
        "Orders of `center`", "", f'n = "20..59"\nshapes = "ell"\nsolvers = "warnsdorff:center"\norders = {ORDERS}', 10
    ),
    Sweep("Orders, few instances", "", f'n = "30..76 step 2"\nsolvers = "warnsdorff"\norders = {ORDERS}', 2),
]


@dataclass
class Trial:
    candidates: int
    instances: int
    share_run: float
    best: float
    median: float
    winner: float


def rows_of(folder: Path) -> list[dict[str, str]]:
    with (folder / "results.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def success_rates(rows: list[dict[str, str]]) -> dict[Candidate, float]:
    impossible = {row["instance_id"] for row in rows if row["tour_exists"] == "FALSE"}
    outcomes: defaultdict[Candidate, list[bool]] = defaultdict(list)
    for row in rows:
        if row["instance_id"] not in impossible:
            outcomes[row["solver"], row["order"]].append(row["status"] == "solved")
    return {candidate: statistics.fmean(solved) for candidate, solved in outcomes.items()}


def trial(binary: str, config: str) -> Trial:
    with tempfile.TemporaryDirectory() as scratch:
        path, out = Path(scratch, "sweep.toml"), Path(scratch, "out")
        path.write_text(config)
        flags = [str(path), "--out", str(out), "--quiet", "--format", "json"]
        raced = subprocess.run([binary, "tune", *flags], check=True, capture_output=True, text=True)
        winner = json.loads(raced.stdout.splitlines()[0])
        cases_run = len(rows_of(out))
        subprocess.run([binary, "run", *flags], check=True)
        rows = rows_of(out)
    rates = success_rates(rows)
    return Trial(
        candidates=len(rates),
        instances=len(rows) // len(rates),
        share_run=cases_run / len(rows),
        best=max(rates.values()),
        median=statistics.median(rates.values()),
        winner=rates[winner["solver"], winner["order"] or ""],
    )


def main(binary: str) -> None:
    print("| Sweep | Candidates | Instances | Median | Best | Most cases run | Mean gap | Worst gap |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for sweep in SWEEPS:
        trials = [trial(binary, sweep.config(draw)) for draw in range(DRAWS)]
        gaps = [100 * (one.best - one.winner) for one in trials]
        cells = [
            sweep.name,
            str(trials[0].candidates),
            str(trials[0].instances),
            f"{statistics.fmean(one.median for one in trials):.1%}",
            f"{statistics.fmean(one.best for one in trials):.1%}",
            f"{max(one.share_run for one in trials):.1%}",
            f"{statistics.fmean(gaps):.1f}",
            f"{max(gaps):.1f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
