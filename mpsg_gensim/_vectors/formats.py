"""Other tools' vector files: word2vec's and GloVe's, SenseGram's layout and DMTK's mixture."""

import logging
import os
import re
import shutil
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from mpsg_gensim._io.atomic import Source, local_path, replaceable_file, writing
from mpsg_gensim._io.kinds import open_input, source_name
from mpsg_gensim._sense import Word, split_sense_key
from mpsg_gensim._vectors.labels import check_label, encoded
from mpsg_gensim._vectors.records import is_number, open_records
from mpsg_gensim._vectors.store import SenseStore, from_rows
from mpsg_gensim._vectors.table import SenseTable

logger = logging.getLogger(__name__)

_Vectors = TypeVar("_Vectors", bound=SenseStore)

_UNWRITABLE = {
    re.compile(r"[ \r\n]"): "has a space or a line break; join such words with '_' in the corpus",
    re.compile(r"[\ud800-\udfff]"): "is not valid Unicode; read the corpus in its own encoding",
}


def read_word2vec(
    file: Any,
    limit: int | None = None,
    dtype: DTypeLike = np.float32,
    no_header: bool = False,
    only: Container[str] | None = None,
) -> tuple[list[str], np.ndarray]:
    """The keys and vectors among the first `limit` rows. Of equal keys the first counts."""
    if no_header:
        turns, width = iter(file.has_more, False), file.usual_width()
    else:
        remedy = "; for a file without a header, such as GloVe's, pass no_header=True"
        count, width = file.counts(file.fields(), "words dimensions", remedy)
        turns = iter(range(count))
    if width < 1:
        raise file.error("the vectors have no dimensions; separate numbers by spaces or tabs")
    keys: dict[str, None] = {}
    data = bytearray()
    for _ in islice(turns, limit or None):
        key, vector = file.row(width)
        if key in keys:
            logger.warning("%s: ignoring a second vector for %r", file.where, key)
        elif only is None or key in only:
            keys[key] = None
            data += vector.astype(dtype, copy=False).tobytes()
    if not limit:
        _warn_of_surplus(file)
    return list(keys), np.frombuffer(data, dtype).reshape(len(keys), width)


def read_values(source: Source, meaning: str, encoding: str, errors: str) -> dict[str, float]:
    """A key and a non-negative number a line: gensim's vocabulary file, SenseGram's inventory."""
    values: dict[str, float] = {}
    with open_records(source, False, encoding, errors) as text:
        while text.has_more():
            row = re.fullmatch(r"(?s)(.*)[ \t](\S+)", line := text.line())
            if not (row and is_number(row[2]) and 0 <= float(row[2]) < 2**63):
                raise text.error(f"expected a key, a tab and its {meaning}, found {line[:60]!r}")
            values.setdefault(row[1], float(row[2]))
    # Blanks round a key are padding, unless that very key is asked for.
    return {key.strip(" \t"): value for key, value in reversed(values.items())} | values


def inventory_path(vectors_path: Source) -> str:
    """Where SenseGram keeps the priors."""
    if not isinstance(vectors_path, str | os.PathLike):
        raise TypeError("senses=True needs a path, since the priors are in a second file")
    return f"{os.fspath(vectors_path)}.inventory.csv"


def from_sensegram(
    cls: type[_Vectors],
    source: Source,
    keys: list[str],
    vectors: np.ndarray,
    limit: int | None,
    *codec: str,
) -> _Vectors:
    """Group the rows read from `source` by word, with the priors from its inventory."""
    rows_of: dict[str, list[tuple[int, int]]] = {}
    labels = [""] * len(keys)
    for row, key in enumerate(keys):
        if (parts := split_sense_key(key)) is None:
            raise ValueError(
                f"{source_name(source)}: {key!r} is not a sense key such as 'bank#0'; "
                "for a file of words, leave out senses=True"
            )
        word, sense = parts
        if isinstance(sense, str):
            check_label(sense)
            labels[row], sense = sense, row
        rows_of.setdefault(word, []).append((sense, row))
    words = {word: sorted(rows) for word, rows in islice(rows_of.items(), limit or None)}
    order = [row for rows in words.values() for _, row in rows]

    inventory = inventory_path(source)
    try:
        prior_of = read_values(inventory, "prior", *codec)
        priors = np.array([prior_of[keys[row]] for row in order])
    except FileNotFoundError:
        raise FileNotFoundError(
            f"{inventory} is missing. It holds the priors, so keep it with {source_name(source)}; "
            "or leave out senses=True to read each sense key as a word."
        ) from None
    except KeyError as error:
        raise ValueError(f"{inventory} has no prior for {error}; export both files again") from None
    counts = {word: len(rows) for word, rows in words.items()}
    kept = (labels[row] for rows in words.values() if len(rows) > 1 for _, row in rows)
    return _mixture(cls, counts, vectors[order], priors, encoded(kept))


