// The page is complete without this script, which adds ways to move through the doubtful words.
"use strict";
const byId = (id) => document.getElementById(id);
const main = document.querySelector("main");
const words = [...main.querySelectorAll("button")];
const sources = [...main.querySelectorAll(".doubt")];
const sourceOf = new Map(words.map((word, index) => [word, sources[index]]));
const wordOf = new Map(words.map((word, index) => [sources[index], word]));
let marked = words;
let current = null;

function showPosition() {
  const [index, total] = [marked.indexOf(current), marked.length.toLocaleString("en")];
  byId("position").value = index < 0 ? `${total} words` : `${index + 1} of ${total}`;
}

function select(word) {
  for (const each of [current, sourceOf.get(current)]) each?.classList.remove("current");
  current = word;
  for (const each of [word, sourceOf.get(word)]) each.classList.add("current");
  showPosition();
}

function open(word) {
  if (byId("only-old").checked) byId("both").checked = true;
  word.scrollIntoView({ block: "nearest" });
  word.focus({ preventScroll: true });
  if (!word.nextElementSibling.checkVisibility?.()) word.click();
}

// Go on from the current word, unless the reader has scrolled away from it.
function startingPoint(step) {
  const top = document.querySelector("nav").getBoundingClientRect().bottom;
  const box = current?.getBoundingClientRect();
  if (box && box.bottom > top && box.top < innerHeight) return words.indexOf(current);
  const inView = (element) => element.getBoundingClientRect().bottom > top;
  const row = [...([...main.children].find(inView)?.children ?? [])].find(inView) ?? main;
  const follows = (word) => row.compareDocumentPosition(word) & Node.DOCUMENT_POSITION_FOLLOWING;
  return Math.max(words.findIndex(follows), 0) - Math.max(step, 0);
}

function move(step) {
  const from = startingPoint(step);
  for (let distance = 1; distance <= words.length; distance++) {
    const word = words.at((from + step * distance) % words.length);
    if (!word.disabled) return open(word);
  }
}

function markBelow(limit) {
  for (const word of words) {
    word.disabled = Number(word.dataset.sure) >= limit;
    for (const each of [word, sourceOf.get(word)]) each.classList.toggle("sure", word.disabled);
  }
  marked = words.filter((word) => !word.disabled);
  byId("limit").textContent = `${limit}%`;
  showPosition();
}

if (words.length) {
  for (let limit = parseInt(byId("limit").textContent); limit > 0; limit -= 20) {
    byId("threshold").add(new Option(`Under ${limit}%`, limit));
  }
  byId("threshold").addEventListener("change", (event) => markBelow(Number(event.target.value)));
  byId("next").addEventListener("click", () => move(1));
  byId("previous").addEventListener("click", () => move(-1));
  document.addEventListener("keydown", (event) => {
    const step = { n: 1, p: -1 }[event.key.toLowerCase()];
    if (step && !event.ctrlKey && !event.metaKey && !event.altKey) move(step);
  });
  main.addEventListener("focusin", (event) => sourceOf.has(event.target) && select(event.target));
  main.addEventListener("click", (event) => {
    const word = event.target.closest("button");
    const source = event.target.closest(".doubt:not(.sure)");
    if (word) select(word);
    else if (source && getSelection().isCollapsed) open(wordOf.get(source));
  });
  addEventListener("beforeprint", () => current?.nextElementSibling.hidePopover?.());
  byId("doubts").hidden = false;
  showPosition();
}

// A selection stays on the side where it began, so that one side can be copied.
main.addEventListener("pointerdown", (event) => {
  main.className = event.target.closest(".old") ? "in-old" : "in-new";
});
