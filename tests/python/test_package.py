"""Tests the installed package, away from the checkout: python test_package.py."""

import contextlib
import io
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import knightsweep
import nbclient
import nbformat

ROOT = Path(__file__).resolve().parents[2]
NOTEBOOK = ROOT / "examples/notebook.ipynb"

SLOW_SWEEP = """
import functools, time, knightsweep
@functools.cache
def quarter(depth):
    return quarter(depth - 1) if depth else 0.25
def slow(seed):
    time.sleep(0.05)
    assert quarter.cache_info().currsize == 0
    return quarter(3)
block = {"n": 3, "k": 1, "seeds": "1..40", "solvers": "external:slow"}
cases = knightsweep.run({"repeats": 1, "probability": block}, out="out", solvers={"slow": slow}, jobs=1)
assert list(cases.status) == ["solved"] * 40, cases.detail
"""


class Package(unittest.TestCase):
    def setUp(self):
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))
        self.enterContext(contextlib.redirect_stderr(io.StringIO()))

    def test_single_questions(self):
        self.assertEqual(knightsweep.tour(8, closed=True, start=(2, 3)).shape, (64, 2))
        self.assertIsNone(knightsweep.tour(4))
        self.assertEqual(knightsweep.probability(3, k=2), 0.0625)
        self.assertEqual(knightsweep.count(6, closed=True), 19724)
        self.assertGreater(knightsweep.count("3x100", closed=True), 2**128)

    def test_bad_input_and_no_answer_raise_the_commands_message(self):
        with self.assertRaisesRegex(knightsweep.Error, "did you mean `warnsdorff`"):
            knightsweep.run({"tour": [{"n": 5, "solvers": ["warnsdorf"]}]})
        with self.assertRaisesRegex(knightsweep.Error, "node_limit"):
            knightsweep.tour(8, solver="backtracking", node_limit=10)

    def test_a_sweep_goes_from_a_dict_to_frames_and_a_figure(self):
        cases = knightsweep.run({"tour": [{"n": range(5, 9), "solvers": ["warnsdorff", "auto"]}]}, out="out", label="a")
        self.assertEqual((len(cases), set(cases.label)), (8, {"a"}))
        self.assertEqual(len(knightsweep.load("out", where="n > 6")), 4)
        self.assertEqual(len(knightsweep.compare("out", by=["n"])), 8)
        figure = knightsweep.plot("out", x="n", y="time", rename={"auto": "Best"}, log_y=False)
        self.assertIn(">Best<", figure._repr_svg_())
        figure.save("time.pdf")
        self.assertEqual(Path("time.pdf").read_bytes()[:4], b"%PDF")

    def test_a_function_gets_the_fields_and_parameters_that_it_names_and_is_judged(self):
        def guess(rows, k, a, unused=1):
            print({"probability": 1})
            return a if rows == 3 and k == 1 else 1 / 0

        block = {"n": [3, 4], "k": 1, "solvers": "external:guess", "params": {"a": [0.25, 0.5]}}
        cases = knightsweep.run({"probability": [block]}, solvers={"guess": guess})
        self.assertEqual(list(cases.status), ["solved", "invalid", "error", "error"])
        self.assertIn("ZeroDivisionError", cases.detail[2])
        self.assertEqual(list(knightsweep.grade("results/notebook").verdict), ["crashed", "wrong"])

    def test_an_interrupt_leaves_a_folder_that_a_new_session_resumes(self):
        first = subprocess.Popen([sys.executable, "-c", SLOW_SWEEP], stderr=subprocess.PIPE, text=True)
        results = Path("out/results.csv")
        while first.poll() is None and not (results.exists() and results.read_text().count("\n") > 2):
            time.sleep(0.02)
        first.send_signal(signal.SIGINT)
        self.assertIn("KeyboardInterrupt", first.communicate()[1])
        second = subprocess.run([sys.executable, "-c", "\n" + SLOW_SWEEP], capture_output=True, text=True, check=False)
        self.assertEqual(second.returncode, 0, second.stderr)
        self.assertIn("done before", second.stderr)

    def test_the_guide_prints_what_it_shows(self):
        script, output = (ROOT / "docs/guides/python.md").read_text().split("```")[1:4:2]
        Path("guide.py").write_text(script.removeprefix("python\n"))
        ran = subprocess.run([sys.executable, "guide.py"], capture_output=True, text=True, check=False)
        self.assertEqual(ran.stdout, output.removeprefix("text\n"), ran.stderr)
        self.assertTrue(Path("time.pdf").exists())

    def test_the_example_notebook_runs_and_shows_its_figure(self):
        notebook = nbclient.execute(nbformat.read(NOTEBOOK, as_version=4), cwd=".")
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        self.assertTrue(any("image/svg+xml" in output.get("data", {}) for output in outputs))
        cases = knightsweep.load("results/mine", where="solver == external:mine")
        self.assertEqual(set(cases.status), {"solved", "gave_up"})


if __name__ == "__main__":
    unittest.main()
