"""How well `plan --pilot` foretells a sweep's time and disk, and what `skip_after` saves.

usage: python3 benches/pilot.py BINARY [PILOTS]

Each sweep is run in full, and then piloted PILOTS times for a tenth of the time that it took.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ORDINARY = """time_limit = "500ms"
[[tour]]
n = "5..2560 times 2"
solvers = ["backtracking", "pruned"]
[[count]]
n = "4..20"
[[probability]]
n = 8
k = "2..40 step 2"
solvers = "recursive"
"""
SWEEPS = {
    "ordinary": ORDINARY,
    "ordinary, skip_after = 2": "skip_after = 2\n" + ORDINARY,
    "searches from every start": """time_limit = "100ms"
[[tour]]
m = "4..7"
n = "5..8"
starts = "all"
solvers = ["backtracking", "warnsdorff-backtracking", "warnsdorff"]
""",
    "tables that grow": """time_limit = "300ms"
[[probability]]
shapes = ["rect", "disc", "ell"]
n = "8..512 times 2"
k = "4..16384 times 4"
solvers = ["dp", "dp-plain"]
""",
    "holes": """time_limit = "50ms"
[[tour]]
shapes = ["balanced-holes:2%", "balanced-holes:8%"]
n = "10..120 step 10"
board_seeds = "1..25"
solvers = ["warnsdorff-backtracking:roth", "rotation", "auto"]
""",
    "long limits, no time-out": """[[tour]]
n = "100..1000 step 100"
starts = ["corner", "center"]
solvers = ["warnsdorff:roth", "warnsdorff:pohl", "construct"]
[[tour]]
n = "5..12"
orders = "all"
solvers = "warnsdorff"
""",
}


def main(binary: str, pilots: int) -> None:
    within, held, total = 0, 0, 0
    for name, text in SWEEPS.items():
        with tempfile.TemporaryDirectory() as scratch:
            config, out = Path(scratch) / "sweep.toml", Path(scratch) / "out"
            config.write_text(text)
            began = time.perf_counter()
            subprocess.run([binary, "run", config, "--out", out, "--quiet"], check=True, capture_output=True)
            seconds = time.perf_counter() - began
            disk = sum(file.stat().st_size for file in out.glob("*.csv"))
            print(f"{name}: {seconds:.1f} s", flush=True)
            for _ in range(pilots):
                command = [binary, "plan", str(config), "--pilot", f"{seconds / 10:.3f}s", "--format", "json"]
                plan = json.loads(subprocess.check_output(command))
                ratio, low, high = (plan[f"estimate{end}_s"] / seconds for end in ("", "_low", "_high"))
                print(f"  time {ratio:.2f} [{low:.2f}, {high:.2f}], disk {plan['estimate_disk_bytes'] / disk:.2f}")
                within += 1 / 1.5 <= ratio <= 1.5
                held += low <= 1 <= high
                total += 1
    print(f"within a factor of 1.5: {within} of {total}; the interval held the truth: {held} of {total}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 3)
