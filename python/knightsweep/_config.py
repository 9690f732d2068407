"""Writes a config that was given as a dict, or that gains functions as solvers, to the file that the command needs."""

import inspect
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from ._command import Error
from ._functions import Solver, save

HEADER = "# Written by knightsweep.run, which overwrites it.\n"


def plain(value: Any) -> Any:
    """A value in the types of TOML. Ranges, tuples and NumPy's arrays become lists."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def given_parameters(config: Mapping[str, Any]) -> set[str]:
    tables = [config.get(problem, []) for problem in ("probability", "tour", "count")]
    blocks = [block for table in tables for block in (table if isinstance(table, list) else [table])]
    return {name for block in blocks for name in block.get("params", {})}


def write(config: Mapping[str, Any], solvers: Mapping[str, Solver], folder: Path, name: str) -> Path:
    """Writes the config into `folder`, from which its paths count, with a file beside it for each function."""
    path = folder / f"{name}.sweep.toml"
    if path.exists() and not path.read_bytes().startswith(HEADER.encode()):
        raise Error(f"{path} is not the file that knightsweep wrote; move it, or choose another `out`")
    table = plain(config)
    for solver, function in solvers.items():
        if not solver.replace("-", "").replace("_", "").isalnum():
            raise Error(f"`{solver}` cannot name a solver; use letters, digits, `-` and `_`")
        saved = f"{name}.sweep.{solver}.pickle"
        save(function, folder / saved)
        wanted = set(inspect.signature(function).parameters)
        program = {
            "protocol": "lines",
            "command": [sys.executable, "-m", "knightsweep._functions", f"./{saved}"],
            "seeded": "seed" in wanted,
            "ordered": "order" in wanted,
        }
        if parameters := sorted(wanted & given_parameters(table)):
            program["params"] = parameters
        programs = table.setdefault("external", {})
        programs[solver] = program | programs.get(solver, {})
    try:
        path.write_text(HEADER + tomli_w.dumps(table), encoding="utf-8")
    except TypeError as error:
        raise Error(f"a config holds only numbers, text, lists and dicts: {error}") from None
    return path
