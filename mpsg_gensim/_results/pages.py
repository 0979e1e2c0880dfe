"""The parts of every page and notebook table. A page is one file, and fetches nothing."""

import html
import os
import re
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mpsg_gensim._corpus.printable import printable
from mpsg_gensim._io.atomic import StrPath, atomic_write, local_path
from mpsg_gensim._io.json_text import json_text
from mpsg_gensim._io.outputs import check_not_emptied

COLOURS = 8  # The classes c0, c1 and so on of `page.css`: one for each of a word's senses.
_NAMED_FILES = 3
_CITED_FILE = re.compile('<span class="file">([^<]*)</span>')
_STREAM = re.compile(r"-?|<.*>|/dev/(stdin|fd/\d+)")
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; {policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
{body}
</html>
"""


def write_page(
    path: StrPath, title: str, body: str, is_empty: bool, style: str = "", script: str = ""
) -> None:
    """Write a page in the common style, whole or not at all. An empty one replaces no other."""
    style = resource(__package__, "page.css") + style
    policy = f"style-src '{_hash(style)}'; script-src '{_hash(script)}'"
    short = short_names(map(html.unescape, _CITED_FILE.findall(body)))
    body = _CITED_FILE.sub(lambda cited: html.escape(short[html.unescape(cited[1])]), body)
    body += script and f"<script>{script}</script>"
    text = _PAGE.format(policy=policy, title=as_html(title), style=style, body=body)
    page = text.encode(errors="backslashreplace")  # For a lone surrogate in data, that is JSON.
    if is_empty:
        check_not_emptied(path, page)
    with atomic_write(path) as file:
        file.write(page)


def resource(package: str, *names: str) -> str:
    return "\n".join(files(package).joinpath(name).read_text("utf-8") for name in names)


def as_html(value: Any) -> str:
    """A value as it shows itself, or else as text that stays text."""
    if isinstance(value, list):
        are_blocks = value and hasattr(value[0], "_repr_html_")
        return ("" if are_blocks else ", ").join(map(as_html, value))
    return value._repr_html_() if hasattr(value, "_repr_html_") else html.escape(as_text(value))


def as_text(value: Any) -> str:
    """A value as a table for a person gives it."""
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    return f"{value:.3f}" if isinstance(value, float) else printable("" if value is None else value)


def isolated(value: Any) -> str:
    """A user's text, whose direction does not reach what stands around it."""
    return f"<bdi>{as_html(value)}</bdi>"


def cited_file(name: str) -> str:
    """A file's name, which a page gives only from the folder that all its files share."""
    return f'<span class="file">{as_html(name)}</span>'


def script_data(value: Any) -> str:
    """JSON for a script. Without "<", no text can end its element or open a comment in it."""
    data = json_text(value, separators=(",", ":")).replace("<", r"\u003c")
    return f'<script type="application/json">{data}</script>'


def interval_strip(value: float, low: float | None, high: float | None) -> str:
    """A dot and its interval, if it has one, on a scale from 0 to 1."""
    marks = '<line x2="100%" y1="8" y2="8" opacity=".4"/>'
    if low is not None:
        marks += f'<line x1="{low:.1%}" x2="{high:.1%}" y1="8" y2="8" stroke-width="3"/>'
    marks += f'<circle cx="{value:.1%}" cy="8" r="4"/>'
    return f'<svg class="strip" aria-hidden="true">{marks}</svg>'


def short_names(names: Iterable[str]) -> dict[str, str]:
    """Without the layout of the author's disk: the folder that files on a drive or server share."""
    short = {name: name for name in names}
    roots: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for name in short:
        if (local := local_path(name)) is None:
            uri = urlsplit(name)  # Its other parts may hold a password or a signature.
            roots[uri.netloc][name] = tuple(uri.path.split("/"))
        elif not _STREAM.fullmatch(name):
            path = Path(os.path.abspath(local))
            roots[path.anchor][name] = path.parts
    for paths in roots.values():
        folders = [parts[:-1] for parts in paths.values()]
        shared = len(os.path.commonprefix(folders))  # noqa: RUF071
        short |= {name: "/".join(parts[shared:]) for name, parts in paths.items()}
    return short


def files_in_brief(files: Sequence[str]) -> str:
    """Which text a page is of: its few files, or how many there are."""
    names = list(short_names(files).values())
    if len(names) <= _NAMED_FILES:
        return ", ".join(names)
    return f"{len(names):,} files, such as {names[0]}"


def html_table(columns: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    """For a page or a notebook. Its classes keep MathJax from reading "$" as a formula's start."""

    def row(tag: str, cells: Iterable[Any]) -> str:
        cell = f'<{tag} valign="top"><div align="left">{{}}</div></{tag}>'.format
        return f"<tr>{''.join(cell(as_html(value)) for value in cells)}</tr>"

    body = "".join(row("td", cells) for cells in rows)
    return f'<table class="tex2jax_ignore mathjax_ignore">{row("th", columns)}{body}</table>'


def _hash(source: str) -> str:
    """What the content security policy knows an inline script or style by."""
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
