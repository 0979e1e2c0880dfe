"""What a command line names: a model, its words, text and an output."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from mpsg_gensim._corpus.documents import Documents
from mpsg_gensim._corpus.sources import find_sources
from mpsg_gensim._io.atomic import local_path
from mpsg_gensim._io.kinds import Kind, Source, open_input
from mpsg_gensim._io.outputs import check_output
from mpsg_gensim._io.record_files import check_record_file
from mpsg_gensim._io.storage import accept
from mpsg_gensim._model.stock import is_word2vec, read_source
from mpsg_gensim.analysis._inputs import phrases_of
from mpsg_gensim.cli._console import shows_progress
from mpsg_gensim.cli._options import Arguments, UsageError
from mpsg_gensim.cli._progress import reading_bar
from mpsg_gensim.keyedvectors import MultiKeyedVectors, vectors_of
from mpsg_gensim.model import MultiPrototypeWord2Vec

Loaded = MultiPrototypeWord2Vec | MultiKeyedVectors


def load_as_saved(arguments: Arguments, encoding: str | None = None, whole: bool = False) -> Any:
    """MODEL, in any format that we read; unless a `whole` one is needed, perhaps vectors alone."""
    if (local := local_path(path := arguments.model)) and not local.is_file():
        raise FileNotFoundError(f"there is no model file {path}; 'mpsg train' makes one")
    try:
        saved = read_source(path, MultiPrototypeWord2Vec, encoding, arguments.unicode_errors)
    except UnicodeDecodeError as error:
        raise ValueError(error.reason) from error
    except ValueError as error:
        with open_input(path) as (kind, _):
            if kind is not Kind.PLAIN:
                raise
        raise ValueError(
            f"{path} is neither a saved model nor a file of vectors; 'mpsg train' makes a model "
            f"from text. As vectors: {error}"
        ) from error
    wanted = MultiPrototypeWord2Vec if is_word2vec(saved) else MultiKeyedVectors
    if not len(vectors_of(loaded := accept(wanted, saved, path))):
        raise ValueError(f"{path} has no words; it was saved before it was trained")
    if whole and wanted is MultiKeyedVectors:
        raise ValueError(
            f"{path} holds only vectors; this needs the model that 'mpsg train' saves, which "
            f"beside vectors from -output is {path}.model"
        )
    return loaded


def load(arguments: Arguments, encoding: str | None = None, whole: bool = False) -> Any:
    """The same to use on text, in which a word that is an int is its digits."""
    use_tokenizer(loaded := load_as_saved(arguments, encoding, whole), arguments.tokenizer)
    wv = vectors_of(loaded)
    for index, word in enumerate(wv.index_to_key):
        if isinstance(word, (int, np.integer)) and str(word) not in wv.key_to_index:
            wv.key_to_index.pop(word, None)
            wv.index_to_key[index], wv.key_to_index[str(word)] = str(word), index
    return loaded


def use_tokenizer(loaded: Loaded, tokenizer: Any) -> None:
    """Obey `--tokenizer`. As a function, "whitespace" takes raw prose too, since it was named."""
    if tokenizer and isinstance(loaded, MultiPrototypeWord2Vec):
        loaded.tokenizer = str.split if tokenizer == "whitespace" else tokenizer


def spelt(model: Loaded, keys: Iterable[str]) -> list[str]:
    """Words and sense keys as the model spells them. The library refuses unknown ones."""
    phrases = ((key, phrases_of(model, [key])[0]) for key in keys)
    return [key if words[1:] else words[0] for key, words in phrases]


def text_sources(names: Iterable[str], passes: int = 1) -> list[Source]:
    """The files behind names of files and folders; `-` is standard input."""
    for name in names:
        if (path := local_path(name)) and name != "-" and not path.exists():
            raise FileNotFoundError(f"there is no file or folder {name}")
    return find_sources([sys.stdin.buffer if name == "-" else name for name in names], passes)


def documents(sources: Sequence[Source], arguments: Arguments) -> Documents:
    """Some `text_sources`, to be read as the options say."""
    same = ("fields", "name_pattern", "metadata", "unwrap", "encoding")
    given = {name: getattr(arguments, name) for name in same}
    return Documents(sources, text=arguments.text_field, id=arguments.id_field, **given)


def check_format(arguments: Arguments, *others: str) -> None:
    """Refuse an output whose name implies no format of records, or another than `--json`."""
    output = arguments.output
    if output and "json" not in check_record_file(output, *others) and arguments.json:
        raise UsageError(f"--json contradicts the name {output}; end it in .jsonl")


@contextmanager
def reading(names: Sequence[str] | None, arguments: Arguments) -> Iterator[Documents | None]:
    """Any named `documents` for one pass, with a progress bar, once the output is found fit."""
    sources = text_sources(names) if names else []
    if arguments.output:
        check_output(arguments.output, [arguments.model, arguments.metadata, *sources])
    with reading_bar(sources, bool(names) and shows_progress(arguments)) as watched:
        yield documents(watched, arguments) if names else None


@contextmanager
def model_and_text(arguments: Arguments, streams: bool = False) -> Iterator[tuple[Any, Any]]:
    """MODEL, which must be whole if there is text, and the `reading` of that."""
    if streams and not arguments.output and sys.stdout.isatty():
        arguments.quiet = True  # A bar would be drawn through the results.
    with reading(arguments.corpus, arguments) as text:
        yield load(arguments, arguments.encoding, whole=text is not None), text
