// The model's words, and finding them. The rows are described in __init__.py.
"use strict";  // For all the scripts, of which this is the first.

const SUGGESTIONS = 8;

const data = JSON.parse(document.querySelector("script").textContent);

class Word {
  #senses;
  #folded;

  constructor(spelling, number) {
    this.spelling = spelling;
    this.number = number;
    this.count = data.counts[number];
  }

  get folded() {
    return this.#folded ??= fold(this.spelling);
  }

  get senses() {
    const rows = data.senses[this.number] ?? [[1, "", null]];
    return this.#senses ??= rows.map(([prior, label, neighbours], index) => ({
      word: this, index, prior, label, neighbours,
      isSole: rows.length === 1,
      key: `${this.spelling}#${index}`,
      name: rows.length === 1 ? this.spelling : `${this.spelling}#${label || index}`,
    }));
  }

  // By its number or its label, in any case.
  sense(name) {
    const named = (same) => this.senses.find((sense) => sense.label && same(sense.label));
    return this.senses.find((sense) => String(sense.index) === name)
      ?? named((label) => label === name)
      ?? named((label) => caseless(label) === caseless(name));
  }
}

const words = data.spellings.map((spelling, number) => new Word(spelling, number));
const browsed = data.browsed.map((number) => words[number]);

// An address cannot hold a lone surrogate.
const addressable = (text) => text.toWellFormed?.() ?? text;
const caseless = (text) => text.normalize().toLowerCase();
const fold = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function neighbourOf(neighbour) {
  const [number, index = 0] = [neighbour].flat();
  return words[number].senses[index];
}

function casesOf(spelling) {
  const wanted = caseless(spelling);
  return words.filter((word) => caseless(word.spelling) === wanted);
}

function wordSpelt(spelling) {
  return words.find((word) => addressable(word.spelling) === spelling) ?? casesOf(spelling)[0];
}

// The word before a "#" and the text after it, if the query starts with such a word.
function splitKey(query) {
  for (let at = query.lastIndexOf("#"); at > 0; at = query.lastIndexOf("#", at - 1)) {
    const word = wordSpelt(query.slice(0, at));
    if (word) return [word, query.slice(at + 1)];
  }
  return [];
}

// The word or sense that the query spells, but for case. A real word wins over a sense key.
function exactly(query) {
  const word = wordSpelt(query);
  if (word) return word;
  const [owner, name] = splitKey(query);
  return owner?.sense(name);
}

// What it spells exactly, then other accents, words that start with it, labels, what may have
// been meant, and the rest.
function matching(query) {
  const folded = fold(query);
  const holding = words.filter((word) => word.folded.includes(folded));
  const [owner, name] = splitKey(query);
  const ofOwner = owner?.senses.filter((sense) => fold(sense.label).startsWith(fold(name))) ?? [];
  const labelled = browsed.flatMap((word) => word.senses)
    .filter((sense) => !sense.isSole && fold(sense.label) === folded);
  const found = [
    exactly(query),
    ...holding.filter((word) => word.folded === folded),
    ...ofOwner,
    ...holding.filter((word) => word.folded.startsWith(folded)),
    ...labelled,
    ...(exactly(query) ? [] : suggestions(query)),
    ...holding,
  ];
  return [...new Set(found.filter(Boolean))];
}

// Whether so many insertions, deletions, replacements or swaps of neighbours make one the other.
function isWithin(edits, a, b) {
  if (a === b || !edits) return a === b;
  if (a[0] === b[0]) return isWithin(edits, a.slice(1), b.slice(1));
  const after = (i, j) => isWithin(edits - 1, a.slice(i), b.slice(j));
  return after(1, 0) || after(0, 1) || after(1, 1) || (a[0] === b[1] && a[1] === b[0] && after(2, 2));
}

// What may have been meant: a known word's senses, the words of a phrase, or near spellings.
function suggestions(query) {
  const [owner] = splitKey(query);
  if (owner) return owner.senses;
  const parts = query.split(/[\s\p{P}]+/u).filter(Boolean).slice(0, SUGGESTIONS);
  const folded = fold(query.replace(/(?<=.)#[^#]*$/, ""));
  const most = folded.length < 6 ? 1 : 2;
  // The commonest slips, with double letters or their order, keep the set of letters.
  const letters = (text) => [...new Set(text)].sort().join("");
  const editsTo = (word) => [0, 1, 2].find((edits) => isWithin(edits, folded, word.folded));
  const cost = (word) => 2 * editsTo(word) + (letters(word.folded) !== letters(folded));
  const near = words
    .filter((word) => Math.abs(word.folded.length - folded.length) <= most)
    .filter((word) => isWithin(most, folded, word.folded))
    .sort((a, b) => cost(a) - cost(b));
  const ofParts = query.includes("#") ? [] : parts.map(wordSpelt).filter(Boolean);
  return [...new Set([...ofParts, ...near])].slice(0, SUGGESTIONS);
}
