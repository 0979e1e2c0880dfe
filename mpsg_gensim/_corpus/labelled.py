"""Tables of labelled examples, in which a label that is typed in two ways is one label."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from unicodedata import normalize

from mpsg_gensim._corpus.records import Column, Row, as_typed
from mpsg_gensim._corpus.tables import read_table, table_format
from mpsg_gensim._corpus.text import first_lines
from mpsg_gensim._io.kinds import Source

_STOPS = ".,;"


def one_spelling(labels: Iterable[str]) -> dict[str, str]:
    """For each way to type a label, the commonest; among equals a plain one, or else the first."""
    counts, best = Counter(labels), dict[str, str]()
    ranked = sorted(counts, key=lambda s: (-counts[s], s != normalize("NFKC", s).rstrip(_STOPS)))
    return {label: best.setdefault(as_typed(label).rstrip(_STOPS), label) for label in ranked}


def labelled_rows(
    source: Source, columns: Sequence[Column], encoding: str, needs_header: bool = True
) -> Iterator[Row]:
    """The rows that hold anything, as texts without spaces around them.

    Unless it `needs_header`, a CSV or TSV without one may have just these columns, in order.
    """
    format = table_format(source, first_lines(source, encoding), columns) or ".tsv"
    for row in read_table(source, columns, encoding, format, needs_header):
        texts = [row.text(at).strip() for at in range(len(columns))]
        # Files that were joined end to end repeat the header.
        is_header = all(column.matches([text]) for column, text in zip(columns, texts, strict=True))
        if any(texts) and not is_header:
            yield row._replace(values=texts, number=None if row.line else row.number)
