#!/usr/bin/env python3
# /// script
# requires-python = ">=3.10"
# dependencies = ["matplotlib>=3.7", "pandas>=2"]
# ///
"""Plots a sweep: plot.py DIR [OUT_DIR]. OUT_DIR defaults to DIR/plots."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes


def load(folder: Path) -> pd.DataFrame:
    """A row per case, with the median CPU time of its samples in `seconds`."""
    cases = pd.read_csv(folder / "results.csv", dtype={"order": str, "detail": str}, low_memory=False)
    samples = pd.read_csv(folder / "timings.csv", usecols=["case_id", "cpu_ns"])
    cases["seconds"] = cases["case_id"].map(samples.groupby("case_id")["cpu_ns"].median()) / 1e9
    return cases[cases["status"] != "unsupported"]


def time_against_size(cases: pd.DataFrame, axes: Axes) -> None:
    for (problem, solver), group in cases.groupby(["problem", "solver"], sort=False):
        # A failure counts as slower than any answer, so a size where half fail has no point.
        seconds = group["seconds"].where(group["status"] == "solved", float("inf"))
        median = seconds.groupby(group["squares"]).median()
        axes.loglog(median.index, median, "o-", markersize=3, label=f"{solver} ({problem})")
    axes.set(xlabel="squares", ylabel="median CPU time (s)")
    axes.legend(fontsize="small")


def success_by_solver(cases: pd.DataFrame, axes: Axes) -> None:
    share = (cases["status"] == "solved").groupby(cases["solver"], sort=False).mean()
    axes.barh(share.index, 100 * share)
    axes.set(xlabel="solved, of the cases not known to be impossible (%)", xlim=(0, 100))


def probability_against_k(cases: pd.DataFrame, axes: Axes) -> None:
    curves = list(cases.groupby(["board_shape", "rows", "cols", "start_row", "start_col"]))
    for (shape, rows, cols, row, col), group in curves[:: len(curves) // 10 + 1]:
        curve = group.groupby("k")["probability"].median()
        axes.plot(curve.index, curve, "o-", markersize=3, label=f"{shape} {rows}x{cols} from ({row}, {col})")
    axes.set(xlabel="moves, k", ylabel="chance of staying on the board")
    axes.legend(fontsize="small")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    parser.add_argument("out_dir", type=Path, nargs="?")
    arguments = parser.parse_args()
    if not (arguments.dir / "results.csv").is_file():
        parser.error(f"{arguments.dir} holds no results.csv; give the folder that `knightsweep run` wrote")
    out_dir = arguments.out_dir or arguments.dir / "plots"
    out_dir.mkdir(parents=True, exist_ok=True)

    cases = load(arguments.dir)
    impossible = cases.loc[cases["tour_exists"].eq(False) & (cases["problem"] == "tour"), "instance_id"]
    solvable = cases[~cases["instance_id"].isin(impossible)]
    for draw, data in [
        (time_against_size, solvable),
        (success_by_solver, solvable),
        (probability_against_k, cases.dropna(subset="probability")),
    ]:
        if not data.empty:
            figure, axes = plt.subplots(layout="constrained")
            draw(data, axes)
            file = out_dir / f"{draw.__name__}.png"
            figure.savefig(file, dpi=150)
            print(file)


if __name__ == "__main__":
    main()
