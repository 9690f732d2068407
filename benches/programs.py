"""Trivial cases a second of a `lines` program, beside the same program started for each sample.

usage: python3 benches/programs.py BINARY
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 3
SOURCES = {
    "giver.c": """#include <stdio.h>
int main(void) {
    static char line[1 << 16];
    while (fgets(line, sizeof line, stdin)) {
        puts("{\\"status\\": \\"gave_up\\"}");
        fflush(stdout);
    }
}
""",
    "giver.py": """import sys
for line in sys.stdin:
    print('{"status": "gave_up"}', flush=True)
""",
}
# The command, and the cases for a process each and for `lines`.
PROGRAMS = {"C": (["./giver"], 2_000, 60_000), "Python": ([sys.executable, "giver.py"], 150, 60_000)}


def cases_a_second(binary: str, folder: Path, command: list[str], protocol: str, cases: int) -> float:
    config = folder / "sweep.toml"
    config.write_text(
        f'repeats = 1\n[external.giver]\nprotocol = "{protocol}"\ncommand = {command!r}\nseeded = true\n'
        f'[[tour]]\nn = 5\nseeds = "1..{cases}"\nsolvers = "external:giver"\n'
    )
    began = time.perf_counter()
    subprocess.run([binary, "run", config, "--out", folder / "out", "--fresh", "--quiet"], check=True)
    return cases / (time.perf_counter() - began)


def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, text in SOURCES.items():
            (folder / name).write_text(text)
        subprocess.run(["cc", "-O2", "-o", "giver", "giver.c"], cwd=folder, check=True)
        for language, (command, few, many) in PROGRAMS.items():
            started, kept = 0.0, 0.0
            for _ in range(ROUNDS):
                started = max(started, cases_a_second(binary, folder, command, "json", few))
                kept = max(kept, cases_a_second(binary, folder, command, "lines", many))
            print(f"{language}: {started:,.0f} with a process each, {kept:,.0f} with lines: {kept / started:.0f}x")


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()))
