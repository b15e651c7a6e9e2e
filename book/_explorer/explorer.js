// The study's model for a crowd of one or two groups. site_tests/ holds these numbers to the library's.
(() => {
  "use strict";

  const STRENGTH = 0.5;
  // The mean of anyone's log odds when the outcome is yes.
  const MEAN = 2 * STRENGTH ** 2;
  const PIXELS_PER_LOG_ODDS = 50;
  // A standard normal pair falls within this radius 80% of the time.
  const RING_RADIUS = Math.sqrt(-2 * Math.log(0.2));

  const element = (id) => document.getElementById(id);

  /** `spread` is the standard deviation of the group's mean log odds, given the outcome. */
  function group(members, overlap) {
    const weight = 1 / (1 + (members - 1) * overlap);
    const total = members * weight;
    return { members, weight, total, spread: (2 * STRENGTH) / Math.sqrt(total) };
  }

  /** The density of the angle of the line through the origin and a unit normal pair centred on (u, v). */
  function angleDensity(angle, u, v) {
    const along = (u * Math.cos(angle) + v * Math.sin(angle)) ** 2;
    // The radial integral as a power series, since JavaScript has no error function.
    let sum = 1;
    for (let term = along, odd = 3; term > 1e-16 * sum; term *= along / odd, odd += 2) sum += term;
    return (Math.exp(-(u * u + v * v) / 2) * sum) / Math.PI;
  }

  function simpson(integrand, from, to, steps = 200) {
    const width = (to - from) / steps;
    let sum = integrand(from) + integrand(to);
    for (let step = 1; step < steps; step++) sum += (step % 2 ? 4 : 2) * integrand(from + step * width);
    return (sum * width) / 3;
  }

  /** The mass between the sum's line and the oracle's, with each axis scaled to unit spread. */
  function wrongWayChance([first, second]) {
    if (!second) return 0;
    const angle = (x, y) => Math.atan2(-x * first.spread, y * second.spread);
    const density = (at) => angleDensity(at, MEAN / first.spread, MEAN / second.spread);
    return Math.abs(simpson(density, angle(first.members, second.members), angle(first.total, second.total)));
  }

  function percent(chance) {
    return chance > 0 && chance < 0.00005 ? "under 0.01%" : `${(100 * chance).toFixed(2)}%`;
  }

  function showNumbers(groups) {
    element("effective-count").textContent = groups.reduce((sum, { total }) => sum + total, 0).toFixed(2);
    element("wrong-way").textContent = percent(wrongWayChance(groups));
    element("groups").innerHTML = groups
      .map(
        ({ members, weight, total }, index) =>
          `<tr><th scope="row">${["First", "Second"][index]}</th>` +
          `<td>${members}</td><td>${weight.toFixed(3)}</td><td>${total.toFixed(2)}</td></tr>`,
      )
      .join("");
  }

  /** Two points, well outside the frame, on the line where these weights sum to zero. SVG's y runs down. */
  function lineEnds(xWeight, yWeight) {
    const scale = 1000 / Math.hypot(xWeight, yWeight);
    return [scale, -scale].map((reach) => `${reach * yWeight} ${reach * xWeight}`);
  }

  function drawPlane([first, second]) {
    element("two-groups").style.display = second ? "" : "none";
    element("one-group").style.display = second ? "none" : "";
    if (!second) {
      element("plane-description").textContent = element("one-group").textContent;
      return;
    }
    const sum = lineEnds(first.members, second.members);
    const oracle = lineEnds(first.total, second.total);
    element("sum-line").setAttribute("d", `M${sum[0]}L${sum[1]}`);
    element("oracle-line").setAttribute("d", `M${oracle[0]}L${oracle[1]}`);
    element("wedges").setAttribute("d", `M${sum[0]}L${sum[1]}L${oracle[1]}L${oracle[0]}Z`);
    for (const [id, centre] of Object.entries({ "if-yes": MEAN, "if-no": -MEAN })) {
      const ring = { cx: centre, cy: -centre, rx: RING_RADIUS * first.spread, ry: RING_RADIUS * second.spread };
      for (const [name, value] of Object.entries(ring)) element(id).setAttribute(name, value * PIXELS_PER_LOG_ODDS);
    }
    element("plane-description").textContent =
      "The plane of the two groups’ mean log odds. The sum counts the first group " +
      `${(first.members / second.members).toFixed(2)} times as much as the second, and the oracle ` +
      `${(first.total / second.total).toFixed(2)} times. Any wedges between their lines are shaded.`;
  }

  function update() {
    const size = element("size").valueAsNumber;
    element("second").max = size - 1;
    const second = element("second").valueAsNumber;
    const overlap = element("overlap").valueAsNumber;
    element("size-shown").textContent = size;
    element("second-shown").textContent = second || "0 (one source)";
    element("overlap-shown").textContent = overlap.toFixed(2);
    const groups = [size - second, second].filter(Boolean).map((members) => group(members, overlap));
    showNumbers(groups);
    drawPlane(groups);
  }

  // The address holds the crowd, so that it can be reloaded and shared.
  const sliders = ["size", "second", "overlap"];
  element("explorer").addEventListener("input", update);
  element("explorer").addEventListener("change", () => {
    const crowd = new URLSearchParams(sliders.map((id) => [id, element(id).value]));
    history.replaceState(null, "", `?${crowd}${location.hash}`);
  });
  for (const id of sliders) {
    element(id).value = new URLSearchParams(location.search).get(id) ?? element(id).defaultValue;
    // The size sets the next slider's limit.
    update();
  }
  element("explorer").hidden = false;
})();
