# /// script
# requires-python = ">=3.10"
# dependencies = ["numpy"]
# ///
"""The tabulation as a NumPy user would write it, to compare `dp` with.

usage: numpy_dp.py ROWS COLS ROW COL K

Prints the probability, and the fastest of three runs in CPU nanoseconds.
"""

import sys
import time

import numpy as np

MOVES = [(-2, -1), (-2, 1), (-1, -2), (-1, 2), (1, -2), (1, 2), (2, -1), (2, 1)]


def probability(rows: int, cols: int, row: int, col: int, k: int) -> float:
    """Sums eight shifted views of a table that has a border of zeros."""
    table = np.pad(np.ones((rows, cols)), 2)
    first, *others = (table[2 + down : 2 + down + rows, 2 + right : 2 + right + cols] for down, right in MOVES)
    for _ in range(k):
        total = first.copy()
        for view in others:
            total += view
        np.multiply(total, 0.125, out=table[2:-2, 2:-2])
    return float(table[row + 2, col + 2])


def timed(arguments: list[int]) -> tuple[int, float]:
    began = time.thread_time_ns()
    answer = probability(*arguments)
    return time.thread_time_ns() - began, answer


if __name__ == "__main__":
    if len(sys.argv) != 6:
        sys.exit(__doc__)
    cpu_ns, answer = min(timed([int(word) for word in sys.argv[1:]]) for _ in range(3))
    print(f"answer={answer!r} cpu_ns={cpu_ns}")
