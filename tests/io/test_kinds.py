import bz2
import gzip
import io
import lzma
import os
import pickle
from pathlib import Path

import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath

from mpsg_gensim._io.kinds import DamagedError, Kind, open_input

SAMPLES = [
    (Kind.PLAIN, b""),
    (Kind.PLAIN, b"BZh9 is a word\n"),
    (Kind.PLAIN, "€ 5".encode("cp1252")),
    (Kind.ZIP, b"PK\x03\x04 and more"),
    (Kind.FASTTEXT, Path(datapath("lee_fasttext_new.bin")).read_bytes()[:100]),
    *((Kind.PICKLE, pickle.dumps(KeyedVectors(2), protocol)) for protocol in range(6)),
]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_the_content_says_what_a_file_is(tmp_path, pack):
    for expected, content in SAMPLES:
        (tmp_path / "misleading.gz").write_bytes(pack(content))
        for source in tmp_path / "misleading.gz", io.BytesIO(pack(content)):
            with open_input(source) as (kind, stream):
                assert (kind, stream.read()) == (expected, content)


def test_a_pipe_is_not_waited_for_and_stays_open():
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe, open(writing, "wb", buffering=0) as writer:
        writer.write(b"a\n")
        with open_input(pipe) as (_, stream):
            assert stream.readline() == b"a\n"
        del stream
        assert not pipe.closed


@pytest.mark.parametrize("length", [12, -6])
def test_cut_compressed_data_is_named(tmp_path, length):
    (tmp_path / "cut").write_bytes(gzip.compress(b"some text\n" * 99)[:length])
    with (
        pytest.raises(DamagedError, match="cut: the compressed data is cut short"),
        open_input(tmp_path / "cut") as (_, stream),
    ):
        stream.read()
