// Keep every table readable: as cards if it is too wide, and with a filter if it is a long grid.
// None scrolls sideways, since the edge of a scrolling box can turn −0.216 into 0.216, or into −0.2.
const bookTables = (() => {
  "use strict";

  const LONG = 25;
  const MOST_KEY_COLUMNS = 4;
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const boxes = (within = document) => within.querySelectorAll(".bd-article .pst-scrollable-table-container");
  const textsOf = (row) => [...row.cells].map((cell) => cell.textContent.trim());

  /** How many of the first columns it takes to tell the rows apart. */
  function keyCount(texts) {
    const distinct = (count) => new Set(texts.map((row) => row.slice(0, count).join("|"))).size === texts.length;
    const most = Math.min(MOST_KEY_COLUMNS, texts[0].length - 1);
    for (let count = 1; count <= most; count++) if (distinct(count)) return count;
    return 1;
  }

  function addFilter(box, rows, keyHeadings) {
    const texts = rows.map(textsOf);
    const filter = make("form", { className: "table-filter", ariaLabel: "Filter the rows", autocomplete: "off" });
    const count = make("output");
    const selects = keyHeadings.map((heading, column) => {
      const values = [...new Set(texts.map((row) => row[column]))];
      const select = make("select", { ariaLabel: heading });
      select.append(new Option("any", ""), ...values.map((value) => new Option(value)));
      filter.appendChild(make("label")).append(heading, select);
      return select;
    });
    filter.append(count);
    filter.addEventListener("change", () => {
      const isChosen = (row) => selects.every(({ value }, column) => !value || value === row[column]);
      rows.forEach((row, at) => (row.hidden = !isChosen(texts[at])));
      count.value = `${texts.filter(isChosen).length} of ${rows.length} rows`;
      fit(box);
    });
    box.before(filter);
  }

  function fit(box) {
    // Measuring is slow, so a folded table waits until it is opened.
    if (box.closest("details:not([open])")) return;
    // Cards are taller than rows, so measuring must not shorten the page under the reader.
    box.style.height = `${box.offsetHeight}px`;
    box.classList.remove("stacked");
    box.classList.toggle("stacked", box.querySelector("table").offsetWidth > box.clientWidth + 1);
    box.style.height = "";
  }

  async function fitAll() {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    boxes().forEach(fit);
  }

  function prepare(box) {
    const table = box.querySelector("table");
    const rows = [...table.tBodies[0].rows];
    const headings = textsOf(table.rows[0]);
    const keys = keyCount(rows.map(textsOf));
    for (const cell of rows.flatMap((row) => [...row.cells])) {
      cell.dataset.heading = headings[cell.cellIndex];
      cell.classList.toggle("row-key", cell.cellIndex < keys);
    }
    if (rows.length > LONG && keys > 1) addFilter(box, rows, headings.slice(0, keys));
  }

  document.addEventListener("DOMContentLoaded", () => {
    boxes().forEach(prepare);
    let fittedWidth;
    new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width !== fittedWidth) requestAnimationFrame(fitAll);
      fittedWidth = contentRect.width;
    }).observe(document.querySelector(".bd-article-container"));
  });
  document.addEventListener("toggle", ({ target }) => boxes(target).forEach(fit), { capture: true });
  return { fitAll };
})();
