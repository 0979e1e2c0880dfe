"""Draft dictionary entries: each sense's frequency, collocations and examples, in one pass."""

import os
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np

from mpsg_gensim._base.checks import whole_number
from mpsg_gensim._io.atomic import StrPath
from mpsg_gensim._results.pages import COLOURS, as_html, isolated, resource, script_data
from mpsg_gensim._results.results import Results
from mpsg_gensim._senses.learning.editing import senses_of
from mpsg_gensim._senses.learning.examples import Example
from mpsg_gensim._uses import Found, Scan, Shelf, Use
from mpsg_gensim._uses.use import with_examples
from mpsg_gensim.analysis._collocations import best_collocations
from mpsg_gensim.analysis._inputs import scan_whole_words
from mpsg_gensim.analysis._usages import Survey, Usage
from mpsg_gensim.model import MultiPrototypeWord2Vec

_LINES = 50  # The most that a count opens.
_CARD_EXAMPLES = 2
_SORTING = """<h2>Usages</h2>
<p class="note">Each card is a group of like uses. Give it a sense: choose one, or name a new one.
On a keyboard, 1 to 9 choose and go to the next card, and 0 leaves a card out.</p>
<div class="cards">{cards}</div>
<section class="teach"><h2>Teach</h2><p class="shares" role="status"></p>
<label class="keep"><input type="checkbox"> <span></span></label>
<p class="row"><button class="download">Download the table</button>
<button class="reset">Start again</button></p>
<code></code><p class="note">To teach another word too, start from the model that this saves.</p>
</section>"""


@dataclass(frozen=True)
class EntrySense:
    """One sense in a word's entry.

    Attributes:
        word: The word.
        sense: The sense's key, such as `bank#1`.
        label: Its label.
        count: Its uses in the text.
        share: Their share of the word's uses.
        collocations: The words and phrases that go with it, best first, with their counts.
        examples: Whole sentences of moderate length in common words, as far as the text has any.
    """

    word: Any
    sense: str
    label: str
    count: int
    share: float
    collocations: dict[str, int]
    examples: list[Use]

    def __str__(self) -> str:
        lines = [f"{self.word}#{self.label}  {self.count:,} uses  {self.share:.0%}"]
        if self.collocations:
            lines.append(f"  {', '.join(f'{c} ({n:,})' for c, n in self.collocations.items())}")
        return with_examples(lines, self.examples)


class _Article(NamedTuple):
    """All that the page has of one word."""

    senses: list[EntrySense]
    taught: list[str]  # Their labels, where they were taught.
    cards: list[tuple[Usage, list[Example]]]  # With the uses that each stands for in teaching.
    lines: dict[Any, list[Use]]  # By a sense's key, that and a collocate, or a usage's number.


class Entries(Results[EntrySense]):
    """The `Results` of `entry`: a list of `EntrySense`s, word by word."""

    _style, _script = resource(__package__, "entry.css"), resource(__package__, "entry.js")
    _articles: dict[Any, _Article]

    def save(self, path: StrPath, model: str = "my.model") -> None:
        """As `Results.save`. A page quotes the text at length, and its commands name `model`."""
        self._save(path, lambda: self._page(model))

    def _page(self, model: str = "") -> tuple[str, str]:
        """It reads without its script, which only sorts the usages into senses."""
        words = list(dict.fromkeys(sense.word for sense in self))
        links = "".join(f'<a href="#w{at}">{isolated(word)}</a>' for at, word in enumerate(words))
        body = f"<nav>{links if len(words) > 1 else ''}</nav>"
        for at, word in enumerate(words):
            article = self._articles[word]
            body += f'<article id="w{at}"><h1>{isolated(word)}</h1>{_sections(article)}'
            body += f"{_cards(article)}{script_data(_sorting(str(word), article, model))}</article>"
        return f"Entries: {', '.join(map(str, words))}", body


def entry(
    model: MultiPrototypeWord2Vec,
    words: Any,
    sentences: Iterable[Any] | None = None,
    corpus_file: Any = None,
    *,
    topn: int = 8,
    examples: int = 3,
    encoding: str | None = None,
) -> Entries:
    """Draft an entry for each word. Saved as `.html`, it also has the usages, to sort into senses.

    Args:
        model: A model whose senses can be taught.
        words: A word or many. A sense stands for itself alone, except on the page.
        topn: How many collocations to give for each sense.
        examples: How many examples to give for each sense.

    Raises:
        ValueError: The text lacks a word.
    """
    topn, examples = whole_number("topn", topn, 0), whole_number("examples", examples, 0)
    named, scan = scan_whole_words(model, words, sentences, corpus_file, encoding)
    with Shelf() as shelf:
        articles = _articles(scan, shelf, topn, examples)
    entries = Entries((articles[s.word].senses[s.index] for s in named), EntrySense, scan.inputs)
    entries._articles = articles
    return entries


