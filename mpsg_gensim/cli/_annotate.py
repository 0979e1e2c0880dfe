"""`mpsg tag`, `annotate` and `disambiguate`: the sense of each use in a text."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import Any

from mpsg_gensim._corpus.base import Passage
from mpsg_gensim._corpus.printable import printable
from mpsg_gensim._corpus.text import first_lines, read_lines
from mpsg_gensim._corpus.token_checks import refuse_raw_prose, watching
from mpsg_gensim._io.atomic import atomic_write
from mpsg_gensim._io.outputs import check_not_emptied
from mpsg_gensim._io.record_files import write_csv
from mpsg_gensim._model.vocabulary import corpus_for
from mpsg_gensim._senses.learning.examples import read_marks
from mpsg_gensim.analysis import describe_senses
from mpsg_gensim.cli import _options as options
from mpsg_gensim.cli._console import delivered, json_line, show, show_json
from mpsg_gensim.cli._files import check_format, load, model_and_text, spelt
from mpsg_gensim.cli._options import Arguments, option
from mpsg_gensim.cli._senses import gloss, is_ambiguous
from mpsg_gensim.keyedvectors import selected_senses
from mpsg_gensim.model import MultiPrototypeWord2Vec

_LONGEST_LINE = 1 << 20
_FILES = option("corpus TEXT", "files or folders; by default, stdin", nargs="*", default=["-"])
_WORDS = option(
    "-w --word WORD",
    "only this word, or this sense, such as bank#river; may be repeated",
    action="append",
    default=[],
)


@options.on_text(
    _FILES, options.output("write here; .gz, .bz2 and .xz compress"), options.LABELS, options.JSON
)
def tag(arguments: Arguments) -> None:
    """Each line or record of the input gives one line of tokens."""
    path, is_empty = arguments.output, True
    with (
        model_and_text(arguments, streams=True) as (model, documents),
        atomic_write(path) if path else nullcontext(sys.stdout.buffer) as file,
        watching(model.wv.key_to_index) as see,
    ):
        corpus: Any = corpus_for(model, documents, None, passes=1)
        for run in corpus.runs(None if arguments.json else _LONGEST_LINE):
            lines = map(model.tokenize, run.removesuffix("\n").split("\n"))
            # On one thread, since reading and writing text take longer than choosing senses.
            tagged = model._reader.tag(map(see, lines), 1, arguments.labels)
            text = "\n".join(map(json_line if arguments.json else " ".join, tagged))
            text += "\n" if run.endswith("\n") else " "
            is_empty = is_empty and not run.strip()
            if file.isatty():
                text = printable(text)
            file.write(text.encode("utf-8", "backslashreplace"))
            if not path:  # The writer of a pipe may be waiting for the answer.
                file.flush()
        if is_empty and path:
            check_not_emptied(path)


@options.on_text(
    _FILES, options.output("a .csv, .tsv or .jsonl file (default: print CSV)"), _WORDS, options.JSON
)
def annotate(arguments: Arguments) -> None:
    """Without --word, every word that has several senses is listed."""
    check_format(arguments)
    with model_and_text(arguments, streams=True) as (model, text):
        uses = model.annotate(text, words=spelt(model, arguments.word) or None)
        if not delivered(uses, arguments):
            shown = ([*map(printable, use)] for use in uses) if sys.stdout.isatty() else uses
            write_csv(sys.stdout.buffer, uses.columns, shown)


@options.on_model(
    option("text TEXT", "a sentence (default: each line of standard input)", nargs="*"),
    _WORDS,
    options.TOKENIZER,
    options.ENCODING,
    options.LABELS,
    options.JSON,
)
def disambiguate(arguments: Arguments) -> None:
    """Without --word or [brackets] in TEXT, every word that has several senses is explained."""
    model = load(arguments, arguments.encoding, whole=True)
    words = selected_senses(model.wv, spelt(model, arguments.word))
    head = [" ".join(arguments.text)]
    lines: Iterable[str] = head
    if from_input := arguments.text in ([], ["-"]):
        encoding = arguments.encoding or model.encoding
        head = first_lines(sys.stdin.buffer, encoding)
        lines = (line for _, line in read_lines(sys.stdin.buffer, encoding))
    if model.tokenizer == "whitespace":
        passages = (Passage(read_marks(line, str.split)[0], line) for line in head)
        refuse_raw_prose(passages, model.wv.key_to_index)
    with watching(model.wv.key_to_index) as see:
        for line in lines:
            # Brackets in a corpus, as in "[sic]", are not marks.
            tokens, marked = (
                (model.tokenize(line), []) if from_input else read_marks(line, model.tokenize)
            )
            see(tokens)
            positions = sorted({*marked, *(at for at, word in enumerate(tokens) if word in words)})
            if not (words or marked):
                positions = [at for at, token in enumerate(tokens) if is_ambiguous(model.wv, token)]
            elif not (positions or from_input):
                wanted = " or ".join(map(repr, words))
                raise ValueError(f"{wanted} is not among the tokens {tokens}")
            readings = list(_readings(model, tokens, positions, words, arguments.labels))
            if arguments.json:
                show_json({"tokens": tokens, "words": readings})
            else:
                _show_readings(model, tokens, readings)
            sys.stdout.flush()


def _readings(
    model: MultiPrototypeWord2Vec, tokens: list[str], positions: list[int], named: Any, labels: bool
) -> Iterator[dict[str, Any]]:
    """A word that is `named` by some of its senses is left out where it has another."""
    posteriors = model.disambiguate_batch((tokens, position) for position in positions)
    for position, posterior in zip(positions, posteriors, strict=True):
        senses, best = model.wv.senses(word := tokens[position]), posterior.argmax()
        keys = [sense.labelled_key if labels else sense.key for sense in senses]
        if word not in named or senses[best] in named[word]:
            yield {
                "word": word,
                "position": position,
                "sense": keys[best],
                "label": senses[best].label,
                "probabilities": dict(zip(keys, posterior.tolist(), strict=True)),
            }


def _show_readings(
    model: MultiPrototypeWord2Vec, tokens: list[str], readings: list[dict[str, Any]]
) -> None:
    chosen = {reading["position"]: reading["sense"] for reading in readings}
    show(" ".join(chosen.get(at, token) for at, token in enumerate(tokens)))
    described = describe_senses(model, [reading["word"] for reading in readings])
    width = max((len(key) for reading in readings for key in reading["probabilities"]), default=0)
    for reading in readings:
        senses = zip(reading["probabilities"].items(), described[reading["word"]], strict=True)
        for (key, probability), sense in sorted(senses, key=lambda pair: -pair[0][1]):
            mark = "*" if key == reading["sense"] else " "
            show(f"{mark} {key:<{width}}  {probability:.2f}  {gloss(sense)}")
