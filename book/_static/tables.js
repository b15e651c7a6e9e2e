// Keep every table readable: stacked on a phone if it is too wide, and with a filter if it is long.
document.addEventListener("DOMContentLoaded", () => {
  "use strict";

  const LONG = 25;
  const MOST_NAME_COLUMNS = 4;
  const phone = matchMedia("(max-width: 767px)");
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  /** How many of the first columns it takes to tell the rows apart. */
  function nameColumns(texts) {
    const distinct = (count) => new Set(texts.map((row) => row.slice(0, count).join("|"))).size === texts.length;
    const most = Math.min(MOST_NAME_COLUMNS, texts[0].length - 1);
    for (let count = 1; count <= most; count++) if (distinct(count)) return count;
    return 1;
  }

  function addFilter(box, rows, texts, names) {
    const field = make("input", { type: "search", placeholder: `such as ${texts.at(-1).slice(0, names).join(" ")}` });
    const label = make("label", { className: "table-filter", textContent: "Filter the rows " });
    const count = make("output");
    label.append(field, count);
    box.before(label);
    const lines = texts.map((row) => bookWords.plain(`${row.join(" ")} `));
    field.addEventListener("input", () => {
      // A whole word counts as that alone, so that 50 does not find 5,000.
      const patterns = bookWords.patterns(field.value).map((start) => {
        const whole = new RegExp(`(?<!\\S)${start.source}(?=\\s)`, "u");
        return lines.some((line) => whole.test(line)) ? whole : start;
      });
      rows.forEach((row, at) => (row.hidden = !patterns.every((pattern) => pattern.test(lines[at]))));
      count.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
    });
  }

  function fit(box, table, hint, names) {
    box.classList.remove("stacked", "wide");
    const overflows = table.offsetWidth > box.clientWidth + 1;
    if (overflows) box.classList.add(phone.matches ? "stacked" : "wide");
    hint.hidden = !overflows || phone.matches;
    let left = 0;
    for (const [at, cell] of [...table.rows[0].cells].slice(0, names).entries()) {
      table.style.setProperty(`--left-${at}`, `${left}px`);
      left += cell.offsetWidth;
    }
  }

  for (const box of document.querySelectorAll(".bd-article .pst-scrollable-table-container")) {
    const table = box.querySelector("table");
    const rows = [...table.tBodies[0].rows];
    const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim()));
    const headings = [...table.rows[0].cells].map((cell) => cell.textContent.trim());
    const names = nameColumns(texts);
    for (const row of table.rows) {
      for (const cell of row.cells) {
        cell.dataset.heading = headings[cell.cellIndex];
        if (cell.cellIndex >= names) continue;
        cell.classList.add("row-name");
        cell.style.left = `var(--left-${cell.cellIndex})`;
      }
    }
    if (rows.length > LONG) addFilter(box, rows, texts, names);
    const hint = make("p", { className: "table-hint", textContent: "Scroll sideways for more columns →", hidden: true });
    box.before(hint);
    // A folded table has no width until it is opened.
    let width;
    new ResizeObserver(() => {
      if (width === (width = box.clientWidth)) return;
      requestAnimationFrame(() => fit(box, table, hint, names));
    }).observe(box);
  }
});
