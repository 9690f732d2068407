// A click on a heading sorts its table by that column, and a second click turns the order round.
const SECONDS = { ns: 1e-9, us: 1e-6, ms: 1e-3, min: 60, h: 3600, days: 86400 };
const collator = new Intl.Collator("en", { numeric: true });

// The number that a cell such as "1,200", "<0.001", "3.1 ms" or "1.20 [1.10, 1.31]" begins with.
function number(text) {
  const [digits, unit] = text.replace(/[,<]/g, "").split(" ");
  return parseFloat(digits) * (SECONDS[unit] ?? 1) * (text.startsWith("<") ? 0.5 : 1);
}

function sort(heading) {
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  const compare = heading.matches(".number") ? (a, b) => number(a) - number(b) : collator.compare;
  const body = heading.closest("table").tBodies[0];
  const rows = [...body.rows].sort((...pair) => {
    const [a, b] = pair.map((row) => row.cells[heading.cellIndex].textContent);
    // Empty cells come last either way.
    return a && b ? direction * compare(a, b) : !a - !b;
  });
  body.append(...rows);
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
}

for (const heading of document.querySelectorAll("th")) heading.addEventListener("click", () => sort(heading));
