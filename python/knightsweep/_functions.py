"""Carries a Python function into the processes of a sweep, as a `lines` program. Run as a module, it is that program."""

import functools
import inspect
import json
import os
import pickle
import sys
import threading
import time
import traceback
import types
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, TextIO

import cloudpickle

Solver = Callable[..., object]

STACK_BYTES = 512 << 20
RECURSION_LIMIT = 1_000_000


def cached(function: Solver, options: dict[str, Any]) -> Solver:
    wrapper: Solver = functools.lru_cache(**options)(function)
    return wrapper


def reduce_code(code: types.CodeType) -> object:
    # A notebook names each cell's file anew in each session, which must not make a new solver of the function.
    reduce = cloudpickle.Pickler.dispatch_table[types.CodeType]
    return reduce(code.replace(co_filename="<solver>", co_firstlineno=1))


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]  # cloudpickle has no type annotations.
    dispatch_table: ClassVar[Mapping[type, Any]] = ChainMap(
        {types.CodeType: reduce_code}, cloudpickle.Pickler.dispatch_table
    )

    def reducer_override(self, value: Any) -> object:
        # A function with `@cache` would be saved by its name, which means nothing outside a notebook.
        if isinstance(value, functools._lru_cache_wrapper) and is_users(value.__module__):
            return cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def is_users(module: str) -> bool:
    """Whether a module is the user's own work, which may change, and not an installed library."""
    path = getattr(sys.modules.get(module), "__file__", None) or ""
    is_installed = "site-packages" in path or path.startswith((sys.prefix, sys.base_prefix))
    return module == "__main__" or (path.endswith(".py") and not is_installed)


def save(function: Solver, path: Path) -> None:
    """Saves a function with all the user's code that it needs, so that an edit of any of it changes the file."""
    modules = [module for name, module in list(sys.modules.items()) if is_users(name) and name == module.__name__]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        with path.open("wb") as file:
            Pickler(file).dump(function)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def reply_to(request: dict[str, Any], saved: bytes) -> dict[str, object]:
    # Each sample has a new copy of the function, so that no cache carries over.
    function = pickle.loads(saved)
    fields = {"m": request["rows"], "n": request["cols"], **request, **request["params"]}
    arguments = {name: fields[name] for name in inspect.signature(function).parameters if name in fields}
    began = time.perf_counter_ns()
    returned = function(**arguments)
    returned = list(returned) if isinstance(returned, Iterator) else returned
    elapsed = max(time.perf_counter_ns() - began, 1)
    reply = returned if isinstance(returned, dict) else {"status": "solved", "returned": returned}
    return {"elapsed_ns": elapsed, **reply}


def plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else float(value)


def serve(saved: bytes, replies: TextIO) -> None:
    for line in sys.stdin:
        try:
            reply = json.dumps(reply_to(json.loads(line), saved), default=plain, allow_nan=False)
        except Exception as error:  # noqa: BLE001  # Whatever the function raises is its case's error.
            reply = json.dumps({"status": "error", "detail": traceback.format_exception_only(error)[-1]})
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    # The function prints to stderr, where that cannot be taken for a reply.
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.setrecursionlimit(RECURSION_LIMIT)
    threading.stack_size(STACK_BYTES)
    threading.Thread(target=serve, args=(Path(sys.argv[1]).read_bytes(), channel)).start()
