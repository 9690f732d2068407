#!/usr/bin/env python3
# /// script
# requires-python = ">=3.10"
# dependencies = ["selenium>=4.20"]
# ///
"""Opens a report in headless Chromium: test_report.py [KNIGHTSWEEP].

It needs `chromium` and `chromedriver` on PATH. KNIGHTSWEEP defaults to target/release/knightsweep.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from selenium.webdriver.chrome.options import Options
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.chrome.webdriver import WebDriver
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

HERE = Path(__file__).resolve().parent
BINARY = sys.argv[1] if len(sys.argv) > 1 else str(HERE.parents[1] / "target/release/knightsweep")
DESKTOP, PHONE = 1280, 375
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
CLIPPED_LABELS = """
return [...document.querySelectorAll("svg text")].filter(text => {
    const inner = text.getBoundingClientRect(), outer = text.closest("svg").getBoundingClientRect();
    return inner.left < outer.left || inner.right > outer.right || inner.top < outer.top || inner.bottom > outer.bottom;
}).map(text => text.textContent);
"""


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"{name} is not on PATH; on Debian, install chromium and chromium-driver")


def start_browser() -> WebDriver:
    options = Options()
    options.binary_location = program("chromium")
    for flag in FLAGS:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium refuses to start as root without it.
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return WebDriver(options=options, service=Service(program("chromedriver")))


class Report(unittest.TestCase):
    browser: WebDriver
    page: str

    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, folder)
        for arguments in (["run", HERE / "sweep.toml", "--quiet", "--out", folder], ["report", folder]):
            subprocess.run([BINARY, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
        # A copy, away from the files beside it, shows that the page needs none of them.
        cls.page = Path(shutil.copy(folder / "report/index.html", folder)).as_uri()
        cls.browser = start_browser()
        cls.addClassCleanup(cls.browser.quit)

    def open(self, width: int) -> None:
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width == PHONE}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.browser.get(self.page)

    def log(self, kind: str) -> list[str]:
        return [entry["message"] for entry in self.browser.execute("getLog", {"type": kind})["value"]]

    def test_it_logs_no_error_and_requests_nothing(self) -> None:
        self.open(DESKTOP)
        self.assertEqual(self.log("browser"), [])
        events = [json.loads(message)["message"] for message in self.log("performance")]
        urls = {event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"}
        self.assertEqual({url for url in urls if not url.startswith(("data:", "chrome:"))}, {self.page})

    def test_everything_fits_at_both_widths(self) -> None:
        for width in (DESKTOP, PHONE):
            with self.subTest(width=width):
                self.open(width)
                self.assertGreaterEqual(len(self.browser.find_elements(By.CSS_SELECTOR, "figure svg")), 8)
                self.assertLessEqual(self.browser.execute_script("return document.documentElement.scrollWidth"), width)
                self.assertEqual(self.browser.execute_script(CLIPPED_LABELS), [])

    def test_a_column_sorts_by_value_both_ways(self) -> None:
        self.open(DESKTOP)
        table = self.browser.find_element(By.CSS_SELECTOR, "#comparison-tour table")
        for heading in ("solved", "PAR2"):
            place = [cell.text for cell in table.find_elements(By.TAG_NAME, "th")].index(heading)
            for descending in (False, True):
                table.find_elements(By.CSS_SELECTOR, "th button")[place].click()
                values = column(table, place)
                self.assertGreater(len(set(values)), 1)
                self.assertEqual(values, sorted(values, reverse=descending))


def column(table: WebElement, place: int) -> list[float]:
    """The numbers that a reader sees in a column, with times in seconds."""
    units = {"": 1.0, "ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
    cells = [cell.text.partition(" ") for cell in table.find_elements(By.CSS_SELECTOR, f"td:nth-child({place + 1})")]
    return [float(number.replace(",", "")) * units[unit] for number, _, unit in cells]


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
