"""The programs that speed.py times. Each trains once, and returns its seconds and its words.

Settings have gensim's names. A function imports its own library, before its clock starts, and
uses only the public names of ours, so that an earlier checkout can run it too.
"""

from __future__ import annotations

import subprocess
from pathlib import Path
from time import perf_counter
from typing import Any

Settings = dict[str, Any]
Result = tuple[float, int]

# A setting's name in fastText and in pWord2Vec. Both shrink windows and subsample as gensim does.
PEER_NAMES = {
    "vector_size": ("dim", "-size"),
    "window": ("ws", "-window"),
    "sample": ("t", "-sample"),
    "epochs": ("epoch", "-iter"),
    "min_count": ("minCount", "-min-count"),
    "negative": ("neg", "-negative"),
    "alpha": ("lr", "-alpha"),
    "workers": ("thread", "-threads"),
}


def gensim(text: str, settings: Settings) -> Result:
    """gensim's `Word2Vec`."""
    from gensim.models import Word2Vec

    return _word2vec(Word2Vec, text, **settings)


def ours(text: str, settings: Settings) -> Result:
    """Our class. `paper` trains with the checkout's paper settings."""
    from mpsg_gensim import PAPER_SETTINGS, MultiPrototypeWord2Vec

    if settings.pop("paper", False):
        settings |= PAPER_SETTINGS
    return _word2vec(MultiPrototypeWord2Vec, text, **settings)


def _word2vec(kind: type, text: str, list_of: float = 0, **settings: Any) -> Result:
    """From the file, or from a list of its first lines, which hold `list_of` tokens."""
    sentences, tokens = [], 0
    with Path(text).open(encoding="utf-8") as lines:
        while tokens < list_of and (line := lines.readline()):
            sentences.append(line.split())
            tokens += len(sentences[-1])
    corpus = {"sentences": sentences} if list_of else {"corpus_file": text}
    started = perf_counter()
    model = kind(**corpus, **settings)
    return perf_counter() - started, len(model.wv)


def fasttext(text: str, settings: Settings) -> Result:
    """fastText's skip-gram without subwords."""
    from fasttext import train_unsupervised

    arguments = {theirs: settings[name] for name, (theirs, _) in PEER_NAMES.items()}
    loss = "hs" if settings["hs"] else "ns"
    started = perf_counter()
    model = train_unsupervised(text, model="skipgram", loss=loss, maxn=0, verbose=0, **arguments)
    return perf_counter() - started, len(model.words) - 1  # It counts a line's end as a word.


def pword2vec(text: str, settings: Settings) -> Result:
    """Intel's pWord2Vec, whose binary is the setting `binary`. It has only negative sampling."""
    source = Path(text)
    vectors = source.with_suffix(".bin")
    # It has room only for short paths, trains only if it may write, and writes binary fastest.
    command = [settings["binary"], "-train", source.name, "-output", vectors.name, "-binary", "1"]
    for name, (_, flag) in PEER_NAMES.items():
        command += [flag, str(settings[name])]
    started = perf_counter()
    subprocess.run([*command, "-debug", "0"], cwd=source.parent, check=True, capture_output=True)
    seconds = perf_counter() - started
    with vectors.open("rb") as file:
        return seconds, int(file.readline().split()[0]) - 1  # As for fastText.
