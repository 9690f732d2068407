#!/usr/bin/env python3
# /// script
# requires-python = ">=3.10"
# dependencies = ["matplotlib>=3.7", "pandas>=2"]
# ///
"""Plots a sweep's time against size, success by solver, and probability against k."""

import argparse
import math
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogFormatter

MAX_PANELS, MAX_CURVES = 12, 8
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#f0e442"]
plt.rc("axes", prop_cycle=cycler(color=COLOURS))


def load(folder: Path) -> pd.DataFrame:
    """A row per case that is not known to be impossible, with the median CPU time of its samples in `seconds`."""
    cases = pd.read_csv(folder / "results.csv", dtype={"order": str, "detail": str}, low_memory=False)
    samples = pd.read_csv(folder / "timings.csv", usecols=["case_id", "cpu_ns"])
    cases["seconds"] = cases["case_id"].map(samples.groupby("case_id")["cpu_ns"].median()) / 1e9
    cases["solved"] = cases["status"] == "solved"
    cases["colour"] = [f"C{place}" for place in pd.factorize(cases["solver"])[0]]
    cases["problem"] = cases["problem"].mask(cases["closed"].eq(True), "closed " + cases["problem"])
    impossible = cases.loc[cases["tour_exists"].eq(False) & cases["problem"].str.endswith("tour"), "instance_id"]
    return cases[(cases["status"] != "unsupported") & ~cases["instance_id"].isin(impossible)]


def time_against_size(cases: pd.DataFrame, axes: Axes) -> None:
    for (solver, colour), group in cases.groupby(["solver", "colour"], sort=False):
        # A failure counts as slower than any answer, so a size where half fail has no point.
        median = group["seconds"].where(group["solved"], math.inf).groupby(group["squares"]).median()
        axes.loglog(median.index, median, "o-", markersize=3, color=colour, label=solver)
    axes.xaxis.set(major_formatter=LogFormatter(), minor_formatter=LogFormatter())
    axes.set(xlabel="squares", ylabel="median CPU time (s)")
    axes.legend(fontsize="small")


def success_by_solver(cases: pd.DataFrame, axes: Axes) -> None:
    solvers = cases.groupby("solver", sort=False).agg(share=("solved", "mean"), colour=("colour", "first"))
    axes.barh(solvers.index, 100 * solvers["share"], color=solvers["colour"])
    axes.set(xlabel="solvable cases solved (%)", xlim=(0, 100))
    axes.invert_yaxis()


def probability_against_k(cases: pd.DataFrame, axes: Axes) -> None:
    curves = list(cases.groupby(["rows", "cols", "start_row", "start_col"]))
    for (rows, cols, row, col), group in curves[:: math.ceil(len(curves) / MAX_CURVES)]:
        curve = group.groupby("k")["probability"].median()
        axes.plot(curve.index, curve, "o-", markersize=3, label=f"{rows}x{cols} from ({row}, {col})")
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)  # Logarithmic, with room for k = 0.
    axes.set(xlabel="moves, k", ylabel="chance of staying on the board", ylim=(-0.03, 1.03))
    axes.legend(fontsize="small")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path, help="a results folder")
    parser.add_argument("out_dir", type=Path, nargs="?", help="where the plots go (default: DIR/plots)")
    arguments = parser.parse_args()
    if not all((arguments.dir / name).is_file() for name in ("results.csv", "timings.csv")):
        parser.error(f"{arguments.dir} lacks results.csv or timings.csv; give the folder that `knightsweep run` wrote")
    cases = load(arguments.dir)
    if cases.empty:
        parser.error(f"{arguments.dir} has no solvable case to plot")
    out_dir = arguments.out_dir or arguments.dir / "plots"
    out_dir.mkdir(parents=True, exist_ok=True)

    for draw, data, panel_columns in [
        (time_against_size, cases, ["problem", "board_shape"]),
        (success_by_solver, cases, ["problem"]),
        (probability_against_k, cases.dropna(subset="probability"), ["board_shape"]),
    ]:
        panels = list(data.groupby(panel_columns, sort=False))[:MAX_PANELS]
        if not panels:
            continue
        cols, rows = min(len(panels), 3), math.ceil(len(panels) / 3)
        figure = plt.figure(figsize=(4.8 * cols, 3.6 * rows), layout="constrained")
        for place, (names, panel) in enumerate(panels, 1):
            axes = figure.add_subplot(rows, cols, place)
            axes.set_title(": ".join(map(str, names)), parse_math=False)
            draw(panel, axes)
        file = out_dir / f"{draw.__name__}.png"
        figure.savefig(file, dpi=150)
        print(file)


if __name__ == "__main__":
    main()
