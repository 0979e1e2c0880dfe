"""What changed in the State of the Union addresses after 1900.

python examples/change_over_time.py DATA

DATA/sotu/ holds a hard-wrapped file for each address, with a name that ends in its year.
"""

import sys
from collections import defaultdict
from pathlib import Path

from mpsg_gensim import Documents, MultiPrototypeWord2Vec
from mpsg_gensim.analysis import compare
from mpsg_gensim.plot import plot_shares


def main(data: Path) -> None:
    years = {file: int(file.stem[-4:]) for file in sorted(data.glob("sotu/*.txt"))}
    if not years:
        sys.exit(f"there are no addresses in {data / 'sotu'}")
    # One model for both sides, so that a sense is the same thing in each.
    model = MultiPrototypeWord2Vec(Documents(list(years), unwrap=True), tokenizer="prose")

    early = Documents([file for file, year in years.items() if year <= 1900], unwrap=True)
    late = Documents([file for file, year in years.items() if year > 1900], unwrap=True)
    changes = compare(model, early, late, topn=100)
    print(changes[:10])
    changes.save("change.html", names=("up to 1900", "after 1900"))

    # When did it happen? Follow the most changed of the words that have several senses.
    word = next(change.word for change in changes if len(change.labels) > 1)
    files = defaultdict(list)
    for file, year in years.items():
        files[year // 20 * 20].append(file)
    periods = {start: Documents(files[start], unwrap=True) for start in sorted(files)}
    plot_shares(model, word, periods).figure.savefig("change.png")
    print(f"\nWrote change.html, and change.png for {word!r}.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