def _articles(scan: Scan, shelf: Shelf, topn: int, examples: int) -> dict[Any, _Article]:
    def see(found: Found) -> None:
        survey.sampler.offer(found, found.senses)
        shelved.append(shelf.add(found.block, found.positions))  # Any use may show a collocation.

    def spread(tickets: np.ndarray) -> list[Use]:
        places = np.linspace(0, len(tickets), min(len(tickets), _LINES), endpoint=False)
        return shelf.order(np.sort(tickets)[places.astype(int)])

    survey, shelved, articles = Survey(scan, shelf), [np.zeros(0, int)], {}
    collocations, tickets = best_collocations(scan, topn, see), np.concatenate(shelved)
    for word, senses in scan.named.items():
        known = senses_of(scan.wv, scan.wv.key_to_index[word])
        articles[word] = article = _Article([], list(known.labels[known.given]), [], {})
        for usage, drawn in survey.usages(word, _CARD_EXAMPLES):
            article.cards.append((usage, usage.sampled_uses(scan.wv, word)))
            article.lines[usage.number] = spread(drawn.tickets)
        for sense, count in zip(senses, counts := scan.counts[scan.numbers(word)], strict=True):
            drawn = survey.sampler.of(scan.number(sense))
            own = {c.collocate: tickets[uses] for c, uses in collocations if c.sense == sense.key}
            article.lines[sense.key] = spread(drawn.tickets)
            article.lines.update({(sense.key, words): spread(uses) for words, uses in own.items()})
            head = word, sense.key, sense.label, int(count), float(count / counts.sum())
            counted = {words: len(uses) for words, uses in own.items()}
            article.senses.append(EntrySense(*head, counted, survey.examples(drawn, examples)))
    return articles


def _sections(article: _Article) -> str:
    html = ""
    for index, sense in enumerate(article.senses):
        title = isolated(sense.label if len(article.senses) > 1 else "one sense")
        summary = f"{sense.count:,} uses, {sense.share:.0%}"
        uses = _opening(summary, sense.count, article.lines[sense.sense])
        chips = "".join(
            _opening(f"{isolated(words)} <b>{n:,}</b>", n, article.lines[sense.sense, words])
            for words, n in sense.collocations.items()
        )
        html += (
            f'<section class="sense c{index % COLOURS}"><div class="row"><h2>{title}</h2>{uses}'
            f'</div><div class="row">{chips}</div>{as_html(sense.examples)}</section>'
        )
    return html


def _cards(article: _Article) -> str:
    html = ""
    for usage, uses in article.cards:
        summary = f"{len(uses):,} sampled uses, {usage.share:.0%}"
        count = _opening(summary, len(uses), article.lines[usage.number])
        title, signs = isolated(usage.phrase or usage.word), ", ".join(map(isolated, usage.words))
        html += (
            f'<section class="card" tabindex="0"><div class="row"><h2>{title}</h2>{count}</div>'
            f'<p>{signs}</p>{as_html(usage.examples)}<div class="row choices"></div>'
            '<input placeholder="New sense" aria-label="New sense" autocapitalize="off"></section>'
        )
    return _SORTING.format(cards=html)


def _opening(summary: str, count: int, uses: list[Use]) -> str:
    """A count that opens some or all of its lines."""
    part = f'<p class="note">{len(uses)} of them, from all through the text</p>'
    listed = part * (len(uses) < count) + as_html(uses)
    return f'<details><summary>{summary}</summary><div class="lines">{listed}</div></details>'


def _sorting(word: str, article: _Article, model: str) -> dict[str, Any]:
    """What the script needs. The rows are those that `read_lesson` reads, without their labels."""
    is_split = len(article.senses) > 1
    labels = [sense.label for sense in article.senses]
    cards = [
        {
            "label": usage.label if is_split else None,
            "share": usage.share,
            "rows": [[(t[:at], t[at], t[at + 1 :]), weight, part] for t, at, weight, part in uses],
        }
        for usage, uses in article.cards
    ]
    stem = re.sub(r"\W", "_", word)[:50]
    return {
        # Saved work belongs to these very cards.
        "key": sha256(ascii((labels, cards)).encode()).hexdigest(),
        "labels": labels * is_split,
        "taught": article.taught,
        "cards": cards,
        "colours": COLOURS,
        "operands": shlex.join([*["--"] * word.startswith("-"), model, "teach", word]),
        "output": shlex.quote(f"{stem}-{os.path.basename(model)}"),
        "stem": stem,
    }
