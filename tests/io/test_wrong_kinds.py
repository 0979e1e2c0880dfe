"""A whole file that a reader cannot use is named for what it is, with the remedy."""

import io
import pickle
import zipfile
from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from gensim.models import Word2Vec
from gensim.test.utils import datapath
from small_models import TEXT

from mpsg_gensim import MultiKeyedVectors, MultiPrototypeWord2Vec
from mpsg_gensim.cli import _files


def zipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("glove.txt", "a 1 2\n")
    return file.getvalue()


FILES = {
    "fastText model.*load_facebook_vectors": Path(datapath("lee_fasttext_new.bin")).read_bytes(),
    "zip archive.*extract": zipped(),
    "side file": np.lib.format.magic(1, 0),
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 123\n",
}
READERS = {
    "load": MultiPrototypeWord2Vec.load,
    "portable": MultiPrototypeWord2Vec.load_portable,
    "vectors": MultiKeyedVectors.load,
    "text": MultiKeyedVectors.load_word2vec_format,
    "binary": partial(MultiKeyedVectors.load_word2vec_format, binary=True),
    "dmtk": partial(MultiKeyedVectors.load_dmtk_format, binary=True),
    "source": partial(MultiPrototypeWord2Vec.from_word2vec, sentences=TEXT),
    "command": lambda path: _files.load_as_saved(Namespace(model=path, unicode_errors="strict")),
}


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_every_reader_names_the_kind(tmp_path, read):
    for message, content in FILES.items():
        (tmp_path / "file").write_bytes(content)
        with pytest.raises(ValueError, match=message) as caught:
            read(str(tmp_path / "file"))
        assert "damaged" not in str(caught.value)


@pytest.mark.parametrize("reader", ["text", "source", "command"])
def test_decimal_commas_are_not_taken_for_binary(tmp_path, reader):
    (tmp_path / "file").write_text("2 2\nhaus 0,5 -0,25\nbaum 1,5 2\n")
    with pytest.raises(ValueError, match="line 2: '0,5' is not a number"):
        READERS[reader](str(tmp_path / "file"))
    with pytest.raises(ValueError, match="binary=False"):
        READERS["binary"](tmp_path / "file")


class FromNewerNumPy:
    def __reduce__(self):
        return np.random._pickle.__dict__["__bit_generator_ctor"], ("NotYetInvented",)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data, "newer NumPy.*Upgrade"),
        (lambda data: data.replace(b"builtins\nhash", b"builtins\nmine"), "builtins has no mine"),
    ],
)
def test_what_this_program_lacks_is_not_called_damage(spoil, message):
    model = Word2Vec()
    del model.random
    model.random = FromNewerNumPy()
    data = spoil(pickle.dumps(model, 2, fix_imports=False))
    with pytest.raises(ValueError, match=message) as caught:
        MultiPrototypeWord2Vec.load(io.BytesIO(data))
    assert "damaged" not in str(caught.value)
