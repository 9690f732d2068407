"""Calls one function of a Python file for each request, and times the call. `call.rs` describes the exchange.

usage: driver.py FILE FUNCTION CLASS
"""

from __future__ import annotations
import __future__

import ast
import builtins
import gc
import importlib
import json
import math
import os
import sys
import threading
import time
import traceback
import types
from collections.abc import Callable, Iterator
from typing import Any, TextIO

PATH, FUNCTION, CLASS = sys.argv[1:]
FOLDER = os.path.dirname(os.path.abspath(PATH))
MODULE = "solution"
# Online judges import these modules, and all their names, before a solution. A later module's names win.
JUDGE_MODULES = [
    "typing",
    "sys",
    "re",
    "string",
    "random",
    "copy",
    "operator",
    "collections",
    "heapq",
    "bisect",
    "math",
    "itertools",
    "functools",
]
STACK_BYTES = 512 << 20
RECURSION_LIMIT = 1_000_000


def judge_names() -> dict[str, object]:
    modules = {name: importlib.import_module(name) for name in JUDGE_MODULES}
    names = {name: value for module in modules.values() for name, value in vars(module).items()}
    return {name: value for name, value in names.items() if name[0] != "_" and not hasattr(builtins, name)} | modules


def is_own_test(statement: ast.stmt) -> bool:
    """Whether a statement calls the function as the file loads. That takes time, and may fill a cache."""
    nodes = list(ast.walk(statement))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    is_calling = any(FUNCTION in (getattr(callee, "id", ""), getattr(callee, "attr", "")) for callee in called)
    return is_calling and not any(isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.Lambda)) for node in nodes)


def compile_statements() -> list[types.CodeType]:
    """Compiles each statement of the file on its own, so that one that fails, such as an `input()`, stops no other."""
    with open(PATH, "rb") as file:
        tree = ast.parse(file.read(), PATH)
    flags = compile(tree, PATH, "exec", dont_inherit=True).co_flags & __future__.annotations.compiler_flag
    kept = [ast.Module([statement], []) for statement in tree.body if not is_own_test(statement)]
    return [compile(module, PATH, "exec", flags, dont_inherit=True) for module in kept]


def describe(error: BaseException) -> str:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == PATH]
    return f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})" if lines else "")


def forget_neighbours() -> None:
    """Drops the modules that came from beside the file, with their caches."""
    for name, module in list(sys.modules.items()):
        home = os.path.join(FOLDER, name.split(".")[0])
        if (getattr(module, "__file__", None) or "").startswith((home + ".py", home + os.sep)):
            del sys.modules[name]


def load(statements: list[types.CodeType], implicit: dict[str, object]) -> tuple[dict[str, Any], str]:
    """Runs the file afresh. Returns its names, and a remark on the first statement that failed."""
    forget_neighbours()
    module = sys.modules[MODULE] = types.ModuleType(MODULE)
    vars(module).update(implicit, __file__=PATH)
    remark = ""
    for statement in statements:
        try:
            exec(statement, vars(module))
        except BaseException as error:
            remark = remark or f"; as the file loaded, {describe(error)}"
    sys.setrecursionlimit(RECURSION_LIMIT)
    return vars(module), remark


def find(names: dict[str, Any], implicit: dict[str, object]) -> Callable[..., object] | None:
    classes = [name for name, value in names.items() if isinstance(value, type) and value.__module__ == MODULE]
    for name in sorted(classes, key=lambda name: name != "Solution"):
        if CLASS in ("", name) and hasattr(names[name], FUNCTION):
            method: Callable[..., object] = getattr(names[name](), FUNCTION)
            return method
    return None if names.get(FUNCTION) is implicit.get(FUNCTION) else names.get(FUNCTION)


def argument(word: str) -> object:
    try:
        return json.loads(word) if word[-1].isdigit() else word
    except ValueError:
        return word


def plain(value: Any) -> object:
    """A value that JSON lacks, such as an array of NumPy or a fraction, as one that it has."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "__float__"):
        return float(value)
    return list(value) if hasattr(value, "__iter__") else vars(value)


def time_call(function: Callable[..., object], arguments: list[object], replies: TextIO) -> dict[str, object]:
    gc.collect()
    print("calling", file=replies, flush=True)
    began = time.perf_counter_ns()
    returned = function(*arguments)
    elapsed = time.perf_counter_ns() - began
    if isinstance(returned, Iterator):
        # A generator does its work only now.
        returned = list(returned)
        elapsed = time.perf_counter_ns() - began
    if isinstance(returned, float) and not math.isfinite(returned):
        returned = str(returned)
    return {"status": "solved", "returned": returned, "elapsed_ns": max(elapsed, 1)}


def failure(detail: str) -> str:
    return json.dumps({"status": "error", "detail": detail})


def answer(request: str, statements: list[types.CodeType], implicit: dict[str, object], replies: TextIO) -> str:
    names, remark = load(statements, implicit)
    try:
        function = find(names, implicit)
        if function is None:
            return failure(f"not built: the file has no function or method {FUNCTION}{remark}")
        return json.dumps(time_call(function, [argument(word) for word in request.split()[2:]], replies), default=plain)
    except BaseException as error:
        return failure(describe(error) + remark)


def serve(requests: TextIO, replies: TextIO) -> None:
    implicit, printed = judge_names(), sys.stdout
    sys.path[0] = FOLDER
    gc.freeze()
    try:
        statements, fault = compile_statements(), ""
    except (SyntaxError, ValueError) as error:
        statements, fault = [], failure(f"not built: {describe(error)}")
    for request in requests:
        reply = fault or answer(request, statements, implicit, replies)
        printed.flush()
        print(reply, file=replies, flush=True)


def main() -> None:
    # The file gets an empty stdin, and prints to stderr, so that it cannot disturb the exchange.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    threading.stack_size(STACK_BYTES)
    server = threading.Thread(target=serve, args=(requests, replies))
    server.start()
    server.join()


if __name__ == "__main__":
    main()
