"""A solver of your own, for both problems: a line of JSON in, a line of JSON out, until the input ends.

Sweep it with `knightsweep run examples/external.toml`.
"""

import json
import sys
from collections import defaultdict
from typing import Any

Square = tuple[int, int]
Case = dict[str, Any]

WRAPPED_SHAPES = {"cylinder", "torus", "mobius"}


def move_graph(case: Case) -> dict[Square, list[Square]]:
    """Each square's neighbours, in the case's move order."""
    squares = {(row, col) for row, line in enumerate(case["mask"]) for col, mark in enumerate(line) if mark == "."}
    moves = case["moves"]
    return {(row, col): [to for dr, dc in moves if (to := (row + dr, col + dc)) in squares] for row, col in squares}


def probability(graph: dict[Square, list[Square]], start: Square, k: int, moves: int) -> Case:
    """Spreads the piece's chances over the board, move by move."""
    chances = {start: 1.0}
    for _ in range(k):
        spread: dict[Square, float] = defaultdict(float)
        for square, chance in chances.items():
            for to in graph[square]:
                spread[to] += chance / moves
        chances = spread
    return {"probability": sum(chances.values())}


def tour(graph: dict[Square, list[Square]], start: Square, end: Square | None, closed: bool) -> Case:
    """Warnsdorff's rule: go where the fewest ways lead on."""
    path, free, ties = [start], set(graph) - {start}, 0
    while options := [to for to in graph[path[-1]] if to in free]:
        ways = [sum(onward in free for onward in graph[to]) for to in options]
        ties += ways.count(min(ways)) > 1
        path.append(options[ways.index(min(ways))])
        free.remove(path[-1])
    is_tour = not free and end in (None, path[-1]) and (not closed or (len(path) >= 3 and start in graph[path[-1]]))
    return {"status": "solved" if is_tour else "gave_up", "path": path, "nodes": len(path), "metrics": {"ties": ties}}


def solve(case: Case) -> Case:
    if case["board_shape"] in WRAPPED_SHAPES or case["problem"] == "count":
        return {"status": "unsupported", "detail": "tours and probabilities on flat boards only"}
    graph = move_graph(case)
    start = min(graph) if case["start"] == "any" else (case["start_row"], case["start_col"])
    if case["problem"] == "probability":
        return probability(graph, start, case["k"], len(case["moves"]))
    end = None if case["end_row"] is None else (case["end_row"], case["end_col"])
    return tour(graph, start, end, case["closed"])


def main() -> None:
    for line in sys.stdin:
        print(json.dumps(solve(json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
