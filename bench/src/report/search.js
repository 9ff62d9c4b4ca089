// Shows only the stories that hold every word in the search box. The address keeps the words, after its #.
"use strict";

const box = /** @type {HTMLInputElement} */ (document.querySelector("input"));
const count = /** @type {HTMLOutputElement} */ (document.querySelector("output"));
const stories = Array.from(document.querySelectorAll("details"), (element) => ({
  element,
  text: (element.textContent || "").toLowerCase(),
}));

/** @returns {void} */
function filter() {
  const words = box.value.toLowerCase().split(/\s+/);
  const found = new Set(stories.filter((story) => words.every((word) => story.text.includes(word))));
  for (const story of stories) {
    story.element.hidden = !found.has(story);
    story.element.open = found.has(story) && found.size <= 3;
  }
  count.value = `${found.size} of ${stories.length} methods`;
}

box.value = new URLSearchParams(location.hash.slice(1)).get("search") || "";
box.addEventListener("input", () => {
  history.replaceState(null, "", `#${new URLSearchParams({ search: box.value })}`);
  filter();
});
filter();