def read_dmtk(cls: type[_Vectors], file: Any) -> _Vectors:
    """Read the input embeddings that DMTK's skip-gram mixture trainer writes."""
    num_words, num_senses, width = file.counts(file.fields(), "words senses dimensions")
    if width < 1:
        raise file.error("the header gives the vectors no dimensions")
    sense_counts: dict[str, int] = {}
    data, senses_read = bytearray(), 0
    for _ in range(num_words):
        word, *rest = file.fields(2)
        (count,) = file.counts(rest, "senses", f" after the word {word[:40]!r}")
        senses = np.array([file.values(1 + width) for _ in range(count)], np.float32)
        senses_read += count
        if not (count and all(0 <= prior < np.inf for prior in senses[:, 0])):
            raise file.error(f"{word!r} needs one sense or more, with priors of 0 or more")
        if word in sense_counts:
            logger.warning("%s: ignoring a second entry for %r", file.where, word)
        else:
            sense_counts[word] = count
            data += senses.tobytes()
    if senses_read != num_senses:
        raise file.error(f"the header counts {num_senses} senses, the words {senses_read}")
    _warn_of_surplus(file)
    matrix = np.frombuffer(data, np.float32).reshape(-1, 1 + width)
    return _mixture(cls, sense_counts, matrix[:, 1:], matrix[:, 0])


def _mixture(
    cls: type[_Vectors],
    sense_counts: Mapping[str, int],
    vectors: np.ndarray,
    priors: np.ndarray,
    labels: np.ndarray | None = None,
) -> _Vectors:
    """These files have no word vectors, so a word gets the prior-weighted mean of its senses."""
    counts = np.array(list(sense_counts.values()), np.int64)
    owners = np.repeat(np.arange(len(counts)), counts)
    priors = np.where(np.bincount(owners, priors)[owners] > 0, priors, 1.0)
    sums = np.bincount(owners, priors)[owners]
    ambiguous = counts[owners] > 1
    # Priors that sum to 1 as well as float32 can are kept to the last bit.
    priors = np.where(ambiguous & (abs(sums - 1) < 1e-6), priors, priors / sums).astype(np.float32)
    means = np.add.reduceat(vectors * priors[:, np.newaxis], np.cumsum(counts) - counts)
    offsets = np.concatenate(([0], np.cumsum(np.where(counts > 1, counts, 0))))
    table = SenseTable.converted(offsets, vectors[ambiguous], priors[ambiguous])
    table.check(*means.shape)
    wv = from_rows(cls, sense_counts, means.astype(vectors.dtype, copy=False))
    wv.replace_senses(table._replace(labels=labels).most_probable_first())
    return wv


def _warn_of_surplus(file: Any) -> None:
    """Say if rows past the header's count are skipped, which gensim does in silence."""
    if file.has_more():
        logger.warning("%s: ignoring what follows, which the header does not count", file.where)


def encode_keys(keys: Iterable[object], prefix: str) -> list[bytes]:
    """The keys as they are written; raises `ValueError` for one that could not be read back."""
    written: dict[str, object] = {}
    for key in keys:
        name = f"{prefix}{key}"
        problem = next((text for mark, text in _UNWRITABLE.items() if mark.search(name)), None)
        if not isinstance(key, Word):
            problem = "is neither a str nor an int"
        elif name in written:
            problem = f"is spelt like {written[name]!r}; rename one"
        if problem:
            raise ValueError(
                f"word2vec's format cannot hold the key {key!r}, which {problem}, or use save()"
            )
        written[name] = key
    return [name.encode() for name in written]


def vector_rows(keys: list[bytes], vectors: Iterable[np.ndarray], binary: bool) -> Iterator[bytes]:
    """A row for each key, byte for byte as gensim writes it."""
    for key, vector in zip(keys, vectors, strict=True):
        if binary:
            yield b"%s %s" % (key, vector.astype("<f4").tobytes())
        else:
            yield b"%s %s\n" % (key, " ".join(map(str, vector)).encode())


def value_rows(keys: list[bytes], values: np.ndarray, gap: bytes) -> Iterator[bytes]:
    return (key + gap + f"{value!s}\n".encode() for key, value in zip(keys, values, strict=True))


def write_together(contents: Iterable[tuple[Source, Iterable[bytes]]], append: bool) -> None:
    """Write or append to several files, and replace none until all are written."""
    with ExitStack() as files:
        for destination, content in contents:
            file = files.enter_context(writing(destination))
            if append and isinstance(destination, str | os.PathLike):
                target = replaceable_file(destination)
                if target.exists() if target else local_path(destination) is None:
                    with open_input(destination) as (_, earlier):
                        shutil.copyfileobj(earlier, file)
            file.writelines(content)
            file.flush()  # A full disk must show before the first is replaced.
