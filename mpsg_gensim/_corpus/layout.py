"""Which files are tables and which are plain text, and what to tell the user about that."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from mpsg_gensim._corpus.lines import seems_wrapped
from mpsg_gensim._corpus.records import DEFAULT_FIELD, Fields
from mpsg_gensim._corpus.sources import can_reopen
from mpsg_gensim._corpus.tables import ENDINGS, Table
from mpsg_gensim._corpus.text import Span, name_of
from mpsg_gensim._io.kinds import Source, source_name

logger = logging.getLogger(__name__)

File = Table | Source | Span

_JUDGED_FILES = 5


@dataclass(frozen=True)
class Layout:
    """What the user said about some files."""

    encoding: str
    fields: Fields = field(default_factory=Fields)
    unwrap: bool | None = None

    def files(self, sources: Sequence[Source]) -> list[File]:
        """Each source, or the table that it is."""
        files: list[File] = [self._table(source) or source for source in sources]
        if self.fields.are_named and not any(isinstance(file, Table) for file in files):
            raise ValueError(
                f"a field was named, but {source_name(sources[0])} is read as plain text, which "
                f"has none; a table must be a file whose name ends in one of {ENDINGS}"
            )
        return files

    def _table(self, source: Source) -> Table | None:
        table = Table.named(source, self.fields)
        if table is None or self.fields.are_named or not table.is_text:
            return table
        if can_reopen(name := source_name(source)):
            return None if replace(table, source=name).lacks_text_field(self.encoding) else table
        return None

    def warn_of_misreading(self, files: Sequence[File]) -> None:
        """Log a warning, with the remedy, about plain text that seems to be something else."""
        names = [name_of(file) for file in files if not isinstance(file, Table)]
        if tables := [name for name in names if Table.named(name, self.fields)]:
            logger.warning(
                "%s is read as plain text, with all its columns and its JSON or CSV syntax, since "
                "no field %r was found in it; name the field that holds the text with "
                "Documents(..., text=NAME) or --text-field NAME",
                *(_some(tables), DEFAULT_FIELD),
            )
        elif names and self.fields.are_named:
            logger.warning("%s is no table, and is read as plain text", _some(names))
        elif self.unwrap is None:
            sample = filter(os.path.isfile, names[:: len(names) // _JUDGED_FILES + 1])
            if wrapped := next((name for name in sample if seems_wrapped(name, self.encoding)), ""):
                logger.warning(
                    "%s seems hard-wrapped, and each line is read as a passage of its own, which "
                    "hides most of a word's context; join the lines with "
                    "Documents(..., unwrap=True) or --unwrap",
                    wrapped,
                )


def _some(names: list[str]) -> str:
    return names[0] + (f" (like {len(names) - 1:,} more)" if len(names) > 1 else "")
