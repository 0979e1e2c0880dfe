"""Feeds damaged files to our readers, which must read them or raise `ValueError`.

    pip install atheris
    python tests/fuzz/fuzz.py                      # each reader for 20 seconds
    python tests/fuzz/fuzz.py corpus --seconds 600
    python tests/fuzz/fuzz.py corpus --replay crash-corpus-0123

An input that fails is saved in the working directory. gensim's format is left out: it is a
pickle, and a damaged pickle may run anything.
"""

import argparse
import gzip
import io
import logging
import struct
import subprocess
import sys
import tempfile
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["mpsg_gensim"], enable_loader_override=False):
    from mpsg_gensim import MultiKeyedVectors, MultiPrototypeWord2Vec
    from mpsg_gensim._corpus.documents import open_corpus
    from mpsg_gensim._corpus.tokens import END
    from mpsg_gensim._io.kinds import Kind, open_input
    from mpsg_gensim._model.stock import read_source
    from mpsg_gensim.evaluation import read_dataset

SEPARATOR = b"<next file>"
FLOATS = struct.pack("<6f", 0.75, 1, 2, 0.25, 3, 4)


def written(data, folder, *names):
    """Share `data` out among files, and return the path of the first."""
    parts = data.split(SEPARATOR, len(names) - 1) + [b""] * len(names)
    for name, part in zip(names, parts, strict=False):
        (folder / name).write_bytes(part)
    return folder / names[0]


def corpus(data, folder):
    """Counting, batching and listing must also agree with each other."""
    for tokenizer in ("whitespace", "prose"):
        text = open_corpus(None, written(data, folder, "text"), passes=3, tokenizer=tokenizer)
        counts = text.count()
        indices = {word: index for index, word in enumerate(counts.vocab)}
        encoded = [i for batch in text.batches(indices, 7) for i in batch.encode() if i != END]
        assert encoded == [indices[word] for sentence in text.sentences() for word in sentence]
        assert len(encoded) == counts.words


def word2vec(data, folder):
    path = written(data, folder, "vectors")
    for options in {}, {"binary": True}, {"no_header": True}:
        with suppress(ValueError):
            MultiKeyedVectors.load_word2vec_format(path, **options)._check_loaded()
    with open_input(path) as (kind, _):
        if kind is not Kind.PICKLE:  # Which could run any code.
            read_source(path, MultiPrototypeWord2Vec)


def senses(data, folder):
    path = written(data, folder, "senses", "senses.inventory.csv")
    for binary in (False, True):
        with suppress(ValueError):
            MultiKeyedVectors.load_word2vec_format(path, binary=binary, senses=True).sense_space()
        with suppress(ValueError):
            MultiKeyedVectors.load_dmtk_format(path, binary=binary).sense_space()


def evaluation(data, folder):
    path = written(data, folder, "test.data.txt", "test.gold.txt")
    for kind in (None, "scws", "wic", "coarsewsd", "labelled"):
        with suppress(ValueError):
            list(read_dataset(path, kind).items)


def portable(data, _):
    """Either a whole file, or a member to swap in: checksums would catch any change to a file."""
    name, separator, content = data.partition(SEPARATOR)
    if separator:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for member, original in portable_members().items():
                archive.writestr(member, content if member.encode() == name else original)
        data = file.getvalue()
    model = MultiPrototypeWord2Vec.load_portable(io.BytesIO(data))
    words = model.wv.index_to_key
    for position in range(len(words)):
        model.context_vector(words, position)


@cache
def portable_file():
    text, file = [["a", "b", "c"], ["a", "d"]] * 30, io.BytesIO()
    settings = {"vector_size": 2, "hs": 1, "negative": 1, "multi_sense_words": {"a": 2}}
    MultiPrototypeWord2Vec(text, workers=1, **settings).save_portable(file)
    return file.getvalue()


@cache
def portable_members():
    with zipfile.ZipFile(io.BytesIO(portable_file())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def seeds(reader):
    """Well-formed files to start from."""
    if reader is portable:
        members = portable_members().items()
        return [portable_file(), *(name.encode() + SEPARATOR + data for name, data in members)]
    text = "The café's bank,\xa0river.\r\n\na\tb c\n"
    return {
        corpus: [text.encode("utf-8-sig"), text.encode("utf-16"), gzip.compress(text.encode())],
        word2vec: [b"2 2\na 1 2.5\nb -1e3 0\n", b"a 1 2\nb c 3 4\n", b"1 6\na " + FLOATS],
        senses: [
            b"2 2\na#0 1 2\na#1 3 4\n" + SEPARATOR + b"a#0\t0.75\na#1\t0.25\n",
            b"1 2 2\na 2\n0.75 1 2\n0.25 3 4\n",
            b"1 2 2\na 2 " + FLOATS + b"\n",
        ],
        evaluation: [
            b"1\ta\tn\tb\tn\tx <b> a </b> y\t<b> b </b> z\t3.5\n",
            b"a\tN\t0-1\ta b\tc a\n" + SEPARATOR + b"T\n",
            b"1\tthe bank\n" + SEPARATOR + b"0\n",
            b"word\tsense\tleft\ttarget\tright\nbank\triver\tthe\tbank\tof it\n",
        ],
    }[reader]


READERS = {reader.__name__: reader for reader in (corpus, word2vec, senses, evaluation, portable)}


def fuzz(name, seconds, replay, scratch):
    """Run in this process, which libFuzzer ends."""
    reader, inputs = READERS[name], scratch / f"{name}-inputs"
    inputs.mkdir()
    for number, seed in enumerate(seeds(reader)):
        (inputs / str(number)).write_bytes(seed)

    def read(data):
        with suppress(ValueError):
            reader(data, scratch)

    logging.disable()
    limits = [f"-max_total_time={seconds}", "-timeout=60", "-malloc_limit_mb=512"]
    output = [f"-artifact_prefix=crash-{name}-", "-verbosity=0", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], *limits, *output, replay or str(inputs)], read)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reader", nargs="?", choices=READERS, help="by default, each in turn")
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--replay", help="read just this input")
    parser.add_argument("--scratch", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.scratch:
        fuzz(arguments.reader, arguments.seconds, arguments.replay, arguments.scratch)

    failed = []
    options = [f"--seconds={arguments.seconds}", f"--replay={arguments.replay or ''}"]
    with tempfile.TemporaryDirectory() as scratch:
        for name in [arguments.reader] if arguments.reader else READERS:
            print(f"Fuzzing {name}", flush=True)
            if subprocess.call([sys.executable, __file__, name, *options, f"--scratch={scratch}"]):
                failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
