# /// script
# requires-python = ">=3.10"
# dependencies = ["python-sat"]
# ///
"""Compares `auto` with the SAT solver CaDiCaL on tours of leapers: closed, open, and to a given end.

    uv run benches/sat.py target/release/knightsweep > leapers.jsonl
    uv run benches/sat.py target/release/knightsweep --cases leapers.jsonl

CaDiCaL is given two moves at each square. Whenever it finds several cycles, each gets a clause that asks for a move out
of it (lazy subtour elimination). Only the CPU time inside the SAT solver counts against it, and not that of the
encoding; `auto` is timed from the bare board.

Prints a JSON object per case, and a summary on stderr. A case of `--cases` has `piece`, `shape`, `rows`, `cols`,
`start`, `closed` and perhaps `end`. If it has a `status` and `sat_s` too, they stand as CaDiCaL's. Exits 1 if the two
solvers contradict each other.
"""

import argparse
import json
import math
import random
import sys
import time
from collections.abc import Iterator
from itertools import combinations, product
from pathlib import Path
from typing import Any

from peers import Graph, Outcome, Square, ask_auto, contradict, mask_of, neighbours_on, squares_of, summary
from pysat.card import CardEnc  # type: ignore[import-not-found, import-untyped, unused-ignore]
from pysat.solvers import Cadical195  # type: ignore[import-not-found, import-untyped, unused-ignore]

Case = dict[str, Any]

LEAPS = {
    "knight": [(1, 2)],
    "wazir": [(0, 1)],
    "giraffe": [(1, 4)],
    "zebra": [(2, 3)],
    "antelope": [(3, 4)],
    "fiveleaper": [(0, 5), (3, 4)],
}
SHAPES = ["rect", "rect", "rect", "cylinder", "cross", "ell"]
LARGEST_SIDE = 60
CONFLICTS_PER_CALL = 10_000


def steps_of(piece: str) -> list[Square]:
    leaps = LEAPS[piece] + [(long, short) for short, long in LEAPS[piece]]
    return sorted({(up * down, left * right) for (down, right), up, left in product(leaps, (1, -1), (1, -1))})


def drawn_cases(binary: str, count: int) -> Iterator[Case]:
    """Seeded cases that counting colours does not settle, with sides from about where each piece's tours begin."""
    draws = random.Random(0)
    while count > 0:
        piece, shape = draws.choice(list(LEAPS)), draws.choice(SHAPES)
        smallest = 2 * min(map(sum, LEAPS[piece])) + 2
        rows = round(math.exp(draws.uniform(math.log(smallest), math.log(LARGEST_SIDE))))
        cols = rows + draws.choice([0, draws.randint(1, 12)])
        squares = squares_of(mask_of(binary, f"{rows}x{cols}", shape))
        kind, (start, end) = draws.choice(["closed", "open", "open", "end"]), draws.sample(squares, 2)
        surplus = sum(1 if (sum(square) + sum(start)) % 2 == 0 else -1 for square in squares)
        ends_alike = (sum(start) + sum(end)) % 2 == 0
        if surplus in {"closed": [0], "open": [0, 1], "end": [int(ends_alike)]}[kind]:
            count -= 1
            case = {"piece": piece, "shape": shape, "rows": rows, "cols": cols, "start": start}
            yield case | {"closed": kind == "closed"} | ({"end": end} if kind == "end" else {})


def cycles_of(chosen: Graph) -> list[set[int]]:
    cycles: list[set[int]] = []
    unseen = set(range(len(chosen)))
    while unseen:
        cycle, frontier = set[int](), {min(unseen)}
        while frontier:
            cycle |= frontier
            frontier = {to for vertex in frontier for to in chosen[vertex]} - cycle
        unseen -= cycle
        cycles.append(cycle)
    return cycles


def ask_cadical(moves: Graph, start: int, ends: list[int] | None, seconds: float) -> Outcome:
    """An open tour, which has possible `ends`, is a cycle through one more vertex."""
    hub = len(moves)
    edges = [(square, to) for square, neighbours in enumerate(moves) for to in neighbours if square < to]
    edges += [] if ends is None else [(square, hub) for square in [start, *ends]]
    links: list[dict[int, int]] = [{} for _ in range(hub + (ends is not None))]
    for variable, (one, other) in enumerate(edges, 1):
        links[one][other] = links[other][one] = variable
    if any(len(around) < 2 for around in links):
        return Outcome("no_tour", 0.0)
    with Cadical195() as solver:
        for around in links[:hub]:
            for three in combinations(around.values(), 3):
                solver.add_clause([-variable for variable in three])
            for spared in around.values():
                solver.add_clause([variable for variable in around.values() if variable != spared])
        if ends is not None:
            solver.add_clause([links[hub][start]])
            solver.append_formula(CardEnc.equals([links[hub][end] for end in ends], top_id=len(edges)).clauses)
        spent = 0.0
        while spent < seconds:
            solver.conf_budget(CONFLICTS_PER_CALL)
            began = time.process_time()
            is_satisfiable = solver.solve_limited()
            spent += time.process_time() - began
            if is_satisfiable is None:
                continue
            if not is_satisfiable:
                return Outcome("no_tour", spent)
            true = set(solver.get_model())
            cycles = cycles_of([[to for to, variable in around.items() if variable in true] for around in links])
            if len(cycles) == 1:
                return Outcome("solved", spent)
            for cycle in cycles:
                solver.add_clause([variable for at in cycle for to, variable in links[at].items() if to not in cycle])
    return Outcome("unknown", spent)


def peer_outcome(binary: str, case: Case, seconds: float) -> Outcome:
    if "status" in case:
        return Outcome(case["status"], case["sat_s"])
    mask = mask_of(binary, f"{case['rows']}x{case['cols']}", case["shape"])
    squares = squares_of(mask)
    start = squares.index(tuple(case["start"]))
    ends = [squares.index(tuple(case["end"]))] if "end" in case else [*range(start), *range(start + 1, len(squares))]
    moves = list(neighbours_on(mask, case["shape"], steps_of(case["piece"])))
    return ask_cadical(moves, start, None if case["closed"] else ends, seconds)


def auto_outcome(binary: str, case: Case) -> Outcome:
    keys = {"boards": f"{case['rows']}x{case['cols']}", "shapes": case["shape"], "pieces": case["piece"]}
    keys |= {"starts": [case["start"]], "closed": case["closed"], "time_limit": "2s"}
    return ask_auto(binary, keys | ({"ends": [case["end"]]} if "end" in case else {}))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("--boards", type=int, default=100, help="the number of cases to draw")
    parser.add_argument("--cases", type=Path, metavar="JSONL", help="take the cases from a file instead")
    parser.add_argument("--seconds", type=float, default=10, help="CaDiCaL's time limit; auto has two seconds")
    options = parser.parse_args()
    cases = drawn_cases(options.binary, options.boards)
    if options.cases:
        cases = (json.loads(line) for line in options.cases.read_text().splitlines())
    pairs = []
    for case in cases:
        auto, peer = auto_outcome(options.binary, case), peer_outcome(options.binary, case, options.seconds)
        pairs.append((auto, peer))
        outcomes = {"status": peer.status, "sat_s": peer.seconds, "auto": auto.status, "auto_s": auto.seconds}
        print(json.dumps(case | outcomes), flush=True)
    print(summary("CaDiCaL", pairs), file=sys.stderr)
    return int(contradict(pairs))


if __name__ == "__main__":
    sys.exit(main())
