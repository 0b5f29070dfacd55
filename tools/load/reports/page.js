// Shows the values of a chart under the pointer, or at the point that the arrow keys have chosen.
// A figure's `data-points` has a line for each point, whose fields are its place from the left in
// per cent, a heading, and a value for each key of the legend. The page is whole without this.
"use strict";

function element(tag, className, text = "") {
  const made = document.createElement(tag);
  made.className = className;
  made.textContent = text;
  return made;
}

function enliven(figure) {
  const plot = figure.querySelector(".plot");
  const keys = [...figure.querySelectorAll("figcaption .key")];
  const points = figure.dataset.points.split("\n").map((line) => line.split("\t"));
  points.sort((a, b) => a[0] - b[0]);
  const cursor = element("div", "cursor");
  const tip = element("div", "tip");
  tip.setAttribute("role", "status");
  let chosen = 0;

  function show(index) {
    chosen = Math.max(0, Math.min(index, points.length - 1));
    const [place, heading, ...values] = points[chosen];
    tip.replaceChildren(element("b", "", heading));
    keys.forEach((key, i) => {
      if (values[i]) tip.append(element("span", key.className, `${key.textContent}: ${values[i]}`));
    });
    cursor.style.left = `${place}%`;
    plot.append(cursor);
    figure.append(tip);
    const x = plot.offsetLeft + (plot.offsetWidth * place) / 100;
    const left = place < 50 ? x + 10 : x - 10 - tip.offsetWidth;
    tip.style.left = `${Math.max(0, Math.min(left, figure.offsetWidth - tip.offsetWidth))}px`;
  }

  function follow(event) {
    const box = plot.getBoundingClientRect();
    const place = ((event.clientX - box.left) / box.width) * 100;
    const distances = points.map((point) => Math.abs(point[0] - place));
    show(distances.indexOf(Math.min(...distances)));
  }

  function hide() {
    cursor.remove();
    tip.remove();
  }

  plot.tabIndex = 0;
  plot.addEventListener("pointermove", follow);
  plot.addEventListener("pointerdown", follow);
  // A finger leaves as soon as it is lifted, so its values stay until the chart loses the focus.
  plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hide());
  plot.addEventListener("focus", () => show(chosen));
  plot.addEventListener("blur", hide);
  plot.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    show(chosen + step);
  });
}

document.querySelectorAll("figure[data-points]").forEach(enliven);
