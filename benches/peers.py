"""What the comparisons of `auto` with general solvers share: boards as graphs, timing `auto`, and the summary."""

import csv
import json
import statistics
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Square = tuple[int, int]
Graph = list[list[int]]

DECIDED = ("solved", "no_tour")


@dataclass(frozen=True)
class Outcome:
    status: str
    seconds: float


def mask_of(binary: str, sides: str, shape: str, seed: int = 0) -> str:
    command = [binary, "board", sides, "--shape", shape, "--board-seed", str(seed)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def squares_of(mask: str) -> list[Square]:
    return [(row, col) for row, marks in enumerate(mask.split()) for col, mark in enumerate(marks) if mark == "."]


def neighbours_on(mask: str, shape: str, steps: Sequence[Square]) -> Iterator[list[int]]:
    """Each square's neighbours, with the squares numbered in reading order."""
    rows, cols = len(mask.split()), len(mask.split()[0])
    numbers = {square: number for number, square in enumerate(squares_of(mask))}

    def landing(row: int, col: int) -> Square:
        if shape == "torus":
            row %= rows
        if shape == "mobius" and col // cols % 2:
            row = rows - 1 - row
        return row, col % cols if shape in ("cylinder", "torus", "mobius") else col

    for row, col in numbers:
        reached = {landing(row + down, col + right) for down, right in steps} - {(row, col)}
        yield sorted(numbers[to] for to in reached if to in numbers)


def ask_auto(binary: str, keys: Mapping[str, object], mask: str | None = None) -> Outcome:
    """Runs a sweep of one case, whose samples time the solver alone."""
    with tempfile.TemporaryDirectory() as folder:
        block = {"solvers": "auto", **keys}
        if mask is not None:
            Path(folder, "mask.txt").write_text(mask)
            block["boards"] = "mask.txt"
        config, out = Path(folder, "case.toml"), Path(folder, "out")
        config.write_text("[[tour]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in block.items()))
        subprocess.run([binary, "run", config, "--out", out, "--jobs", "1"], check=True, capture_output=True)
        results, timings = ((out / name).read_text().splitlines() for name in ("results.csv", "timings.csv"))
    nanoseconds = statistics.median(float(row["cpu_ns"]) for row in csv.DictReader(timings))
    return Outcome(next(csv.DictReader(results))["status"], nanoseconds / 1e9)


def summary(peer_name: str, pairs: Sequence[tuple[Outcome, Outcome]]) -> str:
    """Sums up pairs of auto's outcome and the peer's. A case that took the peer no time has no ratio."""

    def mean_ratio(statuses: Sequence[str]) -> str:
        ratios = [peer.seconds / auto.seconds for auto, peer in pairs if peer.status in statuses and peer.seconds > 0]
        return f"{statistics.geometric_mean(ratios):.0f} on {len(ratios)} cases" if ratios else "no cases"

    keyed = [(auto, peer) for auto, peer in pairs if peer.status in DECIDED]
    return (
        f"{len(pairs)} cases; {peer_name} decided {len(keyed)}, "
        f"and auto gave the same answer on {sum(auto.status == peer.status for auto, peer in keyed)}\n"
        f"auto decided {sum(auto.status in DECIDED for auto, _ in pairs)}, "
        f"the slowest in {max(auto.seconds for auto, _ in pairs) * 1e3:.2f} ms\n"
        f"{peer_name}'s time over auto's, in geometric mean: {mean_ratio(DECIDED)}; "
        f"where there is a tour, {mean_ratio(['solved'])}"
    )


def contradict(pairs: Sequence[tuple[Outcome, Outcome]]) -> bool:
    return any({auto.status, peer.status} == set(DECIDED) for auto, peer in pairs)
