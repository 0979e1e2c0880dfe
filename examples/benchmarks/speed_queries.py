"""For speed.py: tagging against a table of the uses and an epoch; our search against gensim's."""

from __future__ import annotations

from collections import defaultdict
from statistics import median
from timeit import timeit
from typing import Any

from gensim.models.word2vec import LineSentence

from mpsg_gensim import MultiPrototypeWord2Vec


def query_seconds(text: str, settings: dict[str, Any], repeats: int) -> dict[str, dict[str, float]]:
    """For each table's title, the median seconds of its jobs, which take turns."""
    sentences = list(LineSentence(text))
    model = MultiPrototypeWord2Vec(sentences, **settings)
    plain = MultiPrototypeWord2Vec(num_senses=1, **settings)
    plain.build_vocab(sentences)
    wv, space = model.wv, model.wv.sense_space()
    keys = space.index_to_key[:2000]
    tables = {
        "The whole text": {
            "`tag`": lambda: sum(1 for _ in model.tag(sentences)),
            "`annotate` to CSV": lambda: model.annotate(corpus_file=text).save(f"{text}.csv"),
            "one epoch, without senses": lambda: plain.train(
                sentences, total_examples=len(sentences), epochs=1
            ),
        },
        f"{len(keys):,} searches of {len(space):,} rows": {
            "gensim's `most_similar`": lambda: [space.most_similar(key) for key in keys],
            "`most_similar_senses`": lambda: [wv.most_similar_senses(key) for key in keys],
            "`most_similar_senses_batch`": lambda: wv.most_similar_senses_batch(keys),
        },
    }
    seconds = defaultdict(list)
    for _ in range(repeats):
        for jobs in tables.values():
            for name, job in jobs.items():
                seconds[name].append(timeit(job, "gc.enable()", number=1))
    return {title: {name: median(seconds[name]) for name in jobs} for title, jobs in tables.items()}
