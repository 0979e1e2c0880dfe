"""Corpus text made fit to show."""

import re

# These move a terminal's cursor or recolour it, and XML, and so SVG, has no way to hold most.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """Return text with Python's escapes for its control characters, tab and LF excepted."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def printable_json(text: str) -> str:
    """Return one line of JSON with the same characters escaped in JSON's way."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
