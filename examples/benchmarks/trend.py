"""How far `analysis.trend` can be trusted, on the State of the Union addresses.

python examples/benchmarks/trend.py DATA [--model sotu.model] [--only planted]
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from mpsg_gensim import Documents, MultiPrototypeWord2Vec
from mpsg_gensim.analysis import concordance, trend

YEAR = r"(?P<year>\d{4})"
WORDS, GROUPS, DEALS = 50, 10, 4
VISIBLE_SHARE = 0.1
PAIRS, PLANTED_COUNTS, FEWEST_DECADES, STARTS = 20, range(200, 2001), 20, range(1850, 1980, 10)


def some_words(model: MultiPrototypeWord2Vec, random: np.random.Generator) -> list[str]:
    """Words with several senses, from the half that the interval was not chosen on."""
    words = sorted(word for word in model.wv.index_to_key if len(model.wv.senses(word)) > 1)
    return random.choice(words[1::2], WORDS, replace=False).tolist()


def counts(model: MultiPrototypeWord2Vec, files: list[Path], random: np.random.Generator) -> None:
    """Each sense's uses in each decade, against the lines of a concordance."""
    words, texts = some_words(model, random), Documents(files, name_pattern=YEAR, unwrap=True)
    rows = trend(model, words, texts, by="year", step=10)
    ours = Counter({(row.sense, row.group): row.count for row in rows})
    lines = Counter((u.sense, int(u.year) // 10 * 10) for u in concordance(model, words, texts))
    print(f"counts: {ours.total():,} uses, concordance {lines.total():,}; equal: {ours == lines}")


def coverage(model: MultiPrototypeWord2Vec, files: list[Path], random: np.random.Generator) -> None:
    """With addresses dealt to groups at random, an interval should hold the share in them all."""
    words, held, widths = some_words(model, random), [], []
    texts = [file.read_text("utf-8") for file in files]
    for _ in range(DEALS):
        groups = random.permutation(len(files)) % GROUPS
        dealt = [{"text": text, "group": group} for text, group in zip(texts, groups, strict=True)]
        rows, totals = trend(model, words, dealt, by="group", examples=0), Counter()
        for row in rows:
            totals.update({row.sense: row.count, row.word: row.count})
        rows = [row for row in rows if row.low is not None]
        held += [row.low <= totals[row.sense] / totals[row.word] <= row.high for row in rows]
        widths += [row.high - row.low for row in rows]
    print(f"coverage: {np.mean(held):.1%} of {len(held):,}; median width {np.median(widths):.2f}")


def planted(model: MultiPrototypeWord2Vec, files: list[Path], random: np.random.Generator) -> None:
    """From a known decade on, one word is respelt as another. A new model is trained on that."""
    passages = [
        (int(file.stem[-4:]), number, model.tokenize(text))
        for number, file in enumerate(files)
        for text in Documents(file, unwrap=True)
    ]
    decades, uses = defaultdict(set), Counter(token for *_, tokens in passages for token in tokens)
    for year, _, tokens in passages:
        for token in tokens:
            decades[token].add(year // 10)
    fit = sorted(w for w in uses if uses[w] in PLANTED_COUNTS and len(decades[w]) >= FEWEST_DECADES)
    pairs = random.choice(fit, (PAIRS, 2), replace=False).tolist()
    plan = {other: (word, int(random.choice(STARTS))) for word, other in pairs}

    def respelt(token: str, year: int) -> str:
        return plan[token][0] if token in plan and year >= plan[token][1] else token

    sentences = [[respelt(token, year) for token in tokens] for year, _, tokens in passages]
    model = MultiPrototypeWord2Vec(sentences, workers=1)
    records = [
        {"text": " ".join(tokens), "year": year, "address": address}
        for (year, address, _), tokens in zip(passages, sentences, strict=True)
    ]
    texts, words = Documents(records, id="address"), [word for word, _ in pairs]
    rows = trend(model, words, texts, by="year", step=10)

    def original(number: int, start: int) -> str:
        return passages[number][2][records[number]["text"].count(" ", 0, start)]

    sources = defaultdict(Counter)  # For each sense, what its uses were before planting.
    for use in model.annotate(Documents(records), words=words):
        sources[use.sense][original(use.id, use.start)] += 1
    found, dated = 0, Counter()
    for other, (word, start) in plan.items():
        keys = [sense.key for sense in model.wv.senses(word)]
        own = [key for key in keys if sources[key][other] > sources[key][word]] if keys[1:] else []
        signs = {
            "interval": [r.group for r in rows if r.sense in own and (r.low or 0) > VISIBLE_SHARE],
            "clear use": [use.fields["year"] for key, use in rows.earliest.items() if key in own],
        }
        seen = {sign: min(years) // 10 * 10 for sign, years in signs.items() if years}
        print(f"  {word}<{other} from {start}: {own} {seen}")
        found += bool(own)
        dated.update(sign for sign, decade in seen.items() if abs(decade - start) <= 10)
    print(f"planted: {found} of {PAIRS} found; dated within one decade by the first {dict(dated)}")


def main() -> None:
    parts = {part.__name__: part for part in (counts, coverage, planted)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds sotu/")
    parser.add_argument("--model", type=Path, help="one that was trained on that")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seed", type=int, default=101)
    arguments = parser.parse_args()
    if not (files := sorted(arguments.data.glob("sotu/*.txt"))):
        parser.error(f"there are no addresses in {arguments.data / 'sotu'}")
    if arguments.model:
        model = MultiPrototypeWord2Vec.load(arguments.model)
    else:
        model = MultiPrototypeWord2Vec(Documents(files, unwrap=True), tokenizer="prose", workers=1)
    for name in arguments.only:
        parts[name](model, files, np.random.default_rng(arguments.seed))


if __name__ == "__main__":
    main()
