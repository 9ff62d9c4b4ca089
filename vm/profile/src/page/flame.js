// A click on a box of a flame graph widens it to the whole graph. The search box highlights the boxes that hold its text.
"use strict";

/**
 * @param {HTMLElement} box
 * @returns {{ start: number, width: number }}
 */
function extentOf(box) {
  return { start: Number(box.style.getPropertyValue("--start")), width: Number(box.style.getPropertyValue("--width")) };
}

/**
 * The share of the graph that is under any of the boxes.
 * @param {HTMLElement[]} boxes
 * @returns {number}
 */
function shareOf(boxes) {
  let covered = 0;
  let end = 0;
  for (const { start, width } of boxes.map(extentOf).sort((a, b) => a.start - b.start)) {
    covered += Math.max(0, start + width - Math.max(start, end));
    end = Math.max(end, start + width);
  }
  return covered;
}

for (const flame of Array.from(document.querySelectorAll(".flame"))) {
  const area = /** @type {HTMLElement} */ (flame.querySelector(".boxes"));
  const search = /** @type {HTMLInputElement} */ (flame.querySelector("input"));
  const share = /** @type {HTMLOutputElement} */ (flame.querySelector("output"));
  const zoomOut = /** @type {HTMLButtonElement} */ (flame.querySelector("button"));
  const boxes = Array.from(area.querySelectorAll("div"));

  /** @type {(extent: { start: number, width: number }) => void} */
  const zoom = ({ start, width }) => {
    area.style.setProperty("--from", String(start));
    area.style.setProperty("--span", String(width));
    // As in the graph at first: high enough for the boxes that have a hundredth of its width.
    const readable = boxes.filter((box) => {
      const extent = extentOf(box);
      return Math.min(extent.start + extent.width, start + width) - Math.max(extent.start, start) >= width / 100;
    });
    area.style.setProperty("--rows", String(Math.max(...readable.map((box) => Number(box.style.getPropertyValue("--row")))) + 2));
    zoomOut.hidden = width >= 1;
  };
  boxes.forEach((box) => box.addEventListener("click", () => zoom(extentOf(box))));
  zoomOut.addEventListener("click", () => zoom({ start: 0, width: 1 }));
  search.addEventListener("input", () => {
    const text = search.value.toLowerCase();
    const found = new Set(boxes.filter((box) => text !== "" && (box.textContent || "").toLowerCase().includes(text)));
    boxes.forEach((box) => box.classList.toggle("found", found.has(box)));
    share.value = text === "" ? "" : `${(100 * shareOf(Array.from(found))).toFixed(1)}%`;
  });
}
