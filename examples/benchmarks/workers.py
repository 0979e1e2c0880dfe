"""Show whether more workers cost quality, on a small and a large corpus, in Markdown tables.

    python examples/benchmarks/workers.py DATA [--corpora small large] [--gensim]

A cell is the mean and the standard deviation over the seeds. The likelihood, which varies least,
is that of the text after the corpus, in nats for each token. With fewer cores than workers the
threads take turns: that shows the harm of stale private rows, but not that of colliding writes.
"""

from __future__ import annotations

import argparse
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from gensim.models import Word2Vec
from gensim.models.word2vec import LineSentence
from gensim.test.utils import datapath
from measuring import print_table, wikipedia, write_text
from scipy.stats import spearmanr

from mpsg_gensim import MultiPrototypeWord2Vec
from mpsg_gensim.evaluation import read_dataset

# Tokens, epochs, seeds.
CORPORA = {"small": (600_000, 5, 5), "large": (7_000_000, 3, 3)}
HELD_OUT_TOKENS = 100_000
WORD_PAIRS = {"WordSim-353": "wordsim353.tsv", "SimLex-999": "simlex999.txt"}

Ratings = list[tuple[str, str, float]]


def score(model: Word2Vec, scws: Ratings, held_out: list[list[str]]) -> dict[str, float]:
    """Rank correlations with people's ratings of the known pairs, and the held-out likelihood."""
    wv = model.wv
    scores = {
        name: wv.evaluate_word_pairs(datapath(file))[1].statistic
        for name, file in WORD_PAIRS.items()
    }
    known = [
        (wv.similarity(a, b), rating) for a, b, rating in scws if a != b and a in wv and b in wv
    ]
    scores["SCWS, no context"] = spearmanr(known).statistic
    if model.hs:
        total = model.score(held_out, len(held_out)).sum(dtype=float)
        scores["Log-likelihood"] = total / sum(map(len, held_out))
    return scores


def spread(values: list[float]) -> str:
    """The mean, and the standard deviation if there is one."""
    return f"{mean(values):.3f}" + (f" ± {stdev(values):.3f}" if len(values) > 1 else "")


def compare(corpus: str, options: argparse.Namespace, folder: Path) -> None:
    """Train and score a model for each seed and number of workers, and print their table."""
    given = vars(options)
    lines, text, rest = wikipedia(options.data), folder / "text.txt", folder / "rest.txt"
    tokens = write_text(lines, text, given[f"{corpus}_tokens"])
    write_text(lines, rest, HELD_OUT_TOKENS)
    held_out = list(LineSentence(rest))
    scws = [
        (pair.first.word.lower(), pair.second.word.lower(), pair.gold)
        for pair in read_dataset(options.data / "scws").items
    ]

    settings = {"sg": 1, "hs": int(not options.negative), "negative": options.negative}
    settings |= {"corpus_file": str(text), "epochs": given[f"{corpus}_epochs"]}
    programs: dict[str, Any] = {
        "ours": (MultiPrototypeWord2Vec, {"num_senses": options.num_senses})
    }
    if options.gensim:
        programs["gensim"] = Word2Vec, {}

    rows: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    seeds = range(1, given[f"{corpus}_seeds"] + 1)
    for seed, program, workers in product(seeds, programs, options.workers):
        kind, own = programs[program]
        scores = score(kind(**settings, **own, workers=workers, seed=seed), scws, held_out)
        row = f"{program}, `workers={workers}`"
        print(f"{row}, seed {seed}:", *(f"{value:.3f}" for value in scores.values()), flush=True)
        for name, value in scores.items():
            rows[row][name].append(value)
    print_table(
        [f"{tokens:,} tokens, {settings['epochs']} epochs, {len(seeds)} seeds", *scores],
        ([row, *map(spread, columns.values())] for row, columns in rows.items()),
    )


def main(arguments: list[str] | None = None) -> None:
    """Compare on the corpora that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("data", type=Path, help="the folder that holds wikipedia/ and scws/")
    add("--corpora", nargs="+", choices=CORPORA, default=list(CORPORA))
    for corpus, defaults in CORPORA.items():
        for name, default in zip(("tokens", "epochs", "seeds"), defaults, strict=True):
            add(f"--{corpus}-{name}", type=int, default=default, help=f"default: {default}")
    add("--workers", nargs="+", type=int, default=[1, 4, 16], help="default: 1 4 16")
    add("--num-senses", type=int, default=1, help="default: 1, as workers share only word vectors")
    add("--negative", type=int, default=0, help="noise words, in place of hierarchical softmax")
    add("--gensim", action="store_true", help="add rows for gensim, which take far longer")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        for corpus in options.corpora:
            compare(corpus, options, Path(folder))


if __name__ == "__main__":
    main()
