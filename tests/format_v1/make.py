"""Writes the models in this folder and records their answers: `python tests/format_v1/make.py`.

They stand for the files that users have. Once version 1 is released, never run this again: a
change that breaks them needs a new format version, and a way to read the old one.
"""

import json
import sys
from pathlib import Path

from mpsg_gensim import PAPER_SETTINGS, MultiPrototypeWord2Vec

FOLDER = Path(__file__).parent
TINY = {"vector_size": 8, "workers": 1, "sample": 0, "multi_sense_words": {"bank": 2, "crane": 3}}
SETTINGS = {"default": TINY, "paper": PAPER_SETTINGS | TINY}
USES = [
    (["money1", "money2", "bank", "money3"], 2),
    (["money1", "bank", "unknown", "river2"], 1),
    (["crane", "bird4"], 0),
    (["bird1", "machine1", "machine2", "crane"], 3),
]


def answers(model):
    """Keys, which must stay as they are, and numbers, which may differ by rounding."""
    wv, sentences = model.wv, [tokens for tokens, _ in USES]
    senses = [sense for word in ("bank", "crane", "river2") for sense in wv.senses(word)]
    return {
        "keys": {
            "senses": [sense.key for sense in senses],
            "neighbours": [key for key, _ in wv.most_similar_senses("bank#1", topn=3)],
            "tags": [" ".join(tagged) for tagged in model.tag(sentences)],
        },
        "numbers": {
            "word vector": wv["bank"].tolist(),
            "sense vector": wv["bank#1"].tolist(),
            "priors": [sense.prior for sense in senses],
            "posteriors": [p for use in USES for p in model.disambiguate(*use).tolist()],
            "context vector": model.context_vector(*USES[1]).tolist(),
            "similarities": [
                model.similarity_in_context(*USES[1], *USES[2], method)
                for method in ("context", "max", "weighted")
            ],
            "scores": model.score(sentences).tolist(),
        },
    }


def main():
    sys.path.insert(0, str(FOLDER.parent))
    from planted import planted_corpus

    text = planted_corpus(1000, topics=("money", "river", "bird", "machine"))
    for name, settings in SETTINGS.items():
        model = MultiPrototypeWord2Vec(text, **settings)
        model.lifecycle_events = None  # They would record this machine's paths.
        model.save(FOLDER / f"{name}.model")
        model.save_portable(FOLDER / f"{name}.npz")
        (FOLDER / f"{name}.json").write_text(json.dumps(answers(model), indent=1) + "\n")


if __name__ == "__main__":
    main()
