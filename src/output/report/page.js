// Sorting, sticky row names, tips, pins, legends, downloads and reloading. The page can be read without any of it.
const SECONDS = { ns: 1e-9, us: 1e-6, ms: 1e-3, min: 60, h: 3600, days: 86400 };
const collator = new Intl.Collator("en", { numeric: true });
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// The number that a cell such as "1,200", "<0.001", "3.1 ms" or "1.20 [1.10, 1.31]" begins with.
function number(text) {
  const [digits, unit] = text.replace(/[,<]/g, "").split(" ");
  return parseFloat(digits) * (SECONDS[unit] ?? 1) * (text.startsWith("<") ? 0.5 : 1);
}

// The logarithm of the number in an outcome such as "solved, 1,728 tours", "solved, 2e-7" or "solved, 10^-400.5".
function magnitude(outcome) {
  const answer = outcome.split(", ")[1] ?? "";
  return answer.startsWith("10^") ? parseFloat(answer.slice(3)) : Math.log10(number(answer));
}

// A click on a heading sorts its table by that column, and a second click turns the order round.
function sort(heading) {
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  const value = heading.textContent === "outcome" ? magnitude : heading.matches(".number") ? number : () => NaN;
  const body = heading.closest("table").tBodies[0];
  const rows = [...body.rows].sort((...pair) => {
    const texts = pair.map((row) => row.cells[heading.cellIndex].textContent);
    const [a, b] = texts.map(value);
    // Cells that are empty or have no number come last either way.
    return !texts[0] - !texts[1] || isNaN(a) - isNaN(b) || direction * (a - b || collator.compare(...texts));
  });
  body.append(...rows);
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
}
for (const heading of all("th")) heading.addEventListener("click", () => sort(heading));

// A long name may break after a sign that joins its parts, and never inside a word.
for (const { lastChild: name } of all("td.name, [role='rowheader']")) {
  name?.replaceWith(...name.data.split(/(?<=[:+@_])/).flatMap((part) => [part, document.createElement("wbr")]));
}

// A second column of names sticks beside the first. Names stick only if every other column fits beside them.
const widths = new ResizeObserver((entries) => {
  for (const { target: frame } of entries) {
    const width = (cell) => cell.offsetWidth;
    const names = all("th.name", frame).map(width);
    const widest = Math.max(...all("th:not(.name)", frame).map(width));
    frame.style.setProperty("--first", `${names[0]}px`);
    frame.classList.toggle("loose", names.reduce((sum, name) => sum + name, widest) > frame.clientWidth);
  }
});
for (const frame of all(".scrolls")) widths.observe(frame);

const tip = document.getElementById("tip");

// Markers may lie one on another, so a tip tells of every point at its place.
function showTip({ target }) {
  const isHere = (point) => ["x", "y"].every((axis) => point.getAttribute(axis) === target.getAttribute(axis));
  const here = [target, ...all("rect:not(.off)", target.parentNode).filter((point) => point !== target && isHere(point))];
  const more = here.length > 4 ? [`and ${here.length - 4} more here`] : [];
  tip.textContent = [...here.slice(0, 4).map((point) => point.getAttribute("aria-label")), ...more].join("\n\n");
  showBeside(tip, target);
}

// Shows a box above a point, or below it where there is no room.
function showBeside(box, point) {
  box.style.left = 0;
  box.hidden = false;
  const at = point.getBoundingClientRect();
  const left = Math.min(at.left + (at.width - box.offsetWidth) / 2, document.documentElement.clientWidth - box.offsetWidth);
  const top = at.top > box.offsetHeight + 6 ? at.top - box.offsetHeight - 6 : at.bottom + 6;
  box.style.left = `${Math.max(left, 0) + scrollX}px`;
  box.style.top = `${top + scrollY}px`;
}

const pin = document.getElementById("pin");

// A point's text ends with a case and its id, from which the command that replays the case is made.
function pinPoint({ target }) {
  const text = target.getAttribute("aria-label");
  const [solver, id] = text.split("\n").slice(-2);
  pin.querySelector("p").textContent = text;
  pin.querySelector("code").textContent = `${document.body.dataset.show} ${id}${solver.includes("external:") ? " --trust" : ""}`;
  tip.hidden = true;
  showBeside(pin, target);
}
pin.querySelector(".close").addEventListener("click", () => (pin.hidden = true));
pin.querySelector(".copy").addEventListener("click", () => {
  // The clipboard's newer interface is refused to a page that was opened as a file in some browsers.
  getSelection().selectAllChildren(pin.querySelector("code"));
  document.execCommand("copy");
});
addEventListener("keydown", ({ key }) => key === "Escape" && (tip.hidden = pin.hidden = true));

