"""The model's settings: their defaults, their limits, and the paper's."""

import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

from mpsg_gensim._base.checks import real_number, whole_number

PAPER_SETTINGS: dict[str, Any] = {
    "vector_size": 50,
    "window": 5,
    "shrink_windows": False,
    "sample": 0,
    "alpha": 0.025,
    "sg": 1,
    "hs": 1,
    "negative": 0,
    "num_senses": 10,
    "multi_sense_words": 7000,
    "e_step": "pair",
}
"""The algorithm and settings of Tian et al. (2014). They also removed stop words and numbers."""

SENSE_SETTINGS = ("num_senses", "multi_sense_words", "granularity", "e_step")
OWN_SETTINGS = (*SENSE_SETTINGS, "encoding", "tokenizer")
E_STEPS = ("passage", "window", "pair")
MAX_SENSES = 1000

_WHOLE_NUMBERS = {
    "vector_size": (1, 100_000),
    "window": (1, 1_000_000),
    "num_senses": (1, MAX_SENSES),
    "negative": (0, 10_000),
    "workers": (1, 4096),
    "batch_words": (1, 2**31 - 1),
}
_REAL_NUMBERS = {
    "alpha": (0, math.inf),
    "min_alpha": (0, math.inf),
    "sample": (0, math.inf),
    "ns_exponent": (-10, 10),
    "granularity": (0, 1),
}

MultiSenseWords = int | Iterable[Any] | Mapping[Any, int] | None


def objectives(hs: int | None, negative: int | None) -> tuple[int, int]:
    """`hs` and `negative`, where naming just one of them selects one objective."""
    if negative is None:
        negative = 5 if hs is not None and not hs else 0
    negative = whole_number("negative", negative, *_WHOLE_NUMBERS["negative"])
    return int(not negative if hs is None else bool(hs)), negative


def checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that have limits, normalised, or an error that names the one at fault."""
    given = dict(settings)
    if given["workers"] == -1:
        given["workers"] = _usable_cores()
    result: dict[str, Any] = {
        name: whole_number(name, given[name], *limits) for name, limits in _WHOLE_NUMBERS.items()
    }
    for name, limits in _REAL_NUMBERS.items():
        off = name == "sample" and given[name] is None
        result[name] = None if off else real_number(name, given[name], *limits)
    result["multi_sense_words"] = _multi_sense_words(given["multi_sense_words"])

    if not (given["hs"] or result["negative"]):
        raise ValueError("hs=0 with negative=0 leaves nothing to train; set hs=1 or negative=5")
    if given["e_step"] not in E_STEPS:
        raise ValueError(f"e_step must be one of {E_STEPS}, not {given['e_step']!r}")
    if given["e_step"] != "passage" and not given["sg"]:
        raise ValueError(
            f"e_step={given['e_step']!r} is a skip-gram method; set sg=1, or e_step='passage' "
            "for CBOW word vectors with senses"
        )
    return result


def check_vocabulary_limits(min_count: Any, max_vocab_size: Any, max_final_vocab: Any) -> None:
    """Refuse these before the corpus is scanned, not after."""
    real_number("min_count", min_count, 0)
    for name, limit in (("max_vocab_size", max_vocab_size), ("max_final_vocab", max_final_vocab)):
        if limit is not None and limit != math.inf:
            real_number(name, limit, 0)


def check_totals(total_examples: Any, total_words: Any) -> None:
    """The learning rate falls with the share of the corpus that is done, so one must be known."""
    for name, total in (("total_examples", total_examples), ("total_words", total_words)):
        if total is not None:
            real_number(name, total, 0)
    if not (total_examples or total_words):
        raise ValueError(
            "total_examples or total_words must be above 0; pass the size of this corpus, such as "
            "total_examples=len(sentences), or model.corpus_count after build_vocab on it"
        )


def _multi_sense_words(value: Any) -> MultiSenseWords:
    if value is None:
        return None
    if isinstance(value, Mapping):
        return {
            word: whole_number(f"multi_sense_words[{word!r}]", count, 1, MAX_SENSES)
            for word, count in value.items()
        }
    if isinstance(value, str | bytes):
        raise TypeError(f"multi_sense_words must be a count or a list of words, as in [{value!r}]")
    if isinstance(value, Iterable):
        return list(value)
    return whole_number("multi_sense_words", value, 0)


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
