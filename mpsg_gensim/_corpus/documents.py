"""From the user's own texts, as `Documents` or as a method's arguments, to a `Corpus`."""

import os
import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from functools import partial
from itertools import chain, islice
from typing import Any

from mpsg_gensim._corpus.base import Corpus
from mpsg_gensim._corpus.file_fields import Metadata, compiled, fields_of_file
from mpsg_gensim._corpus.files import FileCorpus
from mpsg_gensim._corpus.layout import File
from mpsg_gensim._corpus.prose import LATEST_REVISION
from mpsg_gensim._corpus.records import Fields, as_typed, is_frame
from mpsg_gensim._corpus.sentences import SentenceCorpus
from mpsg_gensim._corpus.sources import find_sources, is_stream
from mpsg_gensim._corpus.text import can_reopen, check_encoding
from mpsg_gensim._corpus.token_checks import refuse_raw_prose
from mpsg_gensim._corpus.tokenizers import Tokenizer
from mpsg_gensim._io.kinds import source_name


class Documents:
    r"""Texts with ids and fields, streamed. They go wherever `sentences` or `corpus_file` does.

    A record of a table is one passage, whatever line breaks it holds. A plain file has a passage
    on each line. Iterating yields the text of each passage.

    Args:
        source: A file, folder or URI, or a list of them; a DataFrame or one of its columns; an
            Arrow table; or an iterable of dict rows or spaCy `Doc`s. A table of JSON, CSV, TSV or
            Parquet is known by its name or by its first lines.
        text: The field that holds a record's text, such as `"data.body"`; by default, `"text"`.
        id: The field that holds its id. By default, that is its row number from 0, counted on
            from one table to the next. A plain file's id is its path.
        fields: More fields of a table, which go with each document into every record.
        name_pattern: A regular expression to find in each file's name. Its named groups, as in
            `(?P<year>\d{4})`, are fields. If it holds a `/`, it is sought in the whole path.
        metadata: A table, as a file or a DataFrame, whose column `file` names each file. Its other
            columns are fields.
        unwrap: Whether plain files are hard-wrapped, so that only a blank line ends a passage.
            By default each file is judged by its first lines.
        encoding: That of files without a byte order mark, if not the model's.
    """

    def __init__(
        self,
        source: Any,
        *,
        text: str | None = None,
        id: str | None = None,
        fields: str | Iterable[str] | None = None,
        name_pattern: str | re.Pattern[str] | None = None,
        metadata: Any = None,
        unwrap: bool | None = None,
        encoding: str | None = None,
    ) -> None:
        others = [fields] if isinstance(fields, str) else () if fields is None else fields
        self._fields, self._unwrap = Fields(text, id, tuple(dict.fromkeys(others))), unwrap
        self._pattern = None if name_pattern is None else compiled(name_pattern)
        self._metadata = metadata if metadata is None or is_frame(metadata) else _file(metadata)
        self._encoding = encoding and check_encoding(encoding)
        if isinstance(source, set | frozenset):
            source = sorted(source)
        first = source
        if isinstance(source, list | tuple):
            first = source[0] if source else None
        elif isinstance(source, Iterator) and not is_stream(source):
            head = list(islice(source, 1))
            first, source = head[0] if head else None, chain(head, source)
        self._are_files = isinstance(first, str | bytes | os.PathLike) or is_stream(first)
        if self._are_files:
            try:
                source = find_sources(source, passes=1)
            except TypeError as error:
                raise TypeError(
                    f"{str(error).replace('corpus_file', 'the source')}. To Documents, a string "
                    "is the name of a file; pass texts as rows, as in [{'text': text}]"
                ) from None
        elif isinstance(source, Mapping) or not (isinstance(source, Iterable) or is_frame(source)):
            raise TypeError(
                f"Documents takes files, a DataFrame or rows, not {reprlib.repr(source)}; of a "
                "dataset with splits, pass one, as in dataset['train']"
            )
        elif name_pattern is not None or metadata is not None:
            raise TypeError(
                "name_pattern and metadata go by the names of files, and these documents are "
                "rows; name their columns with fields=[...]"
            )
        self._source = source

    def __iter__(self) -> Iterator[str]:
        corpus = self._corpus(1, Tokenizer(), "utf-8", unwrap=None, check=None)
        return (passage.written for passage in corpus.passages())

    def _corpus(
        self, passes: int, tokenizer: Tokenizer, encoding: str, unwrap: bool | None, check: Any
    ) -> Corpus:
        """It is unread. What was said of these documents overrules `encoding` and `unwrap`."""
        if not self._are_files:
            return SentenceCorpus(self._source, passes, tokenizer, self._fields, check)
        unwrap = unwrap if self._unwrap is None else self._unwrap
        sources, encoding = find_sources(self._source, passes), self._encoding or encoding
        tables = [self._metadata] if isinstance(self._metadata, str) else []
        for path in map(os.path.realpath, tables):  # It may lie in the folder that it describes.
            sources = [s for s in sources if os.path.realpath(source_name(s)) != path] or sources
        metadata = None if self._metadata is None else Metadata(self._metadata, encoding)
        asked = {as_typed(name): name for name in self._fields.others}
        files = []
        for source in sources:
            # A field of the whole file is sought in no table, and is spelt as it was asked for.
            found = fields_of_file(source_name(source), self._pattern, metadata)
            own = {asked.get(as_typed(name), name): value for name, value in found.items()}
            others = tuple(name for name in self._fields.others if name not in own)
            files.append(File(source, encoding, unwrap, self._fields._replace(others=others), own))
        corpus = FileCorpus.of(files, tokenizer, *tables)
        if check:
            check(corpus.preview())
        return corpus


