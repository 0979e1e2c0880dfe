"""The files that a command line names: models, text and outputs."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from gensim.models import Doc2Vec, FastText, Word2Vec

from mpsg_gensim._corpus.sources import find_sources
from mpsg_gensim._io.atomic import local_path, replaceable_file
from mpsg_gensim._io.kinds import Kind, Source, open_input
from mpsg_gensim._io.storage import accept
from mpsg_gensim._model.stock import read_source
from mpsg_gensim.cli._console import shows_progress
from mpsg_gensim.cli._parser import Arguments
from mpsg_gensim.cli._progress import reading_bar
from mpsg_gensim.keyedvectors import MultiKeyedVectors, vectors_of
from mpsg_gensim.model import MultiPrototypeWord2Vec


def load(path: str) -> MultiPrototypeWord2Vec | MultiKeyedVectors:
    """A model or vectors in any format that we read, recognised by content."""
    if (local := local_path(path)) and not local.is_file():
        raise FileNotFoundError(f"there is no model file {path}; 'mpsg train' makes one")
    try:
        saved = read_source(path, MultiPrototypeWord2Vec, mapped=True)
    except (ValueError, EOFError) as error:
        with open_input(path) as (kind, _):
            if kind is not Kind.PLAIN:
                raise
        raise ValueError(
            f"{path} is neither a saved model nor a file of vectors; 'mpsg train' makes a model "
            f"from text. As vectors: {error}"
        ) from error
    is_model = isinstance(saved, Word2Vec) and not isinstance(saved, FastText | Doc2Vec)
    loaded = accept(MultiPrototypeWord2Vec if is_model else MultiKeyedVectors, saved, path)
    if not len(vectors_of(loaded)):
        raise ValueError(f"{path} has no words; it was saved before it was trained")
    return loaded


def load_model(path: str) -> MultiPrototypeWord2Vec:
    """A whole model, which can read senses in context."""
    if not isinstance(model := load(path), MultiPrototypeWord2Vec):
        raise ValueError(f"{path} holds only vectors; this needs the model that 'mpsg train' saves")
    return model


def text_sources(names: Iterable[str], passes: int = 1) -> list[Source]:
    """The files behind names of files and folders; `-` is standard input."""
    items: list[Any] = []
    for name in names:
        if (path := local_path(name)) and name != "-" and not path.exists():
            raise FileNotFoundError(f"there is no file or folder {name}")
        items.append(sys.stdin.buffer if name == "-" else name)
    return find_sources(items, passes)


@contextmanager
def reading(names: Sequence[str] | None, arguments: Arguments) -> Iterator[list[Source] | None]:
    """`text_sources` for one pass, with a progress bar; None without any name."""
    if not names:
        yield None
        return
    with reading_bar(text_sources(names), shows_progress(arguments)) as sources:
        yield sources


def check_output(path: str, inputs: Iterable[Source | None] = ()) -> None:
    """Fail now, and not after the work, if `path` cannot be written or is one of the inputs."""
    if (local := local_path(path)) is None:
        return
    if local.is_dir() or path.endswith(("/", os.sep)):
        raise ValueError(f"cannot write {path}: it is a folder; name a file in it")
    if (target := replaceable_file(path)) is None:
        return
    if not target.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {local.parent}; create it first")
    if target.exists():
        for source in inputs:
            file = local_path(source) if isinstance(source, str | os.PathLike) else None
            if file and file.exists() and target.samefile(file):
                raise ValueError(f"{path} is also an input, which would be lost; write elsewhere")
        if not os.access(target, os.W_OK):
            raise ValueError(f"cannot write {path}: it is read-only; choose another name")
    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}; choose another folder") from error
