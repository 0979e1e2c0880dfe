"""Checks of numbers, arrays and extras, with errors that name the one at fault."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np


def whole_number(name: str, value: Any, lowest: int, highest: float = math.inf) -> int:
    number = real_number(name, value, lowest, highest)
    if number != int(number):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    return int(number)


def real_number(name: str, value: Any, lowest: float, highest: float = math.inf) -> Any:
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number: Any = value
    if not lowest <= number <= highest or number == math.inf:
        span = f"at least {lowest}" if highest == math.inf else f"from {lowest} to {highest:,}"
        hint = ", or -1 for all cores" if name == "workers" else ""
        raise ValueError(f"{name} must be a finite number, {span}{hint}; got {value!r}")
    return number


def check_array(name: str, array: object, dtype: type, shape: tuple[int, ...]) -> None:
    """Raise `ValueError` unless `array` has this shape and a type of this kind."""
    if not isinstance(array, np.ndarray):
        raise ValueError(f"{name} must be an array, not {type(array).__name__}")
    if array.shape != shape or not np.issubdtype(array.dtype, dtype):
        raise ValueError(
            f"{name} must be {dtype.__name__} of shape {shape}, "
            f"not {array.dtype} of shape {array.shape}"
        )


@contextmanager
def needing_extra(extra: str, user: str, library: str) -> Iterator[None]:
    """Say how to install what the imports in the block need."""
    try:
        yield
    except ImportError as error:
        remedy = f'In your clone of mpsg_gensim, run: pip install ".[{extra}]"'
        raise ImportError(f"{user} needs {library}. {remedy}") from error
