// Small screens: a figure opens at a legible size, and the contents drawer gets out of the way.
document.addEventListener("DOMContentLoaded", () => {
  "use strict";

  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  const viewer = make("dialog", { className: "figure-viewer", ariaLabel: "The figure, enlarged" });
  viewer.addEventListener("click", () => viewer.close());
  document.body.append(viewer);
  for (const image of document.querySelectorAll(".bd-article img:not(a img)")) {
    const button = make("button", { className: "enlarge", type: "button", title: "Enlarge" });
    image.replaceWith(button);
    button.append(image);
    button.addEventListener("click", () => {
      viewer.replaceChildren(make("button", { textContent: "Close" }), make("img", { src: image.src, alt: image.alt }));
      viewer.showModal();
    });
  }

  const drawer = document.getElementById("pst-secondary-sidebar-modal");
  drawer?.addEventListener("click", (event) => event.target.closest("a") && drawer.close());
});
