"""Whether a concordance is complete and exact, how good `like=` is, and the time of look-ups.

python examples/benchmarks/concordance.py DATA MODEL TEXT [--parts speed start likeness exactness]

DATA holds banking77/, coarsewsd20/ and sotu/. MODEL was trained on the plain file TEXT.
"""

import argparse
import csv
import os
import re
import subprocess
import sys
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np
from measuring import ONE_BLAS_THREAD

from mpsg_gensim import Documents, MultiPrototypeWord2Vec
from mpsg_gensim.analysis import collocations, concordance

SOUGHT = "charge", "security", "bank", "card", "the", "top up", "social security", "in charge of"
PARTS = "speed", "start", "likeness", "exactness"
TOP, EXAMPLES = 20, 10


def exactness(model: MultiPrototypeWord2Vec, data: Path) -> None:
    """The originals are read without the package."""
    rows, questions = csv.reader((table := data / "banking77/train.csv").open(newline="")), {}
    next(rows)
    line = 2
    for number, (text, _) in enumerate(rows):
        questions[number], line = (text, str(table), line), rows.line_num + 1
    speeches = {str(p): (p.read_bytes().decode(), str(p), None) for p in (data / "sotu").iterdir()}
    model.tokenizer = "prose"
    for source, originals in (table, questions), (data / "sotu", speeches):
        expected = found = exact = extra = 0
        for words in SOUGHT:
            gap = r"(?:(?!\n\s*\n)\W)+" if originals is speeches else r"\W+"  # Within a paragraph.
            pattern = re.compile(rf"\b{gap.join(words.split())}\b", re.IGNORECASE)
            matches = {
                (id, *m.span()) for id, o in originals.items() for m in pattern.finditer(o[0])
            }
            expected += len(matches)
            for use in concordance(model, words, Documents(source)) if matches else ():
                text, name, line = originals[use.id]
                is_match = (use.id, use.start, use.end) in matches
                found, extra = found + is_match, extra + (not is_match)
                exact += (
                    text.startswith(use.left + use.text + use.right, use.start - len(use.left))
                    and use.source == name
                    and use.line == (line or text.count("\n", 0, use.start) + 1)
                )
        print(f"{source.name}: {found:,} of {expected:,} and {extra} more; {exact:,} exact")


def likeness(model: MultiPrototypeWord2Vec, data: Path) -> None:
    """Examples from the training set rank the test set, for each sense with TOP uses there."""
    scores, random = [], np.random.default_rng(0)
    for folder in sorted(filter(Path.is_dir, (data / "coarsewsd20").iterdir())):
        train, test = (labelled(folder, split) for split in ("train", "test"))
        test = [test[at] for at in random.permutation(len(test))]  # Or ties would go by class.
        gold, own = np.array([use[2] for use in test]), []
        posteriors = np.array(model.disambiguate_batch(use[:2] for use in test))
        places = {(n, len(" ".join([*t[:at], ""]))): g for n, (t, at, g) in enumerate(test)}
        for sense in np.flatnonzero(np.bincount(gold) >= TOP):
            for tokens, at, _ in islice((use for use in train if use[2] == sense), EXAMPLES):
                like = " ".join([*tokens[:at], f"[{tokens[at]}]", *tokens[at + 1 :]])
                lines = concordance(model, folder.name, [use[0] for use in test], like=like)
                likest = [places[x.id, x.start] for x in lines if (x.id, x.start) in places]
                by_sense = gold[np.argsort(-posteriors @ model.disambiguate(tokens, at))]
                own.append([np.mean(g == sense) for g in (likest[:TOP], by_sense[:TOP], gold)])
        scores += [np.mean(own, axis=0)] if own else []
    figures = "like= {:.2f}, posterior {:.2f}, chance {:.2f}".format(*np.mean(scores, axis=0))
    print(f"precision at {TOP} for {len(scores)} words: {figures}")


def labelled(folder: Path, split: str) -> list[tuple[list[str], int, int]]:
    """The tokens, position and class of each use."""
    rows, gold = ((folder / f"{split}.{kind}.txt").read_text("utf-8") for kind in ("data", "gold"))
    pairs = (row.split("\t") for row in rows.splitlines())
    return [(t.split(), int(at), int(g)) for (at, t), g in zip(pairs, gold.split(), strict=True)]


def race(jobs: dict[str, Callable[[], object]], turns: int) -> None:
    """Print each job's median CPU time, with that of its children, and its ratio to the first's."""
    seconds = {name: [] for name in jobs}
    for name in [*jobs] * turns:
        before = sum(os.times()[:4])
        jobs[name]()
        seconds[name].append(sum(os.times()[:4]) - before)
    medians = np.median(list(seconds.values()), axis=1)
    for name, median in zip(jobs, medians, strict=True):
        print(f"{name}: {median:.2f} s, {median / medians[0]:.2f}x")


def speed(model: MultiPrototypeWord2Vec, text: Path) -> None:
    """A pass over the text for one word, against the pass that counts its words."""
    jobs = {
        "build_vocab": lambda: MultiPrototypeWord2Vec().build_vocab(corpus_file=text),
        "annotate": lambda: list(model.annotate(corpus_file=text, words="bank")),
        "concordance": lambda: list(concordance(model, "bank", corpus_file=text)),
        "collocations": lambda: collocations(model, "bank", corpus_file=text),
    }
    race(jobs, turns=3)


def start(model: Path) -> None:
    """A whole command, against the import that it cannot do without."""

    def python(*arguments: str | Path) -> Callable[[], bytes]:
        command, environment = [sys.executable, *arguments], os.environ | ONE_BLAS_THREAD
        return lambda: subprocess.check_output(command, env=environment)

    senses = python("-m", "mpsg_gensim", "senses", model, "bank")
    race({"import gensim": python("-c", "import gensim"), "mpsg senses": senses}, turns=9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in "data", "model", "text":
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    model = MultiPrototypeWord2Vec.load(arguments.model)
    if "speed" in arguments.parts:
        speed(model, arguments.text)
    if "start" in arguments.parts:
        start(arguments.model)
    if "likeness" in arguments.parts:
        likeness(model, arguments.data)
    if "exactness" in arguments.parts:
        exactness(model, arguments.data)


if __name__ == "__main__":
    main()
