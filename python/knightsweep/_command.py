"""Runs the `knightsweep` command that was installed with this package."""

import functools
import importlib.metadata
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence

BAD_INPUT = 2
NEGATIVE_OUTCOME = 1


class Error(Exception):
    """A command refused its input, or gave no answer. The message is the command's own."""


@functools.cache
def executable() -> str:
    files = importlib.metadata.files("knightsweep") or []
    return next(str(file.locate()) for file in files if file.name in ("knightsweep", "knightsweep.exe"))


def flags(options: Mapping[str, object]) -> list[str]:
    """Options as flags: `log_x=True` is `--log-x`, a list repeats its flag, and a dict gives `KEY=VALUE` for each."""
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            words += [f"{flag}={key}={text}" for key, text in value.items()]
        elif isinstance(value, tuple) and name in ("start", "end"):
            words.append(f"{flag}={value[0]},{value[1]}")
        elif isinstance(value, list | tuple):
            words += [f"{flag}={item}" for item in value]
        elif value is True:
            words.append(flag)
        elif value is False and name.startswith("log_"):
            words.append(f"{flag}=false")
        elif value is not None and value is not False:
            words.append(f"{flag}={value}")
    return words


def call(command: str, operands: Sequence[object], options: Mapping[str, object]) -> subprocess.CompletedProcess[str]:
    """Runs a command, and passes its warnings on to stderr as they come. Raises `Error` on bad input."""
    words = [executable(), command, *flags(options), "--", *map(str, operands)]
    said = ""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as stdout:
        # In a session of its own, the command gets one interrupt, from here, however Python was interrupted.
        with subprocess.Popen(
            words,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        ) as process:
            try:
                for line in process.stderr or ():
                    said += line
                    # The file that `export` says it wrote is a temporary one.
                    if "error: " not in said and not line.startswith("wrote "):
                        sys.stderr.write(line)
            except KeyboardInterrupt:
                process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
                process.communicate()
                raise
        stdout.seek(0)
        finished = subprocess.CompletedProcess(words, process.returncode, stdout.read(), said)
    _, mark, errors = said.partition("error: ")
    if finished.returncode == BAD_INPUT or finished.returncode < 0:
        raise Error(errors.strip() or f"knightsweep ended with status {finished.returncode}")
    if finished.returncode == NEGATIVE_OUTCOME and errors and not finished.stdout:
        raise Error(errors.strip())
    sys.stderr.write(mark + errors)
    return finished
