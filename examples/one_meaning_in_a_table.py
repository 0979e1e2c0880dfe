"""Find the customers who mean a purchase by "order", and not those who want to order a card.

    python examples/one_meaning_in_a_table.py DATA    # the folder that holds banking77/train.csv

The model never sees the table's categories, so they are a check on what it found.
"""

import sys
from pathlib import Path

import pandas as pd

from mpsg_gensim import Documents, MultiPrototypeWord2Vec

TERM = "order"
QUESTION = "The product never came, so I want to cancel the order and get a refund"


def main(data: Path) -> None:
    path = data / "banking77/train.csv"
    questions = Documents(path, text="text")
    model = MultiPrototypeWord2Vec(
        questions, tokenizer="prose", vector_size=50, epochs=10, workers=1
    )
    [wanted] = model.annotate([QUESTION], words=TERM)

    # A record's id is its row number, which leads back to the table.
    uses = pd.DataFrame(model.annotate(questions, words=TERM))
    uses = uses.join(pd.read_csv(path).rename(columns={"text": "question"}), on="id")
    for (sense, label), some in uses.groupby(["sense", "label"]):
        categories = some.category.value_counts().head(2).to_dict()
        print(f"{sense} ({label}) has {len(some)} uses, most often in {categories}")

    print(f"\n{QUESTION!r} means {wanted.sense}, as do:")
    for use in uses[uses.sense == wanted.sense].nlargest(5, "probability").itertuples():
        print(f"{use.id:>6}  {use.question[: use.start]}[{use.text}]{use.question[use.end :]}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
