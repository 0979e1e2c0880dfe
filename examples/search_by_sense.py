"""Index passages by sense, so that a query finds only the meaning that it asks for."""

from collections import defaultdict

from gensim.corpora import WikiCorpus
from gensim.test.utils import datapath
from gensim.utils import grouper

from mpsg_gensim import MultiPrototypeWord2Vec

SAMPLE = datapath("enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2")
QUERIES = ["apollo temple at delphi", "apollo crew on the moon"]
PASSAGE_WORDS = 40


def main() -> None:
    articles = list(WikiCorpus(SAMPLE, processes=1, dictionary={}).get_texts())
    model = MultiPrototypeWord2Vec(articles, vector_size=50, workers=1)

    passages = [passage for article in articles for passage in grouper(article, PASSAGE_WORDS)]
    index = defaultdict(list)
    for passage, keys in zip(passages, model.tag(passages), strict=True):
        for key in set(keys):
            index[key].append(passage)

    for query in QUERIES:
        [[key, *_]] = model.tag([query.split()])
        print(f"{query!r} means {key}, which is in {len(index[key])} passages. For example:")
        print("   ", *index[key][len(index[key]) // 2])


if __name__ == "__main__":
    main()
