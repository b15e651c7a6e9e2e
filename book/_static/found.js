// On arriving from the search, unfold the passage that it quoted, mark it, and bring it into view.
window.addEventListener("load", async () => {
  const patterns = bookWords.patterns(new URLSearchParams(location.search).get("find") ?? "");
  const section = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (!patterns.length || !section) return;
  const blocks = [...section.querySelectorAll("h1, h2, h3, p, tr, pre, dt, caption, summary")].filter(
    (block) => block.closest("section") === section && !block.parentElement.closest("tr"),
  );
  const counts = blocks.map((block) => patterns.filter((word) => word.test(bookWords.plain(block.textContent))).length);
  const most = Math.max(...counts);
  if (!most) return;
  const passage = blocks[counts.indexOf(most)];
  passage.classList.add("found");
  for (let box = passage; box; box = box.parentElement) if (box.matches("details")) box.open = true;
  // Typesetting and the tables' layout move what lies below them.
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  await new Promise((laidOut) => requestAnimationFrame(() => requestAnimationFrame(laidOut)));
  passage.scrollIntoView({ block: "center", behavior: "instant" });
});
