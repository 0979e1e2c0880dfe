"""A synthetic corpus whose senses are known."""

import numpy as np

TOPICS = ("money", "river", "bird", "machine", "music", "food")
SENSES = {"bank": {"money": 0.7, "river": 0.3}, "crane": {"bird": 0.5, "machine": 0.5}}
TOPIC_WORDS = 20


def topic_words(topic, count=TOPIC_WORDS):
    return [f"{topic}{number}" for number in range(count)]


def planted_corpus(sentences=4000, seed=0, senses=SENSES, topics=TOPICS):
    """Sentences of ten words from one topic, such as `river7`. Half have an ambiguous word too."""
    random = np.random.default_rng(seed)
    corpus = []
    for _ in range(sentences):
        word = str(random.choice(list(senses))) if senses and random.random() < 0.5 else None
        shares = senses[word] if word else dict.fromkeys(topics, 1 / len(topics))
        topic = random.choice(list(shares), p=list(shares.values()))
        tokens = random.choice(topic_words(topic), 10).tolist()
        corpus.append([*tokens[:5], word, *tokens[5:]] if word else tokens)
    return corpus


def sense_of(model, word, topic):
    """The sense that the model gives `word` among the words of `topic`."""
    context = topic_words(topic, 8)
    posterior = model.disambiguate([*context[:4], word, *context[4:]], 4)
    return model.wv.senses(word)[posterior.argmax()]