def open_corpus(
    sentences: Any,
    corpus_file: Any,
    *,
    passes: int,
    encoding: str = "utf-8",
    tokenizer: Any = "whitespace",
    revision: int = LATEST_REVISION,
    known: Mapping[Any, int] | None = None,
    is_checked: bool = True,
    unwrap: bool | None = None,
) -> Corpus:
    """Check the corpus arguments of a model's method, and return the corpus unread.

    Args:
        sentences, corpus_file: One is None, and either may be `Documents`.
        passes: How often the corpus will be read.
        encoding, tokenizer, revision, known: The model's; the last is its vocabulary.
        is_checked: Whether to refuse raw prose in which `"whitespace"` would miss `known` words.
        unwrap: As in `Documents`, for files of raw text about which nothing was said.
    """
    check_encoding(encoding)
    splitter = Tokenizer(tokenizer, revision, (known or {}).__contains__)
    check = None
    if known and is_checked and not splitter.takes_raw_text:
        check = partial(refuse_raw_prose, known=known)
    if sentences is None and corpus_file is None:
        raise TypeError("no corpus: pass either sentences (corpus_iterable) or corpus_file")
    if sentences is not None and corpus_file is not None:
        raise TypeError("pass either sentences (corpus_iterable) or corpus_file, not both")
    given = corpus_file if sentences is None else sentences
    if not isinstance(given, Documents):
        if corpus_file is None:
            return SentenceCorpus(sentences, passes, splitter, check=check)
        given = Documents(find_sources(corpus_file, passes))
        # A plain file of tokens is read by its lines, as gensim reads it.
        unwrap = splitter.takes_raw_text and unwrap
    return given._corpus(passes, splitter, encoding, unwrap, check)


def with_field(text: Any, name: str) -> Documents:
    """`Documents`, files or rows as `Documents` whose passages all have `fields[name]`."""
    documents = copy(text) if isinstance(text, Documents) else Documents(text)
    others = [other for other in documents._fields.others if as_typed(other) != as_typed(name)]
    documents._fields = documents._fields._replace(others=(*others, name))
    return documents


def _file(metadata: Any) -> str:
    if not isinstance(metadata, str | os.PathLike):
        raise TypeError(f"metadata is a file's name or a DataFrame, not {reprlib.repr(metadata)}")
    if not can_reopen(name := os.path.expanduser(os.fspath(metadata))):
        raise FileNotFoundError(f"there is no file {name} to read the metadata from")
    return name
