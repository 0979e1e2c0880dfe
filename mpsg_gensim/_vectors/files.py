"""The methods of `MultiKeyedVectors` that read and write files."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from itertools import chain
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from mpsg_gensim._base.checks import check_array
from mpsg_gensim._corpus.text import read_lines
from mpsg_gensim._io import portable
from mpsg_gensim._io.atomic import StrPath
from mpsg_gensim._io.kinds import Source, source_name
from mpsg_gensim._io.outputs import check_distinct, check_not_emptied
from mpsg_gensim._io.portable import Arrays, Document
from mpsg_gensim._sense import sense_key
from mpsg_gensim._vectors import formats
from mpsg_gensim._vectors.keys import check_keys
from mpsg_gensim._vectors.paths import flat_paths, set_paths
from mpsg_gensim._vectors.records import open_records
from mpsg_gensim._vectors.store import SenseStore, from_rows
from mpsg_gensim._vectors.table import SenseTable

logger = logging.getLogger(__name__)

_Self = TypeVar("_Self", bound="VectorFiles")


class VectorFiles(SenseStore):
    """gensim's methods for vector and evaluation files, and ours for files of senses."""

    def save_portable(self, path_or_file: StrPath | IO[bytes]) -> None:
        """Save the vectors of words and senses without pickle, as one `.npz` file.

        The argument and errors are those of the model's `save_portable`.
        """
        document, arrays = self._take_apart()
        own = {"kind": "vectors", "settings": {"vector_size": int(self.vector_size)}}
        portable.write_portable(path_or_file, portable.HEADER | own | document, arrays)

    def _take_apart(self) -> tuple[Document, Arrays]:
        """What JSON can hold of the vectors, and their arrays."""
        if len(self.vectors) > len(self):
            raise ValueError("there are more vectors than words; trim vectors as index_to_key was")
        check_keys(self)
        self.fill_labels()
        arrays = {"vectors": self.vectors, **self.sense_table.arrays()}
        arrays["vectors_lockf"] = np.asarray(getattr(self, "vectors_lockf", 1), np.float32).ravel()
        self.allocate_vecattrs()
        if "code" in self.expandos:
            arrays["path_offsets"], arrays["paths"] = flat_paths(self)
        columns = {name: x for name, x in self.expandos.items() if name not in ("code", "point")}
        attributes = portable.split_group("word_attributes", columns, arrays)
        return {"word_attributes": attributes, "words": _plain_words(self.index_to_key)}, arrays

    @classmethod
    def _from_portable(cls: type[_Self], document: Document, arrays: Arrays) -> _Self:
        words = _plain_words(document["words"])
        shape = len(words), document["settings"]["vector_size"]
        check_array("vectors", arrays["vectors"], np.floating, shape)
        wv = from_rows(cls, words, arrays["vectors"])
        if len(wv.key_to_index) < len(words):
            raise ValueError("a word is listed twice")
        table = SenseTable.from_arrays(arrays)
        table.check(*shape)
        wv.replace_senses(table)
        wv.vectors_lockf = locks = arrays["vectors_lockf"]
        check_array("vectors_lockf", locks, np.float32, (locks.size,))
        wv.expandos = {}
        for name, values in portable.joined_group("word_attributes", document, arrays).items():
            column = values if isinstance(values, np.ndarray) else np.fromiter(values, object)
            kind = np.number if name in ("count", "sample_int") else np.generic
            check_array(f"the word attribute {name!r}", column, kind, (len(words),))
            wv.expandos[name] = column
        if "paths" in arrays:
            set_paths(wv, arrays["path_offsets"], arrays["paths"])
        return wv

    def save_word2vec_format(
        self,
        fname: Source,
        fvocab: Source | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
        *,
        senses: bool = False,
        labels: bool = False,
    ) -> None:
        """Write the vectors in word2vec's format. An error leaves earlier files as they were.

        Args:
            fname: A path or smart_open URI; an ending such as `.gz` compresses.
            fvocab: A second file, for each key's `sort_attr`.
            binary: Whether to write float32 values instead of text.
            total_vec: The count for the header, if more rows will be appended.
            write_header: Whether to begin with the number of rows and dimensions.
            prefix: Put before every key.
            append: Whether to add to the files instead of replacing them.
            sort_attr: Words are written by descending value of this attribute.
            senses: Write a row for each sense key instead of each word, in vocabulary order,
                and the priors to `fname + ".inventory.csv"`. This is SenseGram's layout.
            labels: The same, with keys such as `bank#river` for `bank#1`.

        Raises:
            ValueError: A key could not be read back, such as one with a space; it is named.
        """
        check_keys(self)
        senses = senses or labels
        source = self.sense_space(labels=labels) if senses else self
        source.allocate_vecattrs()
        values = source.expandos.get(sort_attr)
        if fvocab is not None and values is None:
            raise ValueError(f"Cannot write fvocab: the keys have no attribute {sort_attr!r}")
        order = [index for index, key in enumerate(source.index_to_key) if key is not None]
        if values is not None and not senses:
            order.sort(key=values.__getitem__, reverse=True)
        keys = formats.encode_keys((source.index_to_key[index] for index in order), prefix)
        inventory = formats.inventory_path(fname) if senses else None
        check_distinct([fname, fvocab, inventory])
        if not (keys or append or total_vec) and isinstance(fname, str | os.PathLike):
            check_not_emptied(fname, b"0 %d\n" % self.vector_size * write_header)
        header = f"{len(keys) if total_vec is None else total_vec} {self.vector_size}\n"
        rows = formats.vector_rows(keys, (source.vectors[index] for index in order), binary)
        files = [(fname, chain([header.encode()], rows) if write_header else rows)]
        if fvocab is not None:
            files.append((fvocab, formats.value_rows(keys, values[order], b" ")))
        if inventory is not None:
            files.append((inventory, formats.value_rows(keys, source.expandos["prior"], b"\t")))
        formats.write_together(files, append)

    @classmethod
    def load_word2vec_format(
        cls: type[_Self],
        fname: Source,
        fvocab: Source | None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool = False,
        *,
        senses: bool = False,
    ) -> _Self:
        """Read vectors in word2vec's or GloVe's format.

        Args:
            fname: A path or smart_open URI, compressed or not.
            fvocab: A file with a key and its count on each line.
            binary: Whether the values are float32 instead of text.
            encoding: That of the text; a byte order mark overrules it.
            unicode_errors: What to do with bytes that do not decode, as in `bytes.decode`.
            limit: Read only this many words from the start.
            datatype: The type of `vectors`.
            no_header: Whether the first line is a vector already, as in GloVe's files.
            senses: Read SenseGram's layout: keys such as `bank#0` or `bank#river`, with their
                priors in `fname + ".inventory.csv"`. A word's vector is their weighted mean.

        Raises:
            ValueError: The file is not in this format; the message names the line.
            EOFError: It holds less than its header says.
        """
        if limit is not None and limit < 0:
            raise ValueError(f"limit must be a number of rows or None, not {limit}")
        if binary and no_header:
            raise NotImplementedError("no_header is only available for text files")
        with open_records(fname, binary, encoding, unicode_errors) as file:
            rows = formats.read_word2vec(file, None if senses else limit, datatype, no_header)
        if senses:
            loaded = formats.from_sensegram(cls, fname, *rows, limit, encoding, unicode_errors)
        else:
            loaded = from_rows(cls, *rows)
        if fvocab is not None:
            loaded._read_counts(fvocab, senses, encoding, unicode_errors)
        loaded._log_loading("load_word2vec_format", fname, binary=binary, encoding=encoding)
        return loaded

    @classmethod
    def load_dmtk_format(
        cls: type[_Self],
        fname: Source,
        *,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> _Self:
        """Read the senses that DMTK's skip-gram mixture trainer wrote.

        A word's vector is the prior-weighted mean of its senses. The arguments and errors are
        those of `load_word2vec_format`.
        """
        with open_records(fname, binary, encoding, unicode_errors) as file:
            loaded = formats.read_dmtk(cls, file)
        loaded._log_loading("load_dmtk_format", fname, binary=binary, encoding=encoding)
        return loaded

    def intersect_word2vec_format(
        self,
        fname: Source,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Give the words that are also in a word2vec file its vectors, as `add_vectors` does.

        `lockf` scales their updates in later training: 0 freezes them and 1 trains them as
        usual. The other arguments are those of `load_word2vec_format`.
        """
        with open_records(fname, binary, encoding, unicode_errors) as file:
            keys, vectors = formats.read_word2vec(file, only=self.key_to_index)
        if vectors.shape[1] != self.vector_size:
            raise ValueError(
                f"incompatible vector size: {source_name(fname)} has {vectors.shape[1]} "
                f"dimensions, and these vectors have {self.vector_size}"
            )
        rows = [self.key_to_index[key] for key in keys]
        self.add_vectors(keys, vectors, replace=True)
        locks = getattr(self, "vectors_lockf", np.ones(1, np.float32))
        self.vectors_lockf = np.resize(locks, len(self))  # gensim repeats a short one, too.
        self.vectors_lockf[rows] = lockf
        self.add_lifecycle_event(
            "intersect_word2vec_format",
            msg=f"merged {len(rows)} vectors into {self.vectors.shape} from {source_name(fname)}",
        )

    def evaluate_word_pairs(
        self,
        pairs: Source,
        delimiter: str = "\t",
        encoding: str = "utf8",
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        """gensim's word similarity benchmark, whatever the file's line endings or BOM."""
        stock: Any = super(VectorFiles, copy(self))  # A copy, since gensim swaps key_to_index.
        with _as_plain_text(pairs, encoding) as plain:
            return stock.evaluate_word_pairs(plain, delimiter, "utf8", *args, **kwargs)

    def evaluate_word_analogies(self, analogies: Source, *args: Any, **kwargs: Any) -> Any:
        """gensim's analogy benchmark, whatever the file's line endings or BOM."""
        with _as_plain_text(analogies, "utf8") as plain:
            return super(VectorFiles, copy(self)).evaluate_word_analogies(plain, *args, **kwargs)

    def _read_counts(self, fvocab: Source, senses: bool, encoding: str, errors: str) -> None:
        counts = formats.read_values(fvocab, "count", encoding, errors)
        for index, word in enumerate(self.index_to_key):
            keys = [word]
            if senses:
                labels = self.labels_of(index)
                keys = [sense_key(word, name) for name in (*range(len(labels)), *labels)]
            if not any(key in counts for key in keys):
                logger.warning("%s has no count for %r", source_name(fvocab), word)
            self.expandos["count"][index] = sum(counts.get(key, 0) for key in keys)

    def _log_loading(self, event: str, source: Source, **details: Any) -> None:
        message = f"loaded {self.vectors.shape} matrix of type {self.vectors.dtype}"
        self.add_lifecycle_event(event, msg=f"{message} from {source_name(source)}", **details)


def _plain_words(words: object) -> list[str | int]:
    if not isinstance(words, list):
        raise TypeError("the words must be a list")
    plain = [word.item() if isinstance(word, np.generic) else word for word in words]
    for word in plain:
        if not isinstance(word, str | int):
            raise TypeError(f"a portable file holds only str and int words, not {word!r}; use save")
    return plain


@contextmanager
def _as_plain_text(source: Source, encoding: str) -> Iterator[str]:
    """The path of a copy in UTF-8, without blank lines. Errors name the source."""
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "benchmark.txt")
        lines = (line.strip(" ") for _, line in read_lines(source, encoding))
        plain.write_bytes("".join(f"{line}\n" for line in lines if line.strip()).encode())
        try:
            yield str(plain)
        except ValueError as error:
            raise ValueError(str(error).replace(str(plain), source_name(source))) from None
