"""What decides the result of a call of `train`, in a form that can be saved and compared."""

import zlib
from collections.abc import Iterable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from gensim.models import Word2Vec

from mpsg_gensim._senses.arrays import keep_thresholds, layers, word_counts, word_locks
from mpsg_gensim._senses.budget import sense_limits
from mpsg_gensim._senses.team import Team

# `workers` and `compute_loss` may change on the way. `multi_sense_words` has a checksum instead.
_SETTINGS = (
    *("vector_size", "window", "shrink_windows", "sg", "cbow_mean", "hs", "negative"),
    *("ns_exponent", "sample", "alpha", "min_alpha", "epochs", "seed", "batch_words"),
    *("min_count", "max_vocab_size", "max_final_vocab", "sorted_vocab", "null_word"),
    *("num_senses", "granularity", "e_step", "encoding", "tokenizer"),
)


class Fingerprint(NamedTuple):
    """Settings as text, and checksums, each under the reason to give if it differs."""

    settings: dict[str, str]
    checksums: dict[str, int]

    @classmethod
    def take(
        cls, model: Word2Vec, corpus: Any, totals: dict[str, Any], team: Team
    ) -> "Fingerprint":
        """That of a model that is about to be trained. It reads the corpus once."""
        wv = model.wv
        text = sum(
            _checksum([np.array([number], np.int64), batch.encode()])
            for number, batch in team.batches(corpus, model)
        )
        words = zlib.crc32(repr(wv.index_to_key).encode())
        checksums = {
            "another corpus, or the same text in another order": sum(team.gather(text)),
            "another vocabulary": _checksum([word_counts(wv), keep_thresholds(model)], words),
            f"another {' or '.join(totals)}": zlib.crc32(repr(_as_text(totals)).encode()),
            "other multi_sense_words": _checksum([sense_limits(model)]),
            "a run that started from other weights, such as another call of train": _checksum(
                [wv.vectors, *layers(model).values(), *wv.sense_table, word_locks(wv)]
            ),
        }
        return cls(settings_of(model) | {"mpi": str(type(team) is not Team)}, checksums)

    def difference(self, saved: "Fingerprint") -> str | None:
        """What `saved` comes from, if not from the same call."""
        if changes := changed_settings(saved.settings, self.settings):
            return f"other settings ({changes})"
        differing = (
            why for why, ours in self.checksums.items() if saved.checksums.get(why) != ours
        )
        return next(differing, None)


def settings_of(model: Word2Vec) -> dict[str, str]:
    """The settings that affect what is learnt."""
    return _as_text({name: getattr(model, name, None) for name in _SETTINGS})


def changed_settings(theirs: dict[str, str], ours: dict[str, str]) -> str:
    """Such as "window=5, not 3"; empty if they agree."""
    return "; ".join(
        f"{name}={theirs.get(name)}, not {value}"
        for name, value in ours.items()
        if theirs.get(name) != value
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
