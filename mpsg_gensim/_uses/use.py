"""One use of a word: where it stands, and the sentence that quotes it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mpsg_gensim._corpus.base import Passage
from mpsg_gensim._corpus.printable import printable
from mpsg_gensim._results.pages import as_html, cited_file

# On each side: the most characters of a sentence, and the words to quote in place of a longer one.
_MOST_CHARACTERS, _FRAGMENT_WORDS = 300, 12
_CLOSERS = "[\"'\u2019\u201c\u201d\u00ab\u00bb)\\]\u300d\u300f\uff09]*"
# A blank line; the stops of Arabic, Armenian, Ethiopic, Indic and East Asian scripts; and those
# that may end an abbreviation, with the word before and the letter after.
_STOP = re.compile(
    r"\n\s*\n|[\u061f\u06d4\u0589\u1362\u0964\u0965\u104b\u17d4\u3002\uff01\uff1f]+"
    rf"{_CLOSERS}|(?P<stop>[.!?]+){_CLOSERS}(?=\s+\W?(?P<next>\w?)|$)"
)
_SHORT_WORD = re.compile(r"\b\w{1,3}$")


@dataclass(frozen=True)
class Use:
    """One use of a word in a corpus; `text[start:end]` is the word as it was written.

    Attributes:
        text: Its sentence; or, where none can be told, a dozen words on each side.
        start: Where the word starts in `text`.
        end: Where it ends.
        id: That of its document.
        offset: How many characters of the document's original text come before the word.
        source: The name of its file, if any.
        line: Its line in that file, or its record's, from 1.
        fields: Those of its document, by name.
    """

    text: str
    start: int
    end: int
    id: Any = None
    offset: int = 0
    source: str | None = None
    line: int | None = None
    fields: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, passage: Passage, start: int, end: int) -> "Use":
        """That of `passage.written[start:end]`."""
        text = passage.written
        before, after = _sentence_around(text, start, end)
        quotation = before + text[start:end] + after, len(before), len(before) + end - start
        offset, line = passage.start + start, passage.line_at(start)
        return cls(*quotation, passage.id, offset, passage.source, line, passage.fields)

    def parts(self) -> tuple[str, str, str]:
        """The text before the word, the word, and the text after it."""
        return self.text[: self.start], self.text[self.start : self.end], self.text[self.end :]

    @property
    def place(self) -> str:
        """Where it stands, for a person."""
        parts = [self.source, f"line {self.line}" if self.line else None]
        parts += [f"id {self.id}"] * (self.id != self.source)
        return ", ".join(filter(None, parts))

    def __str__(self) -> str:
        return printable("{}[{}]{}".format(*self.parts()))

    def _repr_html_(self) -> str:
        text = "{}<mark>{}</mark>{}".format(*map(as_html, self.parts()))
        place = cited_file(source := self.source or "") + as_html(self.place.removeprefix(source))
        quoted = f'<q dir="auto">{text}</q> <cite>{place}</cite>'
        return f'<div class="use tex2jax_ignore mathjax_ignore">{quoted}</div>'


def with_examples(lines: list[str], examples: list[Use]) -> str:
    """A record for the screen."""
    return printable("\n".join([*lines, *(f"  > {use}  ({use.place})" for use in examples)]))


def _sentence_around(text: str, start: int, end: int) -> tuple[str, str]:
    """The rest of the sentence before and after `text[start:end]`, with single spaces."""
    low, high = max(start - _MOST_CHARACTERS, 0), min(end + _MOST_CHARACTERS, len(text))
    stops = [stop.end() for stop in _STOP.finditer(text, low, high + 3) if _ends_sentence(stop)]
    if stops:  # Without any, this may be a paragraph that has lost its punctuation.
        stops = [0, *stops, len(text)]
    first = max((at for at in stops if low <= at <= start), default=None)
    last = min((at for at in stops if end <= at <= high), default=None)
    # The x keeps the rest of the token's own written word, such as a bracket, attached.
    before = f"{text[low if first is None else first : start]}x".split()
    after = f"x{text[end : high if last is None else last]}".split()
    if first is None and (low or len(before) > _FRAGMENT_WORDS + 1):
        before = ["...", *before[-_FRAGMENT_WORDS - 1 :]]
    if last is None and (high < len(text) or len(after) > _FRAGMENT_WORDS + 1):
        after = [*after[: _FRAGMENT_WORDS + 1], "..."]
    return " ".join(before)[:-1], " ".join(after)[1:]


def _ends_sentence(stop: re.Match[str]) -> bool:
    text, at = stop.string, stop.start()
    # In tokenised text, which may have no capitals, a stop that ends a sentence stands alone.
    if not stop["stop"] or stop.end() == len(text) or text[at - 1 : at].isspace():
        return True
    # Before a full stop, a letter or a short word that is not in lower case is as in "Mr. J. Li".
    short = _SHORT_WORD.search(text, max(at - 3, 0), at) if stop["stop"] == "." else None
    is_cut = short and (len(short[0]) == 1 or short[0].istitle() or short[0].isdigit())
    return not (is_cut or stop["next"] is None or stop["next"].islower())
