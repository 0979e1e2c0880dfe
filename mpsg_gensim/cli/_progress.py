"""Progress bars, for training and for reading text."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from tqdm import tqdm

from mpsg_gensim._io.kinds import Source
from mpsg_gensim._training.progress import Progress, ProgressCallback

_STAGES = {"words": ("training", " words"), "senses": ("finding senses", " uses")}


class TrainingBars(ProgressCallback):
    """A bar for each stage of training."""

    def __init__(self) -> None:
        self._stage: str | None = None
        self._bar: Any = tqdm(desc="counting words", bar_format="{desc}...", leave=False)

    def close(self) -> None:
        """Leave the terminal ready for other output."""
        self._bar.close()

    def on_progress(self, progress: Progress) -> None:
        """Move the bar of this stage."""
        if progress.stage != self._stage:
            self.close()
            self._stage = progress.stage
            name, unit = _STAGES.get(progress.stage, (progress.stage, ""))
            self._bar = tqdm(
                desc=name, total=progress.total, unit=unit, unit_scale=True, dynamic_ncols=True
            )
        if progress.loss_per_word is not None:
            self._bar.set_postfix_str(f"loss {progress.loss_per_word:.2f}", refresh=False)
        self._bar.total = progress.total
        self._bar.update(progress.done - self._bar.n)


@contextmanager
def reading_bar(sources: list[Source], shown: bool) -> Iterator[list[Source]]:
    """The same sources, whose local files move a bar as they are read."""
    files = [source for source in sources if _is_file(source)]
    if not (shown and len(files) == len(sources)):
        yield sources
        return
    total = sum(map(os.path.getsize, files))  # type: ignore[arg-type]
    with tqdm(desc="reading", total=total, unit="B", unit_scale=True, leave=False) as bar:
        watched: list[Any] = [_WatchedFile(str(file), bar) for file in files]
        try:
            yield watched
        finally:
            for file in watched:
                file.close()


def _is_file(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.isfile(source)


class _WatchedFile(io.RawIOBase):
    """Open only while it is being read, since a folder may hold thousands."""

    def __init__(self, name: str, bar: Any) -> None:
        self.name, self._bar = name, bar
        self._file: IO[bytes] | None = None

    def read(self, size: int = -1) -> bytes:
        if self.closed:
            return b""
        self._file = self._file or open(self.name, "rb")  # noqa: SIM115
        data = self._file.read(size)
        self._bar.update(len(data))
        if not data:
            self.close()
        return data

    def close(self) -> None:
        if self._file:
            self._file.close()
        super().close()
