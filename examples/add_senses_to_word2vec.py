"""Add senses to a trained gensim model, without changing its word vectors."""

import numpy as np
from gensim.corpora import WikiCorpus
from gensim.models import Word2Vec
from gensim.test.utils import datapath

from mpsg_gensim import MultiPrototypeWord2Vec

SAMPLE = datapath("enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2")


def main() -> None:
    articles = list(WikiCorpus(SAMPLE, processes=1, dictionary={}).get_texts())
    stock = Word2Vec(articles, sg=1, hs=1, negative=0, vector_size=50, workers=1)

    model = MultiPrototypeWord2Vec.from_word2vec(stock, articles)

    print("Same word vectors:", np.array_equal(model.wv.vectors, stock.wv.vectors))
    for sense in model.wv.senses("apollo"):
        neighbours = model.wv.most_similar_senses(sense, topn=5, restrict_vocab=3000)
        print(sense.key, f"{sense.prior:.2f}", *(key for key, _ in neighbours))


if __name__ == "__main__":
    main()
