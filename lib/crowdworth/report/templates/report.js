// Search and sort. Each body of a table is one item, so a question keeps its options and its reasons.
for (const field of document.querySelectorAll(".finder input")) {
  const table = document.getElementById(field.getAttribute("aria-controls"));
  const items = [...table.tBodies];
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const names = items.map((item) => plain([...item.querySelectorAll("th")].map((cell) => cell.textContent).join(" ")));
  const finder = field.closest(".finder");
  finder.hidden = false;
  field.addEventListener("input", () => {
    const words = plain(field.value).split(/\s+/);
    items.forEach((item, at) => (item.hidden = !words.every((word) => names[at].includes(word))));
    finder.querySelector("output").value = `${items.filter((item) => !item.hidden).length} of ${items.length}`;
  });

  const headings = [...table.tHead.rows[0].cells];
  const alphabet = new Intl.Collator(undefined, { numeric: true });
  for (const [column, heading] of headings.entries()) {
    const button = Object.assign(document.createElement("button"), { textContent: heading.textContent });
    heading.replaceChildren(button);
    button.addEventListener("click", () => {
      const before = heading.getAttribute("aria-sort") ?? (column ? "ascending" : "descending");
      const sign = before === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const keyed = items.map((item, at) => [item, column ? Number(item.rows[0].cells[column].dataset.value) : names[at]]);
      // What is unknown goes last, whichever way the rest run.
      const byNumber = (a, b) => isNaN(a) - isNaN(b) || sign * (a - b) || 0;
      keyed.sort(([, a], [, b]) => (column ? byNumber(a, b) : sign * alphabet.compare(a, b)));
      table.append(...keyed.map(([item]) => item));
    });
  }
}
