"""The files that `mpsg train` writes, and getting them to disk whatever happens."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from gensim.models.callbacks import CallbackAny2Vec

from mpsg_gensim._base.workers import holding_ctrl_c
from mpsg_gensim._io.atomic import atomic_write, named_format, replaceable_file
from mpsg_gensim._io.outputs import check_distinct, check_not_text, check_output
from mpsg_gensim.cli._console import note
from mpsg_gensim.cli._options import Arguments, UsageError
from mpsg_gensim.model import MultiPrototypeWord2Vec

_ask_for_patience = partial(note, "mpsg: saving the model first; press Ctrl-C again to abandon it")


class Outputs(CallbackAny2Vec):
    """Those that a command line asks for, in the dialect that it is written in."""

    _unfinished: MultiPrototypeWord2Vec | None = None

    def __init__(self, arguments: Arguments) -> None:
        if (arguments.output is None) == (arguments.stem is None):
            raise UsageError("name the model once, as in 'mpsg train corpus.txt -o my.model'")
        self.model = path = arguments.output or arguments.stem
        self._vectors, self._vocabulary = None, arguments.save_vocab
        self._binary = bool(arguments.binary)
        is_foreign = arguments.stem and (os.path.isfile(path) or not os.path.exists(path))
        if is_foreign and arguments.input and arguments.binary is None:
            self._vectors = f"{path}.vec"
        elif arguments.binary is not None or (is_foreign and named_format(path) == "text"):
            self.model, self._vectors = f"{path}.model", path
        elif is_foreign and not path.endswith((".model", ".npz")):
            note(f"mpsg: {path} will hold the model; for word2vec's text format, add -binary 0")

    def check(self, inputs: Sequence[object]) -> None:
        """Raise `ValueError` if one could not be written, or would replace another or an input."""
        paths = [path for path in (self.model, self._vectors, self._vocabulary) if path is not None]
        check_distinct(paths)
        for path in paths:
            check_output(path, inputs)
        check_not_text(self.model)

    @holding_ctrl_c(_ask_for_patience)
    def write(self, model: MultiPrototypeWord2Vec) -> None:
        """Write them all, the model first. Ctrl-C takes effect afterwards."""
        _save(model, self.model)
        if self._vectors:
            model.wv.save_word2vec_format(self._vectors, binary=self._binary)
        if self._vocabulary:
            with atomic_write(self._vocabulary) as file:
                for word in model.wv.index_to_key:
                    file.write(f"{word} {model.wv.get_vecattr(word, 'count')}\n".encode())

    def on_train_begin(self, model: MultiPrototypeWord2Vec) -> None:
        """Get hold of the model while its constructor is still running."""
        self._unfinished = model

    @contextmanager
    def saving_if_stopped(self) -> Iterator[None]:
        """After Ctrl-C, or if disk or memory runs out, keep the work beside any earlier model."""
        try:
            yield
        except (KeyboardInterrupt, OSError, MemoryError):
            if self._unfinished is not None:
                with holding_ctrl_c(_ask_for_patience):
                    if replaceable_file(self.model):
                        _save(self._unfinished, path := f"{self.model}.interrupted")
                    else:
                        path = _rescue(self._unfinished)
                    note(f"mpsg: the unfinished model is in {path}")
            raise


def _save(model: MultiPrototypeWord2Vec, path: str) -> None:
    try:
        model.save(path)
    except Exception as error:
        raise OSError(f"cannot write {path} ({error}); the model is in {_rescue(model)}") from error


def _rescue(model: MultiPrototypeWord2Vec, parent: str | None = None) -> str:
    """Save to the temporary folder, or if that is full too, to the current one."""
    try:
        path = os.path.join(tempfile.mkdtemp(prefix="mpsg-", dir=parent), "rescued.model")
        model.save(path)
    except OSError:
        if parent:
            raise
        return _rescue(model, os.getcwd())
    return path
