// The search page. The build writes each page's passages as a script, which adds them to `bookPages`.
(() => {
  "use strict";

  const CONTEXT = 110;
  const query = new URLSearchParams(location.search).get("q") ?? "";
  const finders = bookWords.finders(query);
  const matching = (text) => finders.map((find) => find(text)).filter(Boolean);
  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };

  /** A section that has every word, with its best passage. A page's name counts as part of its title. */
  function hit(page, section, at) {
    const heading = at ? section.heading : `${section.heading} ${page.name.split("/").pop()}`;
    if (matching([heading, ...section.passages].join(" ")).length < finders.length) return [];
    const counts = section.passages.map((passage) => matching(passage).length);
    const best = Math.max(0, ...counts);
    const score = (at ? 3 : 5) * matching(heading).length + best + 1 - 1 / (1 + counts.filter(Boolean).length);
    const title = at ? `${page.sections[0].heading} › ${section.heading}` : section.heading;
    const href = `${page.name}.html?${new URLSearchParams({ find: query })}#${section.id}`;
    return [{ title, href, score, passage: section.passages[counts.indexOf(best)] ?? "" }];
  }

  function excerpt(passage) {
    const [found] = matching(passage);
    const [start, end] = found ? [found.index, found.index + found[0].length] : [0, 0];
    const [before, after] = [passage.slice(0, start), passage.slice(end)];
    return [
      before.length > CONTEXT ? before.slice(-CONTEXT).replace(/^\S*/, "…") : before,
      found ? make("mark", {}, passage.slice(start, end)) : "",
      after.length > CONTEXT ? after.slice(0, CONTEXT).replace(/\S*$/, "…") : after,
    ];
  }

  const field = document.querySelector(".bd-search-container input[type=search]");
  field.value = query;
  if (!finders.length) return field.focus();
  const hits = bookPages.flatMap((page) => page.sections.flatMap((section, at) => hit(page, section, at)));
  hits.sort((first, second) => second.score - first.score);
  const count = ["No section has", "One section has"][hits.length] ?? `${hits.length} sections have`;
  document.getElementById("search-count").textContent = `${count} “${query}”.`;
  const items = hits.map(({ title, href, passage }) =>
    make("li", {}, make("a", { href }, title), make("p", {}, ...excerpt(passage))),
  );
  document.getElementById("search-results").append(...items);
})();