const DIRECTIONS = { ArrowLeft: ["x", "y", -1], ArrowRight: ["x", "y", 1], ArrowUp: ["y", "x", -1], ArrowDown: ["y", "x", 1] };

// In a heat map, the nearest cell of the same row or column that lies in the key's direction. On curves, the next point.
function neighbour(point, points, key) {
  const [along, across, sign] = DIRECTIONS[key];
  if (point.dataset.curve) return points[points.indexOf(point) + sign];
  const distance = (other) => sign * (other.getAttribute(along) - point.getAttribute(along));
  const inLine = points.filter((other) => other.getAttribute(across) === point.getAttribute(across) && distance(other) > 0);
  return inLine.sort((one, other) => distance(one) - distance(other))[0];
}

// Tab stops once among a figure's points, and the arrow keys go through them.
function moveFocus(event) {
  const { target, key } = event;
  const points = all("rect:not(.off)", target.parentNode);
  if (key === "Enter") pinPoint(event);
  const next = key in DIRECTIONS ? neighbour(target, points, key) : { Home: points[0], End: points.at(-1) }[key];
  if (key in DIRECTIONS || next) event.preventDefault();
  if (!next) return;
  target.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

function setCurve(entry, isOn) {
  entry.setAttribute("aria-checked", isOn);
  const parts = all(`[data-curve="${entry.dataset.curve}"]:not([role="switch"])`, entry.closest("figure"));
  for (const part of parts) part.classList.toggle("off", !isOn);
}
const isOn = (entry) => entry.getAttribute("aria-checked") === "true";

// A click hides a curve or shows it. A double click, or one with Shift, shows it alone, or else all of them again.
function switchCurve({ target, shiftKey, detail }) {
  if (!shiftKey && detail < 2) return setCurve(target, !isOn(target));
  const entries = [...target.parentNode.children];
  const isAlone = entries.every((entry) => entry === target || !isOn(entry));
  for (const entry of entries) setCurve(entry, isAlone || entry === target);
}

// On the figure, since Chromium makes a tab stop of any SVG element that listens for the focus.
for (const figure of all("figure")) {
  const onPoint = (type, act) => figure.addEventListener(type, (event) => event.target.matches(".points *") && act(event));
  for (const type of ["pointerover", "focusin"]) onPoint(type, showTip);
  for (const type of ["pointerout", "focusout"]) onPoint(type, () => (tip.hidden = true));
  onPoint("keydown", moveFocus);
  onPoint("click", pinPoint);
  const onSwitch = (type, act) => figure.addEventListener(type, (event) => event.target.matches(".switches *") && act(event));
  onSwitch("click", switchCurve);
  onSwitch("keydown", (event) => event.key === "Enter" && switchCurve(event));
}

function svgFile(figure) {
  const copy = figure.querySelector("svg").cloneNode(true);
  for (const layer of all(".points, .switches", copy)) layer.remove();
  copy.setAttribute("role", "img");
  return new XMLSerializer().serializeToString(copy);
}

// The files are made from the page itself, which may have been sent without those beside it.
for (const link of all("a.figure-file")) {
  const { csv } = link.dataset;
  const file = csv ? new Blob([csv], { type: "text/csv" }) : new Blob([svgFile(link.closest("figure"))], { type: "image/svg+xml" });
  link.download = link.getAttribute("href");
  link.href = URL.createObjectURL(file);
}

addEventListener("beforeprint", () => all("details").forEach((details) => (details.open = true)));

// The page of a live sweep reloads itself, and keeps its scroll position, the open sections and the hidden curves.
const RELOAD_MILLISECONDS = 5000;
const nameOf = (entry) => `${entry.closest("figure").querySelector("a")?.download} ${entry.getAttribute("aria-label")}`;
const view = JSON.parse(sessionStorage.getItem(location.href));
sessionStorage.removeItem(location.href);
if (view) {
  all("details").forEach((details, index) => (details.open = view.opened[index]));
  for (const entry of all(".switches *")) if (view.hidden.includes(nameOf(entry))) setCurve(entry, false);
  scrollTo(0, view.scrollY);
}

function reload() {
  // A reader who has pinned a point or selected text is in the middle of something.
  if (!pin.hidden || !getSelection().isCollapsed) return;
  const hidden = all(".switches *").filter((entry) => !isOn(entry)).map(nameOf);
  sessionStorage.setItem(location.href, JSON.stringify({ scrollY, hidden, opened: all("details").map((it) => it.open) }));
  location.reload();
}
if ("live" in document.body.dataset) setInterval(reload, RELOAD_MILLISECONDS);
