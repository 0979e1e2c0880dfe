"""What decides the result of a call of `train`, in a form that can be saved and compared."""

import zlib
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._base.settings import Settings
from mpsg_gensim._corpus.base import Batch
from mpsg_gensim._senses.budget import sense_limits
from mpsg_gensim._senses.network import Network, word_counts, word_locks
from mpsg_gensim._senses.team import ProcessTeam
from mpsg_gensim._training.progress import Size

# Settings as text, and checksums, each under the reason to give if it differs.
Fingerprint = tuple[dict[str, str], dict[str, int]]


def fingerprint_of(
    model: Word2Vec, batches: Iterable[tuple[int, Batch]], size: Size, team: ProcessTeam
) -> Fingerprint:
    """That of a model that is about to be trained. It reads the corpus once."""
    wv, network, settings = model.wv, Network.of(model), Settings.of(model)
    totals = {"total_examples": size.sentences, "total_words": size.words}
    text = sum(_checksum([np.array([at], np.int64), batch.encode()]) for at, batch in batches)
    words = zlib.crc32(repr(wv.index_to_key).encode())
    # What loading may have filled in is left out, so that a checkpoint outlasts an upgrade.
    table = wv.sense_table._replace(given=None)
    if table.word_contexts is None:
        table = table._replace(lengths=None, word_uses=None)
    if table.word_edited is None:  # Labels that nobody chose may or may not be filled in yet.
        table = table._replace(labels=None)
    weights = [wv.vectors, *network.layers.values(), *table, word_locks(wv)]
    checksums = {
        "another corpus, or the same text in another order": sum(team.gather(text)),
        "another vocabulary": _checksum([word_counts(wv), network.keep_thresholds], words),
        "another total_examples or total_words": zlib.crc32(repr(_as_text(totals)).encode()),
        "other multi_sense_words": _checksum([sense_limits(wv, settings)]),
        "a run that started from other weights, such as another call of train": _checksum(weights),
    }
    return decisive_settings(settings) | {"mpi": str(type(team) is not ProcessTeam)}, checksums


def difference(saved: Fingerprint, ours: Fingerprint) -> str | None:
    """What `saved` comes from, if not from the same call."""
    if changes := changed_settings(saved[0], ours[0]):
        return f"other settings ({changes})"
    return next((why for why, checksum in ours[1].items() if saved[1].get(why) != checksum), None)


def decisive_settings(settings: Settings) -> dict[str, str]:
    return _as_text(settings.values(decisive=True))


def changed_settings(theirs: dict[str, str], ours: dict[str, str]) -> str:
    """Such as "window=5, not 3"; empty if they agree."""
    return "; ".join(
        f"{name}={theirs.get(name)}, not {value}"
        for name, value in ours.items()
        if theirs.get(name, "None") != value  # A setting that the release lacked was unset.
    )


def _as_text(values: dict[str, Any]) -> dict[str, str]:
    """Equal numbers read alike, whatever their types."""
    return {
        name: f"{float(value):.15g}" if isinstance(value, Real) else str(value)
        for name, value in values.items()
    }


def _checksum(arrays: Iterable[np.ndarray | None], checksum: int = 0) -> int:
    for array in arrays:
        if array is not None and array.size:
            checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
    return checksum
