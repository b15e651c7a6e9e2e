// On arriving from the search, unfold the passage that it quoted, mark it, and bring the match into view.
window.addEventListener("load", async () => {
  "use strict";

  const finders = bookWords.finders(new URLSearchParams(location.search).get("find") ?? "");
  const section = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (!finders.length || !section) return;

  /** Where the match is on the screen. A card or a block of code can be taller than a phone. */
  function matchBox(passage) {
    const texts = document.createTreeWalker(passage, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const match = finders.map((find) => find(texts.currentNode.data)).find(Boolean);
      if (!match) continue;
      const range = new Range();
      range.setStart(texts.currentNode, match.index);
      range.setEnd(texts.currentNode, match.index + match[0].length);
      return range.getBoundingClientRect();
    }
    return passage.getBoundingClientRect();
  }

  const blocks = [...section.querySelectorAll("h1, h2, h3, p, tr, pre, dt, caption, summary")].filter(
    (block) => block.closest("section") === section && !block.parentElement.closest("tr"),
  );
  const counts = blocks.map((block) => finders.filter((find) => find(block.textContent)).length);
  const most = Math.max(...counts);
  if (!most) return;
  const passage = blocks[counts.indexOf(most)];
  passage.classList.add("found");
  for (let box = passage; box; box = box.parentElement) if (box.matches("details")) box.open = true;
  await bookTables.fitAll();
  scrollBy({ top: matchBox(passage).top - innerHeight / 2, behavior: "instant" });
});
