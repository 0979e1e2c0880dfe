"""The envelope of a portable file: a JSON document that names its version, and arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np

_FORMAT = "mpsg_gensim"
_VERSION = 1

Document = dict[str, Any]
Arrays = dict[str, np.ndarray]


def new_document() -> Document:
    """The keys that every document begins with."""
    return {"format": _FORMAT, "version": _VERSION}


def check_version(document: Any, name: str) -> None:
    """Raise `ValueError` unless this package can read the document."""
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise ValueError(f"Cannot load {name}: it is not a model that save_portable wrote")
    if document.get("version") != _VERSION:
        raise ValueError(
            f"{name} has format version {document.get('version')!r}, and this mpsg_gensim reads "
            f"up to {_VERSION}. In a newer clone of it, run: pip install --upgrade ."
        )


def split_group(group: str, values: Mapping[str, Any], arrays: Arrays) -> Document:
    """Move the numeric arrays among `values` to `arrays`, and return the rest."""
    rest = {}
    for name, value in values.items():
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            arrays[f"{group}.{name}"] = value
        else:
            rest[name] = value.tolist() if isinstance(value, np.ndarray) else value
    return rest


def joined_group(group: str, document: Document, arrays: Arrays) -> dict[str, Any]:
    """The reverse of `split_group`."""
    prefix = f"{group}."
    moved = {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
    return document[group] | moved
