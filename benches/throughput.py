#!/usr/bin/env python3
# /// script
# dependencies = ["duckdb"]
# ///
"""Measures the harness itself on millions of tiny cases, beside its peers, and prints Markdown tables.

usage: throughput.py KNIGHTSWEEP [run | read | jobs | growth]...

It needs Linux, `cc`, `xargs` and about 5 GB in the temporary folder.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
MOVE_ORDERS = HERE.parent / "configs/move-orders.toml"
CASES = 40_320 * 64
PROCESSES = 4000
TRIES = 3
# Eight searches of a fixed length, among 200,000 cases of microseconds.
UNEVEN = """
repeats = 1
[[tour]]
n = "12..19"
solvers = "backtracking"
node_limit = 4e8
[[tour]]
n = "5..14"
solvers = "warnsdorff:random"
seeds = "1..20000"
min_sample = "0s"
"""
# The ways in which a sweep comes by its cases.
GROWING = {
    "Seeds": '[[tour]]\nn = 5\nsolvers = "warnsdorff:random"\nseeds = "1..{}"',
    "Random starts": '[[tour]]\nn = 5\nsolvers = "warnsdorff"\nstarts = "random"\nboard_seeds = "1..{}"',
    "Boards with holes": '[[tour]]\nn = 5\nshapes = "holes:0.1"\nsolvers = "warnsdorff"\nboard_seeds = "1..{}"',
}
GROWTH_SIZES = (100_000, 1_000_000)
# The peer joins the two CSVs and groups them, and prints the seconds that this took once it had started.
DUCKDB = """
import duckdb, sys, time
began = time.perf_counter()
duckdb.sql("set threads = 2; set enable_progress_bar = false")
duckdb.sql(f'''
    select r.solver, r."order", avg((r.status = 'solved')::int), median(t.cpu_ns)
    from '{sys.argv[1]}/results.csv' r join '{sys.argv[1]}/timings.csv' t using (case_id) group by all
''').fetchall()
print(time.perf_counter() - began)
"""

Command = Sequence[str | Path]


@dataclass(order=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def cost(command: Command) -> Cost:
    """The wall time and peak memory of a command that must succeed."""
    began = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6)


def run_command(binary: str, config: Path, out: Path, jobs: int = 2) -> Command:
    return [binary, "run", config, "--out", out, "--jobs", str(jobs), "--quiet"]


def fresh_run(binary: str, config: Path, jobs: int = 2) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        return cost(run_command(binary, config, Path(out), jobs))


def show(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    show(*cells)
    print("|---" * len(cells) + "|")


def against_a_process_per_case(binary: str, scratch: Path) -> None:
    baseline, starts = scratch / "baseline", scratch / "starts"
    subprocess.run(["cc", "-O3", "-march=native", "-o", baseline, HERE / "baseline.c", "-lm"], check=True)
    starts.write_text("".join(f"{case // 8 % 8} {case % 8}\n" for case in range(PROCESSES)))
    xargs: Command = ["xargs", "-a", starts, "-P2", "-n2", baseline, "warnsdorff", "8", "8"]
    ours, theirs = zip(*((fresh_run(binary, MOVE_ORDERS), cost(xargs)) for _ in range(TRIES)), strict=True)
    rate, rival = CASES / min(ours).seconds, PROCESSES / min(theirs).seconds
    heading("`run` on 2 jobs", "Cases a second", "With a process per case", "Ratio")
    show(min(ours), f"{rate:,.0f}", f"{rival:,.0f}", f"{rate / rival:.0f}x")


def seconds_to_resume(binary: str, out: Path) -> float:
    """From the start of a run that lacks only its last cases, to its first line on stderr."""
    os.truncate(out / "results.csv", (out / "results.csv").stat().st_size - 1_000_000)
    began = time.perf_counter()
    command = run_command(binary, MOVE_ORDERS, out)[:-1]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        assert run.stderr and run.stderr.readline().startswith("running")
        took = time.perf_counter() - began
        run.communicate()
    return took


def against_duckdb(binary: str, scratch: Path) -> None:
    out = scratch / "out"
    cost(run_command(binary, MOVE_ORDERS, out))
    peer = min(float(subprocess.check_output([sys.executable, "-c", DUCKDB, out])) for _ in range(TRIES))
    commands: dict[str, Command] = {
        "compare": [],
        "compare --by order": [],
        "report": [],
        "plot --x start_row --y success": ["--out", scratch / "figure.svg"],
        "diff": [out],
    }
    heading("Command", "Cost", f"Over DuckDB's {peer:.1f} s")
    for name, more in commands.items():
        verb, *options = name.split()
        best = min(cost([binary, verb, out, *options, *more]) for _ in range(TRIES))
        show(f"`{name}`", best, f"{best.seconds / peer:.2f}")
    for table in (scratch / f"table.{extension}" for extension in ("parquet", "csv", "jsonl")):
        costs = []
        for _ in range(TRIES):
            costs.append(cost([binary, "export", out, "--out", table]))
            table.unlink()
        show(f"`export` as `{table.suffix}`", min(costs), f"{min(costs).seconds / peer:.2f}")
    best = min(cost(run_command(binary, MOVE_ORDERS, out)) for _ in range(TRIES))
    show("`run` with nothing left to run", best, f"{best.seconds / peer:.2f}")
    resuming = seconds_to_resume(binary, out)
    show("Resuming near the end, until cases run", f"{resuming:.1f} s", f"{resuming / peer:.2f}")


def two_jobs_against_one(binary: str, scratch: Path) -> None:
    (scratch / "uneven.toml").write_text(UNEVEN)
    heading("Sweep", "2 jobs against 1")
    for name, config in (("Move orders", MOVE_ORDERS), ("8 slow cases among 200,000", scratch / "uneven.toml")):
        # In turns, so that the machine's drift favours neither.
        one, two = zip(*([fresh_run(binary, config, jobs) for jobs in (1, 2)] for _ in range(TRIES)), strict=True)
        show(name, f"{min(one).seconds / min(two).seconds:.1f}x")


def growth(binary: str, scratch: Path) -> None:
    """For each command, the time of ten times the cases over that of the first size, and the bytes for each more."""
    heading("Cases from", "`run`", "`compare`", "`report`", "`diff`")
    for name, block in GROWING.items():
        config, costs = scratch / "growing.toml", []
        for cases in GROWTH_SIZES:
            config.write_text('repeats = 1\nmin_sample = "0s"\n' + block.format(cases))
            with tempfile.TemporaryDirectory() as out:
                readers: list[Command] = [[binary, "compare", out], [binary, "report", out], [binary, "diff", out, out]]
                costs.append([cost(command) for command in [run_command(binary, config, Path(out)), *readers]])
        millions = (GROWTH_SIZES[1] - GROWTH_SIZES[0]) / 1e6
        growths = (
            (many.seconds / few.seconds, many.megabytes - few.megabytes) for few, many in zip(*costs, strict=True)
        )
        show(name, *(f"{factor:.1f}x, {megabytes / millions:.0f} B" for factor, megabytes in growths))


PARTS = {"run": against_a_process_per_case, "read": against_duckdb, "jobs": two_jobs_against_one, "growth": growth}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(PARTS):
        sys.exit(__doc__)
    for part in sys.argv[2:] or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](sys.argv[1], Path(folder))
