"""The files that `mpsg train` writes, and getting them to disk whatever happens."""

from __future__ import annotations

import os
import re
import tempfile
from contextlib import AbstractContextManager, suppress
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from mpsg_gensim.cli._console import note
from mpsg_gensim.cli._parser import Arguments
from mpsg_gensim.cli._train_options import FastTextInput

if TYPE_CHECKING:
    from mpsg_gensim.model import MultiPrototypeWord2Vec

_TEXT_VECTORS = re.compile(r"\.(txt|vec)(\.(gz|bz2|xz))?$", re.IGNORECASE)
_MOVED_ASIDE = "moved aside for text vectors"


class Outputs(NamedTuple):
    """Where the results go. `moved` says that the model is not where the command line puts it."""

    model: str
    vectors: str | None = None
    binary: bool = False
    vocabulary: str | None = None
    moved: bool = False

    @property
    def paths(self) -> list[str]:
        """All that will be written."""
        return [path for path in (self.model, self.vectors, self.vocabulary) if path is not None]


def plan_outputs(arguments: Arguments) -> Outputs:
    """What the command line asks for, in the dialect that it is written in."""
    path, vocabulary = arguments.output, arguments.save_vocab
    if arguments.binary is not None:
        return Outputs(f"{path}.model", path, bool(arguments.binary), vocabulary)
    is_device = os.path.exists(path) and not os.path.isfile(path)
    if arguments.output_flag == "-output" and not is_device:
        if any(isinstance(name, FastTextInput) for name in arguments.inputs or ()):
            return Outputs(path, f"{path}.vec", vocabulary=vocabulary)
        if _TEXT_VECTORS.search(path):
            return Outputs(f"{path}.model", path, vocabulary=vocabulary, moved=True)
        if not path.endswith(".model"):
            note(f"mpsg: {path} will hold the model; for word2vec's text format, add -binary 0")
    return Outputs(path, vocabulary=vocabulary)


def model_behind(path: str) -> str:
    """`path`, or the model that `-output` moved aside for the text vectors that are there."""
    beside = f"{path}.model"
    if not (_TEXT_VECTORS.search(path) and os.path.isfile(path) and os.path.isfile(beside)):
        return path
    from mpsg_gensim._corpus.text import read_lines
    from mpsg_gensim.cli import _files

    with suppress(ValueError):
        [(_, first_row)] = islice(read_lines(path), 1, 2)
        model = _files.load_model(beside)
        moved = any(event["event"] == _MOVED_ASIDE for event in model.lifecycle_events or ())
        vector = model.wv.vectors[0]
        if moved and (vector.dtype.type(first_row.split()[-len(vector) :]) == vector).all():
            return beside
    return path


def write_outputs(model: MultiPrototypeWord2Vec, outputs: Outputs) -> None:
    """Write them all, the model first. Ctrl-C takes effect afterwards."""
    from mpsg_gensim._io.atomic import atomic_write

    if outputs.moved:
        model.add_lifecycle_event(_MOVED_ASIDE)
    with _holding_ctrl_c():
        _save(model, outputs.model)
        if outputs.vectors:
            model.wv.save_word2vec_format(outputs.vectors, binary=outputs.binary)
        if outputs.vocabulary:
            with atomic_write(outputs.vocabulary) as file:
                for word in model.wv.index_to_key:
                    file.write(f"{word} {model.wv.get_vecattr(word, 'count')}\n".encode())


def save_unfinished(model: MultiPrototypeWord2Vec, outputs: Outputs) -> None:
    """Keep a model whose training has stopped, without replacing a finished one."""
    from mpsg_gensim._io.atomic import replaceable_file

    with _holding_ctrl_c():
        if replaceable_file(outputs.model):
            _save(model, path := f"{outputs.model}.interrupted")
        else:
            path = _rescue(model)
        note(f"mpsg: the unfinished model is in {path}")


def _save(model: MultiPrototypeWord2Vec, path: str) -> None:
    try:
        model.save(path)
    except Exception as error:
        raise OSError(f"cannot write {path} ({error}); the model is in {_rescue(model)}") from error


def _rescue(model: MultiPrototypeWord2Vec) -> str:
    """Save to the temporary folder, or if that is full too, to the current one."""

    def save_under(parent: str | None) -> str:
        path = os.path.join(tempfile.mkdtemp(prefix="mpsg-", dir=parent), "rescued.model")
        model.save(path)
        return path

    try:
        return save_under(None)
    except OSError:
        return save_under(os.getcwd())


def _holding_ctrl_c() -> AbstractContextManager[None]:
    from mpsg_gensim._base.workers import holding_ctrl_c

    advice = "mpsg: saving the model first; press Ctrl-C again to abandon it"
    return holding_ctrl_c(lambda: note(advice))
