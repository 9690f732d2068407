"""Sweeps of knight's tours and probabilities, from Python.

Each function runs the `knightsweep` command of the same name. Further keyword arguments are that command's flags, with
`_` for `-`, as in `jobs=4`, `where="n > 8"`, `by=["n", "shape"]` or `rename={"warnsdorff:roth": "Roth"}`.
"""

import json
import os
import tempfile
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._command import Error, call

# A sweep's processes import this package, and need none of the large libraries.
if TYPE_CHECKING:
    import numpy
    import numpy.typing
    import pandas

__all__ = ["Error", "Figure", "compare", "count", "grade", "load", "plot", "probability", "run", "tour"]

Folder = str | os.PathLike[str]
Board = int | str


def run(
    config: Mapping[str, Any] | Folder,
    out: Folder | None = None,
    solvers: Mapping[str, Callable[..., object]] | None = None,
    **options: object,
) -> "pandas.DataFrame":
    """Runs a sweep, or carries on where it stopped, and returns its cases as `load` does.

    `config` is a TOML file, or a dict with the same keys. Each of `solvers` becomes `external:NAME`, and is called with
    the request's fields that its own parameters name. After an interrupt, the same call resumes.
    """
    from ._config import write

    if isinstance(config, Mapping):
        out = out or Path("results", "notebook")
        path = write(config, solvers or {}, Path(), Path(out).resolve().name)
    elif solvers:
        path = Path(config)
        out = out or Path("results", path.stem)
        try:
            table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise Error(f"cannot read {path}: {error}") from None
        path = write(table, solvers, path.parent, Path(out).resolve().name)
    else:
        path = Path(config)
    call("run", [path], {"out": out, "format": "json", **options})
    return load(out or Path("results", path.stem))


def load(folders: Folder | Sequence[Folder], **options: object) -> "pandas.DataFrame":
    """The cases of one or more results folders, with the columns of `export`."""
    import pandas

    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "cases.parquet")
        call("export", _each(folders), {"out": file, **options})
        return pandas.read_parquet(file)


def compare(folder: Folder, **options: object) -> "pandas.DataFrame":
    """Each solver's success and time against a baseline, with the columns of `compare --format csv`."""
    return _table("compare", folder, options)


def grade(folder: Folder, **options: object) -> "pandas.DataFrame":
    """A verdict on each of your own solvers, with its smallest failing case."""
    return _table("grade", folder, options)


class Figure:
    """A figure of `plot`. It shows itself in a notebook."""

    def __init__(self, folders: Folder | Sequence[Folder], options: Mapping[str, object]) -> None:
        self._folders = [Path(folder).absolute() for folder in _each(folders)]
        self._options = options
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "figure.svg")
            self.save(file)
            self._svg = file.read_text(encoding="utf-8")

    def save(self, path: Folder) -> None:
        """Draws the figure into an .svg, .pdf or .png file, with its points in a .csv beside it."""
        call("plot", self._folders, {**self._options, "out": path})

    def _repr_svg_(self) -> str:
        return self._svg


def plot(folders: Folder | Sequence[Folder], **options: object) -> Figure:
    """Draws one figure, as in `plot(folder, x="n", y="success")`."""
    return Figure(folders, options)


def tour(board: Board, **options: object) -> "numpy.typing.NDArray[numpy.int64] | None":
    """A tour as an array of (row, col), or None where there is none. `board` is a side, "6x8" or a mask file."""
    import numpy

    row = _answer("tour", board, options)
    return None if row["status"] == "no_tour" else numpy.array(row["path"], dtype=numpy.int64)


def probability(board: Board, k: int, **options: object) -> float:
    """The chance that the piece is still on the board after k random moves."""
    return float(_answer("probability", board, {"k": k, **options})["probability"])


def count(board: Board, **options: object) -> int:
    """The number of tours, each direction apart."""
    return int(_answer("count", board, options)["tours"])


def _each(folders: Folder | Sequence[Folder]) -> Sequence[Folder]:
    return [folders] if isinstance(folders, str | os.PathLike) else folders


def _table(command: str, folder: Folder, options: Mapping[str, object]) -> "pandas.DataFrame":
    import pandas

    lines = call(command, [folder], {**options, "format": "json"}).stdout.splitlines()
    return pandas.DataFrame([json.loads(line) for line in lines])


def _answer(command: str, board: Board, options: Mapping[str, object]) -> dict[str, Any]:
    """The row of a single question, which must have been decided."""
    lines = call(command, [board], {**options, "format": "json"}).stdout.splitlines()
    if len(lines) != 1:
        raise Error(f"that is {len(lines)} questions; ask one, or use `run`")
    row: dict[str, Any] = json.loads(lines[0])
    if row["status"] not in ("solved", "no_tour"):
        raise Error(f"{row['solver']} gave no answer: {row['status']} {row['detail'] or ''}".strip())
    return row
