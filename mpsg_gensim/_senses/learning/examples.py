"""A person's examples, typed or in a table, and the use of a word that each points to."""

import json
import os
import re
import reprlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from numbers import Integral
from types import SimpleNamespace
from typing import Any, NamedTuple

from mpsg_gensim._corpus.records import Column, MissingFieldError, Row
from mpsg_gensim._corpus.sentences import is_spacy_text, passage_of, position_in
from mpsg_gensim._corpus.tables import labelled_rows, one_spelling
from mpsg_gensim._corpus.tokenizers import Tokenizer
from mpsg_gensim._io.atomic import StrPath

Tokenize = Callable[[str], list[str]]

_MARKED_WORD = re.compile(r"\[([^\s\[\]]+)\]")
_LABEL = Column(("label", "sense"))
_FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@])")  # Our CSV files put it there.


class Example(NamedTuple):
    """One use to teach."""

    tokens: list[Any]
    position: int
    weight: float = 1  # How much it tells of what its sense is like. A use in a burst tells less.
    share: float = 0  # The part of all the word's uses that it stands for, if it was sampled.


def read_marks(text: str, tokenize: Tokenize) -> tuple[list[str], list[int]]:
    """The tokens of a text, and the positions of those in brackets."""
    return read_parts(_MARKED_WORD.split(text), tokenize)


def read_parts(parts: Iterable[str], tokenize: Tokenize) -> tuple[list[str], list[int]]:
    """The same for a text in parts, of which every second is marked."""
    first, *parts = parts
    tokens: list[str] = tokenize(first)
    marked: list[int] = []
    for word, rest in zip(parts[::2], parts[1::2], strict=True):
        own, joined = tokenize(word), tokenize(word + rest)
        marked += range(len(tokens), len(tokens) + len(own))
        # Joined, "[bank]'s" loses its ending as in training; "[bank]," must not become one token.
        tokens += joined if joined[: len(own)] == own else own + tokenize(rest)
    return tokens, marked


def marked_use(text: Any, tokenize: Tokenize) -> tuple[list[str], int]:
    """The tokens of a text, and the position of the one in brackets."""
    if not isinstance(text, str):
        raise TypeError("give the position of a token, or a string with the word in [brackets]")
    tokens, marked = read_marks(text, tokenize)
    if len(marked) != 1:
        raise ValueError(
            f"{reprlib.repr(text)} has {len(marked)} tokens in brackets; mark just one, as in "
            "'on the [bank] of the river', or give a position"
        )
    return tokens, marked[0]


def uses_in(example: Any, word: Any, splitter: Tokenizer) -> list[Example]:
    """The uses of `word` that an example points to; all that it has, if it points to nothing."""
    tokens, marked = _tokens_and_marks(example, splitter)
    worth = example[2:] if isinstance(example, Example) else ()
    if positions := [at for at in marked or range(len(tokens)) if tokens[at] == word]:
        return [Example(tokens, position, *worth) for position in positions]
    text = " ".join(map(str, tokens))
    if marked:
        raise ValueError(f"the example {text!r} points to {tokens[marked[0]]!r}, not to {word!r}")
    raise ValueError(
        f"the example {text!r} has no token {word!r}; write the word as the model spells it, "
        "in brackets if punctuation touches it"
    )


def _tokens_and_marks(example: Any, splitter: Tokenizer) -> tuple[list[Any], list[int]]:
    if isinstance(example, str):
        return read_marks(example, splitter.split)
    if isinstance(example, Example):
        return example.tokens, [example.position]
    if hasattr(example, "parts"):  # A quoted use.
        return read_parts(example.parts(), splitter.split)
    if hasattr(example, "left"):  # A line of a concordance.
        return read_parts((example.left, example.text, example.right), splitter.split)
    if not isinstance(example, Iterable):
        raise TypeError(
            f"an example is a string, tokens or (tokens, position), not {reprlib.repr(example)}"
        )
    match items := list(example):
        case [Iterable() as text, Integral() as position]:
            passage, at = passage_of(text, splitter), int(position)
            at = position_in(passage, text, at) if is_spacy_text(text) else at
            if not -len(tokens := passage.tokens) <= at < len(tokens):
                raise IndexError(f"position {position} is outside the {len(tokens)} tokens")
            return tokens, [at % len(tokens)]
    tokens = passage_of(example if is_spacy_text(example) else items, splitter).tokens
    marks = [isinstance(token, str) and _MARKED_WORD.fullmatch(token) for token in tokens]
    bare = [mark[1] if mark else token for token, mark in zip(tokens, marks, strict=True)]
    return bare, [at for at, mark in enumerate(marks) if mark]


def read_lesson(
    path: StrPath, word: Any, splitter: Tokenizer, encoding: str
) -> dict[str, list[Example]]:
    """The uses of `word` under each label of a table: typed, a concordance, or an entry's."""
    rows, read = _rows(os.fspath(path), encoding)
    spelt = one_spelling(row.values[0] for row in rows)
    examples: dict[str, list[Example]] = defaultdict(list)
    for row in rows:
        cells = (_FORMULA_GUARD.sub("", cell) for cell in (spelt[row.values[0]], *row.values[1:]))
        try:
            if (example := read(word, label := next(cells), *cells)) is not None:
                examples[label] += uses_in(example, word, splitter)
        except ValueError as error:
            raise row.error(error) from None
    if not examples:
        raise ValueError(
            f"{path} has no examples of {word!r}; give a label and a sentence in each row"
        )
    return examples


def _rows(path: str, encoding: str) -> tuple[list[Row], Callable[..., Any]]:
    """A table's headings say which kind it is, and so how each row is read."""
    for read, names in (
        (_sampled_use, ("context", "weight", "share")),
        (_concordance_line, ("left", "text", "right", "word")),
        (_concordance_line, ("left", "text", "right")),
    ):
        columns = [_LABEL, *(Column((name,)) for name in names)]
        try:
            return list(labelled_rows(path, columns, encoding)), read
        except MissingFieldError:
            continue
    columns = [_LABEL, Column(("sentence", "text", "example"))]
    return list(labelled_rows(path, columns, encoding, needs_header=False)), _sentence


def _sentence(word: Any, label: str, sentence: str) -> str:
    if not (label and sentence):
        raise ValueError("expected a label and a sentence, with a tab or comma between them")
    return sentence


def _concordance_line(word: Any, label: str, left: str, text: str, right: str, *own: str) -> Any:
    """A line of another word is passed over, and so is one whose label was rubbed out."""
    is_meant = label and own in ((), (str(word),))
    return SimpleNamespace(left=left, text=text, right=right) if is_meant else None


def _sampled_use(word: Any, label: str, *cells: str) -> Example | None:
    """Its context is the model's own tokens, since splitting them again might change them."""
    try:
        left, own_word, right = json.loads(cells[0])
        weight, share = (float(cell.replace(",", ".")) for cell in cells[1:])
        example = Example([*left, own_word, *right], len(left), weight, share)
        is_sound = 0 < weight < 1e6 and 0 < share <= 1
    except (TypeError, ValueError):
        is_sound = False
    if not is_sound:
        raise ValueError("its context, weight or share was changed; download the table again")
    return example if label else None
