#!/usr/bin/env python3
"""Measures how often `duel` finds a slowdown of 1%, and how often it raises an alarm between twins.

The programs speak `lines`, and take about 0.3 ms a solve. It needs Linux and `cc`, and prints a Markdown table.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SOLVE_NS = 300_000
SLOWDOWN = 1.01
TRIAL_STEPS = 20_000

# Each program takes its steps of work for a solve, and then 1 to time itself or 0 not to.
C_PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

int main(int count, char **words) {
    long steps = atol(words[1]);
    static char request[1 << 16];
    volatile unsigned long state = 1;
    while (fgets(request, sizeof request, stdin)) {
        long began = now();
        unsigned long bits = state;
        for (long step = 0; step < steps; step++) {
            bits ^= bits << 13;
            bits ^= bits >> 7;
            bits ^= bits << 17;
        }
        state = bits;
        long elapsed = now() - began;
        if (atoi(words[2])) {
            printf("{\"status\": \"gave_up\", \"elapsed_ns\": %ld}\n", elapsed);
        } else {
            puts("{\"status\": \"gave_up\"}");
        }
        fflush(stdout);
    }
}
"""
PYTHON_PROGRAM = """
import json, sys, time

def solve(steps):
    total = 0
    for step in range(steps):
        total = (total * 31 + step) % 1009

for request in sys.stdin:
    json.loads(request)
    began = time.perf_counter_ns()
    solve(int(sys.argv[1]))
    timing = {"elapsed_ns": time.perf_counter_ns() - began} if int(sys.argv[2]) else {}
    print(json.dumps({"status": "gave_up", **timing}), flush=True)
"""
CONFIG = """
[external.old]
protocol = "lines"
command = {old}

[external.new]
protocol = "lines"
command = {new}

[[tour]]
n = 8
solvers = ["external:old", "external:new"]
"""


@dataclass
class Program:
    label: str
    command: list[str]
    times_itself: bool

    def words(self, steps: int) -> str:
        return json.dumps([*self.command, str(steps), str(int(self.times_itself))])

    def steps_of_a_solve(self) -> int:
        command = [*self.command, str(TRIAL_STEPS), "1"]
        replies = subprocess.run(command, input="{}\n" * 50, capture_output=True, text=True, check=True).stdout
        nanos = statistics.median(int(json.loads(reply)["elapsed_ns"]) for reply in replies.splitlines())
        return round(TRIAL_STEPS * SOLVE_NS / nanos / 100) * 100


@dataclass
class Result:
    verdict: str
    width: float


def make_programs(scratch: Path) -> dict[str, Program]:
    source, built, script = scratch / "work.c", scratch / "work", scratch / "work.py"
    source.write_text(C_PROGRAM)
    script.write_text(PYTHON_PROGRAM)
    subprocess.run(["cc", "-O2", "-o", built, source], check=True)
    return {
        "c": Program("C, with `elapsed_ns`", [str(built)], True),
        "c-untimed": Program("C, without", [str(built)], False),
        "python": Program("Python, with `elapsed_ns`", [sys.executable, str(script)], True),
        "python-untimed": Program("Python, without", [sys.executable, str(script)], False),
    }


def duel(binary: str, config: Path, time: str, seed: int) -> Result:
    command = [binary, "duel", str(config), "--stop-after", time, "--seed", str(seed), "--format", "json"]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    if not ran.stdout:
        sys.exit(ran.stderr)
    row = json.loads(ran.stdout)
    width = row["ratio_high"] / row["ratio_low"] - 1 if row["ratio_low"] else float("inf")
    return Result(row["verdict"], width)


def measure(binary: str, program: Program, time: str, trials: int, scratch: Path) -> str:
    """A row of the table. Unequal programs and twins take turns, so that both meet the same machine."""
    steps = program.steps_of_a_solve()
    configs = [scratch / "unequal.toml", scratch / "twins.toml"]
    for config, factor in zip(configs, [SLOWDOWN, 1], strict=True):
        config.write_text(CONFIG.format(old=program.words(steps), new=program.words(round(steps * factor))))
    results = [[duel(binary, config, time, seed) for config in configs] for seed in range(trials)]
    found = sum(unequal.verdict == "slower" for unequal, _ in results)
    alarms = sum(twins.verdict in ("slower", "faster") for _, twins in results)
    same = sum(twins.verdict == "same" for _, twins in results)
    width = statistics.median(result.width for both in results for result in both)
    counts = " | ".join(f"{count} of {trials}" for count in (found, alarms, same))
    return f"| {program.label} | {time} | {counts} | {width:.2%} | {os.getloadavg()[0]:.1f} |"


def main(scratch: Path) -> None:
    programs = make_programs(scratch)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("knightsweep", help="a release build")
    parser.add_argument("--trials", type=int, default=10, help="duels of each kind for a row (default: 10)")
    parser.add_argument("--programs", nargs="+", choices=programs, default=["c", "c-untimed", "python"])
    parser.add_argument("--times", nargs="+", default=["2s", "1s"], help="values of --stop-after")
    args = parser.parse_args()
    print("| Programs | `--stop-after` | 1% found | False alarms | Twins `same` | Median width | Load |")
    print("|---|---|---|---|---|---|---|")
    for name in args.programs:
        for time in args.times:
            print(measure(args.knightsweep, programs[name], time, args.trials, scratch), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
