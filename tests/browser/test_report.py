#!/usr/bin/env python3
# /// script
# requires-python = ">=3.10"
# dependencies = ["selenium>=4.20"]
# ///
"""Opens a report in headless Chromium: test_report.py [KNIGHTSWEEP].

It needs `chromium`, `chromedriver` and `pdftotext` on PATH. KNIGHTSWEEP defaults to target/release/knightsweep.
"""

import base64
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import xml.etree.ElementTree as ET
from pathlib import Path

from selenium.webdriver.chrome.options import Options
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.chrome.webdriver import WebDriver
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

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
COLOURS = """
const style = selector => getComputedStyle(document.querySelector(selector));
const page = style("body");
return [page.backgroundColor, style("figure svg rect").fill, page.color, style("figure svg text").fill];
"""


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"{name} is not on PATH; on Debian, see .ci/run for its package")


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
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, folder)
        for arguments in (["run", HERE / "sweep.toml", "--quiet", "--out", folder], ["report", folder]):
            subprocess.run([BINARY, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
        # A copy, away from the files beside it, shows that the page needs none of them.
        cls.page = Path(shutil.copy(folder / "report/index.html", folder)).as_uri()
        cls.browser = start_browser()
        cls.addClassCleanup(cls.browser.quit)

    def open(self, width: int, scheme: str = "light") -> None:
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width == PHONE}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.browser.get(self.page)

    def all(self, selector: str) -> list[WebElement]:
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def figure(self, name: str) -> WebElement:
        return self.all(f'figure:has([download="{name}.svg"])')[0]

    def log(self, kind: str) -> list[str]:
        return [entry["message"] for entry in self.browser.execute("getLog", {"type": kind})["value"]]

    def test_it_logs_no_error_and_requests_nothing(self) -> None:
        self.open(DESKTOP)
        self.assertEqual(self.log("browser"), [])
        events = [json.loads(message)["message"] for message in self.log("performance")]
        urls = {event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"}
        self.assertEqual({url for url in urls if not url.startswith(("data:", "blob:", "chrome:"))}, {self.page})

    def test_everything_fits_at_both_widths(self) -> None:
        for width in (DESKTOP, PHONE):
            with self.subTest(width=width):
                self.open(width)
                self.assertGreaterEqual(len(self.all("figure > svg")), 20)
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

    def test_outcomes_sort_by_their_numbers(self) -> None:
        self.open(DESKTOP)
        table = self.all("#probability table:has(code)")[0]
        for descending in (False, True):
            table.find_elements(By.CSS_SELECTOR, "th button")[2].click()
            answers = [cell.text.split(", ")[1] for cell in table.find_elements(By.CSS_SELECTOR, "td:nth-child(3)")]
            logs = [float(text[3:]) if text.startswith("10^") else math.log10(float(text)) for text in answers]
            self.assertGreater(len(set(logs)), 3)
            self.assertEqual(logs, sorted(logs, reverse=descending))

    def test_a_point_tells_of_itself_on_hover_and_on_focus(self) -> None:
        self.open(DESKTOP)
        tip = self.all("#tip")[0]
        points = self.figure("tour-time-by-size-rect").find_elements(By.CSS_SELECTOR, ".points > *")
        self.assertFalse(tip.is_displayed())
        ActionChains(self.browser).move_to_element(points[-1]).perform()
        self.assertRegex(tip.text, r"squares = 100: [\d.]+ .?s.*\n.* on rect 10x10 from .*\nc[0-9a-f]{16}")
        ActionChains(self.browser).move_to_element(self.all("h1")[0]).perform()
        self.assertFalse(tip.is_displayed())

        self.browser.execute_script("arguments[0].focus()", self.all("figure:has(+ figure) [download$=csv]")[0])
        ActionChains(self.browser).send_keys(Keys.TAB).perform()
        self.assertEqual(self.browser.switch_to.active_element.tag_name, "rect")
        self.browser.execute_script("arguments[0].focus()", points[0])
        self.assertIn("warnsdorff on rect 5x5", tip.text)
        ActionChains(self.browser).send_keys(Keys.ARROW_RIGHT).perform()
        self.assertIn("warnsdorff on rect 6x6", tip.text)

    def test_heat_maps_show_significant_digits(self) -> None:
        self.open(DESKTOP)
        name = "probability-by-start-rect-5x5-k-8"
        corner = float((self.folder / f"report/{name}.csv").read_text().splitlines()[1].split(",")[2])
        self.assertLess(corner, 0.01)
        self.assertIn(f"{corner:#.3g}", [text.text for text in self.figure(name).find_elements(By.TAG_NAME, "text")])

    def test_row_names_stay_in_view_on_a_phone(self) -> None:
        self.open(PHONE)
        for frame in self.all(".scrolls"):
            self.browser.execute_script("arguments[0].scrollLeft = 1e4", frame)
            names = [cell.rect for cell in frame.find_elements(By.CSS_SELECTOR, "tbody tr:first-child .name")]
            edge = frame.rect["x"]
            for name in names:
                self.assertAlmostEqual(name["x"], edge, delta=1)
                edge += name["width"]
            self.assertTrue(names and edge < 0.7 * PHONE, edge)

    def test_printing_on_a4_cuts_no_column_or_command(self) -> None:
        self.open(DESKTOP, "dark")
        a4 = {"paperWidth": 8.27, "paperHeight": 11.69}
        pdf = base64.b64decode(self.browser.execute_cdp_cmd("Page.printToPDF", a4)["data"])
        text = subprocess.run([program("pdftotext"), "-raw", "-", "-"], input=pdf, capture_output=True, check=True)
        printed = "".join(text.stdout.decode().split())
        wanted = "return [...document.querySelectorAll('code, tr')].map(element => element.textContent)"
        self.assertEqual([it for it in self.browser.execute_script(wanted) if "".join(it.split()) not in printed], [])

    def test_downloads_need_no_file_beside_the_page(self) -> None:
        self.open(DESKTOP)
        name, downloads = "tour-success-by-size-rect", self.folder / "downloads"
        self.browser.execute_cdp_cmd("Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(downloads)})
        for link in self.figure(name).find_elements(By.TAG_NAME, "a"):
            link.click()
        WebDriverWait(self.browser, 30).until(lambda _: len(list(downloads.glob(f"{name}.???"))) == 2)
        folders = (downloads, self.folder / "report")
        self.assertEqual(*((folder / f"{name}.csv").read_bytes() for folder in folders))
        self.assertEqual(*(ET.canonicalize(from_file=folder / f"{name}.svg") for folder in folders))

    def test_a_dark_page_has_dark_figures(self) -> None:
        for scheme, expected in (("light", [True, True, False, False]), ("dark", [False, False, True, True])):
            self.open(DESKTOP, scheme)
            reds = [int(re.findall(r"\d+", colour)[0]) for colour in self.browser.execute_script(COLOURS)]
            self.assertEqual([red > 128 for red in reds], expected)


def column(table: WebElement, place: int) -> list[float]:
    """The numbers that a reader sees in a column, with times in seconds."""
    units = {"": 1.0, "ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
    cells = [cell.text.partition(" ") for cell in table.find_elements(By.CSS_SELECTOR, f"td:nth-child({place + 1})")]
    return [float(number.replace(",", "")) * units[unit] for number, _, unit in cells]


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
