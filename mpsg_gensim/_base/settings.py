"""The model's settings: each is declared once, with its limits."""

import math
import os
import pickle
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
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
    "prior_rate": 0.9,
}
"""The algorithm and settings of Tian et al. (2014). They also removed stop words and numbers."""

E_STEPS = ("passage", "window", "pair")
MAX_SENSES = 1000
CUSTOM = "custom"
TOKENIZERS = ("whitespace", "prose", "cased", CUSTOM)

_Check = Callable[[str, Any], Any]


def worker_count(workers: Any) -> int:
    """How many threads `workers` asks for; -1 is one for each core that we may use."""
    if workers != -1:
        return whole_number("workers", workers, 1, 4096)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _whole(lowest: int, highest: float = math.inf) -> _Check:
    return partial(whole_number, lowest=lowest, highest=highest)


def _real(lowest: float, highest: float = math.inf, *, unless: tuple[Any, ...] = ()) -> _Check:
    return lambda name, x: x if x in unless else real_number(name, x, lowest, highest)


def _words(name: str, value: Any) -> int | list[Any] | dict[Any, int] | None:
    if isinstance(value, Mapping):
        return {
            word: whole_number(f"{name}[{word!r}]", count, 1, MAX_SENSES)
            for word, count in value.items()
        }
    if isinstance(value, str | bytes):
        raise TypeError(f"{name} must be a count or a list of words, as in [{value!r}]")
    if isinstance(value, Iterable):
        return list(value)
    return None if value is None else whole_number(name, value, 0)


class _Unnamed(str):
    """The default tokenizer, which gives way to "prose" for `Documents` of raw prose."""

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)

    def __deepcopy__(self, memo: Any) -> "_Unnamed":
        return self


UNNAMED: str = _Unnamed("whitespace")


@dataclass(frozen=True)
class CustomTokenizer:
    """The user's function, which a model's files know by the name `CUSTOM` alone.

    Saving it could fail after hours of training, or give a file that only one program can load.
    """

    function: Callable[[str], Iterable[Any]]

    def __call__(self, text: str) -> Iterable[Any]:
        return self.function(text)

    def __str__(self) -> str:
        return CUSTOM

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            pickle.dumps(self.function)
        except Exception:  # An object's own way to pickle can raise anything.
            return str, (CUSTOM,)
        return CustomTokenizer, (self.function,)

    def __deepcopy__(self, memo: Any = None) -> "CustomTokenizer":
        return self

    __copy__ = __deepcopy__


def check_tokenizer(name: str, value: Any) -> str | CustomTokenizer:
    if callable(value):
        return value if isinstance(value, CustomTokenizer) else CustomTokenizer(value)
    if value not in TOKENIZERS:
        raise ValueError(
            f"{name} must be 'whitespace' (for text that is already tokenised), 'prose' (for raw "
            f"text), 'cased' (prose that keeps its case) or a function, got {value!r}"
        )
    return value


def _setting(check: _Check | None = None, *, ours: bool = False, decisive: bool = True) -> Any:
    """A field. gensim knows nothing of `ours`; one that is not `decisive` may change in a run."""
    return field(metadata={"check": check, "ours": ours, "decisive": decisive})


@dataclass(kw_only=True)
class Settings:
    """The constructor's arguments that a model keeps. Making one checks and normalises them."""

    vector_size: int = _setting(_whole(1, 100_000))
    alpha: float = _setting(_real(0))
    window: int = _setting(_whole(1, 1_000_000))
    min_count: int = _setting(_real(0))
    max_vocab_size: int | None = _setting(_real(0, unless=(None, math.inf)))
    sample: float | None = _setting(_real(0, unless=(None,)))
    epochs: int = _setting(_whole(0))
    seed: int = _setting()
    workers: int = _setting(lambda _, workers: worker_count(workers), decisive=False)
    min_alpha: float = _setting(_real(0))
    sg: int = _setting()
    hs: int = _setting()
    negative: int = _setting(_whole(0, 10_000))
    ns_exponent: float = _setting(_real(-10, 10))
    cbow_mean: int = _setting()
    null_word: int = _setting()
    sorted_vocab: int = _setting()
    batch_words: int = _setting(_whole(1, 2**31 - 1))
    compute_loss: bool = _setting(decisive=False)
    comment: str | None = _setting(decisive=False)
    max_final_vocab: int | None = _setting(_real(0, unless=(None, math.inf)))
    shrink_windows: bool = _setting()
    num_senses: int = _setting(_whole(1, MAX_SENSES), ours=True)
    # What decides is the limit that it gives each word, in whichever order they are named.
    multi_sense_words: Any = _setting(_words, ours=True, decisive=False)
    granularity: float = _setting(_real(0, 1), ours=True)
    e_step: str = _setting(ours=True)
    prior_rate: float | None = _setting(_real(0, 1, unless=(None,)), ours=True)
    encoding: str = _setting(ours=True)
    tokenizer: Any = _setting(check_tokenizer, ours=True)

    def __post_init__(self) -> None:
        for each in fields(self):
            if check := each.metadata["check"]:
                setattr(self, each.name, check(each.name, getattr(self, each.name)))
        if not (self.hs or self.negative):
            raise ValueError("hs=0 with negative=0 leaves nothing to train; set hs=1 or negative=5")
        if self.e_step not in E_STEPS:
            raise ValueError(f"e_step must be one of {E_STEPS}, not {self.e_step!r}")
        if self.e_step != "passage" and not self.sg:
            raise ValueError(
                f"e_step={self.e_step!r} is a skip-gram method; set sg=1, or e_step='passage' "
                "for CBOW word vectors with senses"
            )

    @classmethod
    def of(cls, model: object, **changes: Any) -> "Settings":
        """The model's attributes as they are now, which programs may have assigned to."""
        return cls(**{name: getattr(model, name) for name in cls.names()} | changes)

    @classmethod
    def names(cls, **marks: bool) -> list[str]:
        """All names, or those with such marks as `ours=True`."""
        return [each.name for each in fields(cls) if marks.items() <= each.metadata.items()]

    def values(self, **marks: bool) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.names(**marks)}
