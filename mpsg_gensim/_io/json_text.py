"""Results as JSON that any parser takes."""

import json
import math
from collections.abc import Mapping
from typing import Any


def json_text(value: Any, **options: Any) -> str:
    return json.dumps(plain(value), ensure_ascii=False, **options)


def plain(value: Any) -> Any:
    """`value` in JSON's types: None if it is missing, and as it prints if JSON has no such type."""
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if hasattr(value, "tolist") and type(simpler := value.tolist()) is not type(value):  # NumPy
        return plain(simpler)
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)  # pandas
