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
import shlex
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
DESKTOP, PHONE = 1280, 390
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
# The headings of the columns that do not fit beside the names that stick.
UNREADABLE_COLUMNS = """
return [...document.querySelectorAll(".scrolls")].flatMap(frame => {
    const cells = [...frame.querySelectorAll("th")];
    const stuck = cells.filter(cell => getComputedStyle(cell).position == "sticky");
    const room = stuck.reduce((room, cell) => room - cell.offsetWidth, frame.clientWidth);
    return cells.filter(cell => !stuck.includes(cell) && cell.offsetWidth > room).map(cell => cell.textContent);
});
"""
BROKEN_WORDS = r"""
return [...document.querySelectorAll("td.name, [role=rowheader]")].flatMap(cell => [...cell.childNodes])
    .filter(node => node.nodeType == Node.TEXT_NODE)
    .flatMap(node => [...node.data.matchAll(/\w+/g)].filter(word => {
        const range = new Range();
        range.setStart(node, word.index);
        range.setEnd(node, word.index + word[0].length);
        return range.getClientRects().length > 1;
    }).map(word => word[0]));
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
        self.log("performance")  # This drops the requests of earlier tests.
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

    def test_every_column_can_be_read_whole_on_a_phone(self) -> None:
        self.open(PHONE)
        self.assertEqual(self.browser.execute_script(UNREADABLE_COLUMNS), [])
        self.assertEqual(self.browser.execute_script(BROKEN_WORDS), [])
        frame = self.all(".scrolls:not(.loose)")[0]
        self.browser.execute_script("arguments[0].scrollLeft = 1e4", frame)
        self.assertAlmostEqual(frame.find_element(By.CSS_SELECTOR, "td.name").rect["x"], frame.rect["x"], delta=1)

    def test_the_first_screen_has_an_answer_with_bars_and_a_figure(self) -> None:
        self.open(DESKTOP)
        for selector in (".verdict", ".ranking .bar", ".answer figure svg"):
            box = self.all(selector)[0].rect
            self.assertLess(box["y"] + box["height"], 800)
        self.assertFalse(self.all("#findings li")[0].is_displayed())

    def test_a_legend_hides_and_isolates_a_curve(self) -> None:
        self.open(DESKTOP)
        figure = self.figure("tour-time-by-size-rect")
        entries = figure.find_elements(By.CSS_SELECTOR, ".switches *")

        def shown() -> set[str | None]:
            return {it.get_attribute("data-curve") for it in figure.find_elements(By.CSS_SELECTOR, "path:not(.off)")}

        every = shown()
        entries[0].click()
        self.assertEqual(every - shown(), {entries[0].get_attribute("data-curve")})
        ActionChains(self.browser).double_click(entries[1]).perform()
        self.assertEqual(shown(), {None, entries[1].get_attribute("data-curve")})
        ActionChains(self.browser).double_click(entries[1]).perform()
        self.assertEqual(shown(), every)

    def test_a_pinned_point_has_a_command_that_replays_it(self) -> None:
        self.open(DESKTOP)
        self.figure("tour-time-by-size-rect").find_elements(By.CSS_SELECTOR, ".points > *")[-1].click()
        ActionChains(self.browser).move_to_element(self.all("h1")[0]).perform()
        self.all("#pin .copy")[0].click()
        words = shlex.split(self.browser.execute_script("return getSelection().toString()"))
        self.assertIn("rect 10x10", subprocess.check_output([BINARY, *words[1:]], text=True))

    def test_arrow_keys_go_their_own_way_in_a_heat_map(self) -> None:
        self.open(DESKTOP)
        cells = self.figure("probability-by-start-rect-5x5-k-8").find_elements(By.CSS_SELECTOR, ".points > *")
        self.browser.execute_script("arguments[0].focus()", cells[0])
        for key, square in ((Keys.DOWN, "1, 0"), (Keys.RIGHT, "1, 1"), (Keys.UP, "0, 1"), (Keys.UP, "0, 1")):
            ActionChains(self.browser).send_keys(key).perform()
            self.assertIn(f"from ({square})", self.all("#tip")[0].text)

    def test_a_printed_table_repeats_its_heading(self) -> None:
        self.open(DESKTOP)
        self.browser.execute_script(
            "const body = document.querySelector('#comparison-tour tbody');"
            "for (let row = 0; row < 300; row++) body.append(body.rows[0].cloneNode(true));"
            "document.body.replaceChildren(body.closest('.scrolls'));"
        )
        pages = self.printed().split("\f")[:-1]
        self.assertTrue(len(pages) > 2 and all("PAR2" in page for page in pages))

    def test_a_live_page_reloads_and_keeps_its_place(self) -> None:
        live = self.folder / "live.html"
        live.write_text((self.folder / "index.html").read_text().replace("<body ", "<body data-live "))
        self.open(DESKTOP)
        self.browser.get(live.as_uri())
        self.all("summary")[0].click()
        self.browser.execute_script("scrollTo(0, 900); window.isOld = true")
        WebDriverWait(self.browser, 30).until(lambda it: it.execute_script("return !window.isOld && scrollY == 900"))
        self.assertTrue(self.all("details")[0].get_property("open"))

    def printed(self) -> str:
        a4 = {"paperWidth": 8.27, "paperHeight": 11.69}
        pdf = base64.b64decode(self.browser.execute_cdp_cmd("Page.printToPDF", a4)["data"])
        text = subprocess.run([program("pdftotext"), "-raw", "-", "-"], input=pdf, capture_output=True, check=True)
        return text.stdout.decode()

    def test_printing_on_a4_cuts_no_column_or_command(self) -> None:
        self.open(DESKTOP, "dark")
        printed = "".join(self.printed().split())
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
