// What a reader would see is wrong with the open page, one line for each fault.
() => {
  const faults = [];
  const article = document.querySelector("article.bd-article");
  const report = (fault, node) => faults.push(`${fault}: ${(node.outerHTML ?? node.data).slice(0, 120)}`);

  for (const math of article.querySelectorAll(".math")) {
    if (!math.querySelector("mjx-container")) report("maths not typeset", math);
  }
  // MathJax shows an unknown command in red, and not as an error.
  for (const error of article.querySelectorAll("mjx-merror, mjx-mtext[style*='red']")) report("bad TeX", error);
  const texts = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (text.parentElement.closest("pre, code, script, style, noscript, mjx-container")) continue;
    if (/\\[a-zA-Z]{2,}|\\[([]|\$\$|\$[^\s\d$]([^$]*[^\s$])?\$/.test(text.data)) report("raw TeX", text);
  }

  for (const image of article.querySelectorAll("img")) {
    if (!image.naturalWidth) report("image not loaded", image);
    // Sphinx falls back on the file's name.
    if (!image.alt.trim() || /\.(png|svg|jpe?g)$/.test(image.alt)) report("no alt text", image);
  }

  // A phone shows no scroll bar, so what lies beyond the edge of a box is as good as lost.
  const cuts = {
    "equation cut": "div.math mjx-container, span.math",
    "code cut": "pre",
    "columns hidden": ".pst-scrollable-table-container",
  };
  for (const [fault, selector] of Object.entries(cuts)) {
    for (const box of article.querySelectorAll(selector)) if (box.scrollWidth > box.clientWidth + 2) report(fault, box);
  }
  for (const box of article.querySelectorAll(".pst-scrollable-table-container")) {
    if (box.scrollHeight > box.clientHeight + 2) report("rows hidden", box);
  }

  const { clientWidth, scrollWidth } = document.documentElement;
  if (scrollWidth > clientWidth) faults.push(`the page scrolls sideways, to ${scrollWidth}px`);
  const column = article.getBoundingClientRect();
  const scrolls = (box) => /auto|scroll/.test(getComputedStyle(box).overflowX);
  // What lies inside a box that scrolls can be reached, so only the box itself has to fit.
  (function checkFit(box) {
    if (box.scrollWidth > box.clientWidth + 2 && /hidden|clip/.test(getComputedStyle(box).overflowX)) {
      report("clipped", box);
    }
    for (const child of box.children) {
      if (!child.checkVisibility() || child.matches("mjx-assistive-mml, .visually-hidden")) continue;
      const { left, right, width } = child.getBoundingClientRect();
      if (width && (left < column.left - 1 || right > column.right + 1)) report("wider than the column", child);
      else if (!scrolls(child) && !child.matches("svg")) checkFit(child);
    }
  })(article);
  return faults;
}
