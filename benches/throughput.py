#!/usr/bin/env python3
"""Measures the harness itself on millions of tiny cases, and prints a Markdown table.

usage: throughput.py KNIGHTSWEEP

It needs Linux, `cc`, `xargs` and about 1.5 GB in the temporary folder.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
MOVE_ORDERS = HERE.parent / "configs/move-orders.toml"
CASES = 40_320 * 64
PROCESSES = 4000
# A quarter of the cases of MOVE_ORDERS.
QUARTER = MOVE_ORDERS.read_text().replace('"all"', str([[row, col] for row in range(4) for col in range(4)]), 1)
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


@dataclass(order=True)
class Cost:
    seconds: float
    megabytes: float


def cost(command: list[str | Path]) -> Cost:
    """The wall time and peak memory of a command that must succeed."""
    began = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6)


def fresh_run(binary: str, config: Path, jobs: int) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        return cost([binary, "run", config, "--out", out, "--jobs", str(jobs), "--quiet"])


def one_job_and_two(binary: str, config: Path) -> tuple[Cost, Cost]:
    """The fastest of three runs each, taken in turns so that the machine's drift favours neither."""
    one, two = zip(*([fresh_run(binary, config, jobs) for jobs in (1, 2)] for _ in range(3)), strict=True)
    return min(one), min(two)


def bytes_in_four_seconds(binary: str, jobs: int) -> int:
    """The rows are of much the same length, so this measures cases without the work that ends a run."""
    with tempfile.TemporaryDirectory() as out:
        options = ["--out", out, "--jobs", str(jobs), "--stop-after", "4s"]
        if subprocess.run([binary, "run", MOVE_ORDERS, *options], capture_output=True, check=False).returncode != 3:
            sys.exit("the sweep did not stop midway")
        return Path(out, "results.csv").stat().st_size


def processes_per_second(scratch: Path) -> float:
    baseline = scratch / "baseline"
    subprocess.run(["cc", "-O3", "-march=native", "-o", baseline, HERE / "baseline.c", "-lm"], check=True)
    starts = scratch / "starts"
    starts.write_text("".join(f"{case // 8 % 8} {case % 8}\n" for case in range(PROCESSES)))
    return PROCESSES / cost(["xargs", "-a", starts, "-P2", "-n2", baseline, "warnsdorff", "8", "8"]).seconds


def seconds_to_resume(binary: str, out: Path) -> float:
    """From the start of a run that lacks only its last cases, to its first line on stderr."""
    os.truncate(out / "results.csv", (out / "results.csv").stat().st_size - 1_000_000)
    began = time.perf_counter()
    command: list[str | Path] = [binary, "run", MOVE_ORDERS, "--out", out, "--jobs", "2"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        assert run.stderr and run.stderr.readline().startswith("running")
        took = time.perf_counter() - began
        run.communicate()
    return took


def show(label: str, figure: str | Cost) -> None:
    text = f"{figure.seconds:.1f} s, {figure.megabytes:.0f} MB" if isinstance(figure, Cost) else figure
    print(f"| {label} | {text} |", flush=True)


def main(binary: str, scratch: Path) -> None:
    print("| Measure | Figure |\n|---|---|")
    (alone, whole), rival = one_job_and_two(binary, MOVE_ORDERS), processes_per_second(scratch)
    show(f"`run`, {CASES:,} cases on 2 jobs", whole)
    rate = CASES / whole.seconds
    show("Cases a second", f"{rate:,.0f}: {rate / rival:.0f}x a process per case ({rival:,.0f} by `xargs -P2`)")
    quarter, uneven, out = scratch / "quarter.toml", scratch / "uneven.toml", scratch / "out"
    quarter.write_text(QUARTER)
    uneven.write_text(UNEVEN)
    show("`run`, a quarter of those cases", min(fresh_run(binary, quarter, 2) for _ in range(3)))
    show("2 jobs against 1", f"{alone.seconds / whole.seconds:.2f}x")
    ratios = [bytes_in_four_seconds(binary, 2) / bytes_in_four_seconds(binary, 1) for _ in range(5)]
    show("2 jobs against 1, while cases run", f"{statistics.median(ratios):.2f}x")
    one, two = (fastest.seconds for fastest in one_job_and_two(binary, uneven))
    show("2 jobs against 1, 8 slow cases among 200,000 quick", f"{one / two:.2f}x")
    cost([binary, "run", MOVE_ORDERS, "--out", out, "--jobs", "2", "--quiet"])
    show("Resuming near the end, until cases run", f"{seconds_to_resume(binary, out):.1f} s")
    show("`compare --by order`", cost([binary, "compare", out, "--by", "order"]))
    show("`diff`", cost([binary, "diff", out, out]))
    show("`report`", cost([binary, "report", out]))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        main(sys.argv[1], Path(name))
