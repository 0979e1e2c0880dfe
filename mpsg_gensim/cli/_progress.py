"""Progress bars, for training and for reading text."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from tqdm import tqdm

from mpsg_gensim._io.kinds import Source
from mpsg_gensim._training.progress import Progress, ProgressCallback

_STAGES = {"words": ("training", " words"), "senses": ("finding senses", " uses")}


@contextmanager
def training_bars(shown: bool) -> Iterator[list[ProgressCallback]]:
    """The callback, if any, that shows a bar for each stage of training."""
    if not shown:
        yield []
        return
    bar: Any = tqdm(desc="counting words", bar_format="{desc}...", leave=False)

    def move(progress: Progress) -> None:
        nonlocal bar
        name, unit = _STAGES[progress.stage]
        if name != bar.desc:
            bar.close()
            bar = tqdm(None, name, progress.total, unit=unit, unit_scale=True, dynamic_ncols=True)
        if progress.loss_per_word is not None:
            bar.set_postfix_str(f"loss {progress.loss_per_word:.2f}", refresh=False)
        bar.total = progress.total
        bar.update(progress.done - bar.n)

    try:
        yield [ProgressCallback(move)]
    finally:
        bar.close()


@contextmanager
def reading_bar(sources: list[Any], shown: bool) -> Iterator[list[Source]]:
    """The same sources, which move a bar as they are read if all are local files."""
    if not (shown and all(isinstance(s, str | Path) and os.path.isfile(s) for s in sources)):
        yield sources
        return
    total = sum(map(os.path.getsize, sources))
    with tqdm(desc="reading", total=total, unit="B", unit_scale=True, leave=False) as bar:
        yield [cast(Source, _WatchedFile(str(source), bar)) for source in sources]


class _WatchedFile:
    """It is open only during each read, since a folder may hold thousands."""

    reads_by_name = True

    def __init__(self, name: str, bar: Any) -> None:
        self.name, self._bar, self._position = name, bar, 0

    def read(self, size: int = -1) -> bytes:
        with open(self.name, "rb") as file:
            file.seek(self._position)
            self._bar.update(len(data := file.read(size)))
        self._position += len(data)
        return data
