"""One self-contained web page for browsing a model's senses."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

from mpsg_gensim._base.checks import whole_number
from mpsg_gensim._io.atomic import StrPath, atomic_write, local_path
from mpsg_gensim._io.outputs import check_output
from mpsg_gensim.explore._content import page_content
from mpsg_gensim.keyedvectors import MultiKeyedVectors
from mpsg_gensim.model import MultiPrototypeWord2Vec

__all__ = ["write_explorer"]


def write_explorer(
    model: MultiPrototypeWord2Vec | MultiKeyedVectors,
    path: StrPath,
    *,
    corpus_file: Any = None,
    topn: int = 2000,
    encoding: str | None = None,
) -> None:
    """Write an HTML page with word search, priors, neighbours to click through and examples.

    The page needs no server and no network. It quotes the corpus: mind that before sharing it.

    Args:
        model: A model; without a corpus, its `wv` is enough.
        path: Where to write. If anything goes wrong, an earlier file there stays whole.
        corpus_file: Files or folders to take examples and context words from, in one pass.
        topn: How many words to describe in full: the most ambiguous, and if those run out, the
            most frequent. Their neighbours are in the page too, without examples.
        encoding: That of the files, if not the training corpus's.
    """
    topn = whole_number("topn", topn, 1)
    if local_path(path) is None:
        check_output(path)
    with atomic_write(path) as file:  # First, so that a bad path fails before the corpus is read.
        page = _render(page_content(model, corpus_file, topn, encoding))
        file.write(page.encode(errors="backslashreplace"))  # For a lone surrogate, that is JSON.


def _render(content: dict[str, Any]) -> str:
    template, style, script = (
        files(__name__).joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    data = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    return Template(template).substitute(
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        # Without "<", no text can end the script element or open a comment in it.
        data=data.replace("<", r"\u003c"),
    )


def _hash(source: str) -> str:
    """What the page's content security policy knows an inline script or style by."""
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
