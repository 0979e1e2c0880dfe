"use strict";

const WORDS_PER_PAGE = 200;
const COLOURS = 8;

const byId = (id) => document.getElementById(id);
const main = document.querySelector("main");
const search = byId("search");

// The rows are described in _content.py.
const data = JSON.parse(byId("data").textContent);
const words = data.words.map(([spelling, count, rows]) => {
  const word = { spelling, count, folded: fold(spelling) };
  word.senses = rows.map(([prior, neighbours, uses, contexts, examples], index) => {
    const key = rows.length > 1 ? `${spelling}#${index}` : spelling;
    return { word, index, key, prior, neighbours, uses, contexts, examples };
  });
  return word;
});
const senses = words.flatMap((word) => word.senses);
// An address cannot hold a lone surrogate.
const bySpelling = new Map(words.map((w) => [w.spelling.toWellFormed?.() ?? w.spelling, w]));
const hasCorpus = senses[0].uses !== undefined;

let current;
let found = [];

function fold(text) {
  return text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
}

// Unlike encodeURIComponent, this accepts a lone surrogate.
function slug(word) {
  return new URLSearchParams({ word: word.spelling }).toString();
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

// Children are appended as nodes or as text, and never parsed as HTML.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const isolated = (text) => element("bdi", {}, text);
const note = (text) => element("p", { className: "note" }, text);

function coloured(node, sense) {
  node.style.setProperty("--sense", `var(--c${sense.index % COLOURS})`);
  return node;
}

function priorBar(word) {
  const parts = word.senses.map((sense) => {
    const part = coloured(element("span", { title: sense.key }), sense);
    part.style.flexGrow = 1000 * sense.prior;
    return part;
  });
  return element("span", { className: "bar", ariaHidden: "true" }, ...parts);
}

function neighbourLink(neighbour) {
  if (typeof neighbour === "string") {
    return element("span", { title: "Not in this page" }, isolated(neighbour));
  }
  const { word, index, key } = senses[neighbour];
  return element("a", { href: `#${slug(word)}&sense=${index}` }, isolated(key));
}

function exampleItem([before, word, after]) {
  return element("li", { dir: "auto" }, before, element("mark", {}, word), after);
}

function senseCard(sense) {
  const row = (title, tag, className, children = []) => children.length === 0 ? "" : element(
    "div", { className: "row" }, element("h3", {}, title), element(tag, { className }, ...children),
  );
  const header = element(
    "header", {},
    element("h2", {}, isolated(sense.key)),
    element("span", { className: "prior" }, `${(100 * sense.prior).toFixed(1)}%`),
    sense.uses === undefined ? "" : note(`${counted(sense.uses, "use")} in the corpus`),
  );
  const card = element(
    "section", {}, header,
    row("Neighbours", "div", "neighbours", sense.neighbours.map(neighbourLink)),
    row("Seen with", "p", "contexts", sense.contexts?.flatMap((w) => [", ", isolated(w)]).slice(1)),
    row("Examples", "ul", "examples", sense.examples?.map(exampleItem)),
  );
  return coloured(card, sense);
}

function showWord() {
  const address = new URLSearchParams(location.hash.slice(1));
  const wanted = address.get("word");
  current = wanted === null ? words[0] : bySpelling.get(wanted);
  document.title = `${wanted ?? current.spelling} \u00b7 Word senses`;
  markCurrent();
  if (!current) {
    main.replaceChildren(element("h1", {}, isolated(wanted)), note("This word is not in the page."));
    return;
  }
  const cards = current.senses.map(senseCard);
  const seen = current.count ? ` \u00b7 seen ${counted(current.count, "time")} in training` : "";
  main.replaceChildren(
    element("h1", {}, isolated(current.spelling)),
    note(counted(cards.length, "sense") + seen),
    priorBar(current),
    ...cards,
  );
  if (hasCorpus && current.senses[0].uses === undefined) {
    main.append(note(`The page has examples for the ${counted(data.featured, "word")} in its list.`));
  }
  scrollTo(0, 0);
  const chosen = cards.length > 1 && cards[parseInt(address.get("sense"), 10)];
  if (chosen) {
    chosen.classList.add("chosen");
    chosen.scrollIntoView({ block: "nearest" });
  }
}

function markCurrent() {
  const hash = current && `#${slug(current)}`;
  for (const link of byId("words").querySelectorAll("a")) {
    link.ariaCurrent = link.hash === hash ? "page" : null;
  }
}

// The very word comes first, then other cases of it, words that start with it, and the rest.
function matching(query) {
  const folded = fold(query);
  const rank = (word) => [
    word.spelling === query, word.folded === folded, word.folded.startsWith(folded), true,
  ].indexOf(true);
  const matches = words.filter((word) => word.folded.includes(folded));
  if (matches.length === 0 && /.#\d*$/.test(query)) return matching(query.replace(/#\d*$/, ""));
  return matches.sort((a, b) => rank(a) - rank(b) || b.count - a.count);
}

function listWords() {
  const query = search.value.trim();
  found = query ? matching(query) : words.slice(0, data.featured);
  let status = counted(found.length, "word") + (query ? " found" : ", most ambiguous first");
  if (found.length === 0) {
    const held = words.length.toLocaleString("en");
    status = `No match. This page holds ${held} of the model's ${counted(data.vocabulary, "word")}.`;
  }
  byId("status").textContent = status;
  byId("words").replaceChildren();
  byId("results").scrollTop = 0;
  listMore();
}

function listMore() {
  const list = byId("words");
  for (const word of found.slice(list.children.length, list.children.length + WORDS_PER_PAGE)) {
    const link = element("a", { href: `#${slug(word)}` }, isolated(word.spelling), priorBar(word));
    list.append(element("li", {}, link));
  }
  byId("more").hidden = list.children.length === found.length;
  markCurrent();
}

// On a narrow screen the list folds away behind a button.
function openList(open) {
  byId("browse").ariaExpanded = String(open);
}

search.addEventListener("input", () => {
  listWords();
  openList(true);
});
search.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing) byId("words").querySelector("a")?.click();
  if (event.key === "Escape") openList(false);
});
byId("browse").addEventListener("click", (event) => openList(event.target.ariaExpanded !== "true"));
byId("more").addEventListener("click", listMore);
byId("words").addEventListener("click", () => openList(false));
addEventListener("hashchange", () => {
  showWord();
  // A link that was followed is gone, and the keyboard would have to start from the top.
  if (document.activeElement === document.body) main.focus({ preventScroll: true });
});

listWords();
showWord();
