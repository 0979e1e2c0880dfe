"""Labels from the text: the word that most tells a sense's uses from all others."""

from typing import Any

import numpy as np

from mpsg_gensim._kernel.loops import NearbyWords
from mpsg_gensim._senses.learning.sampling import Sample
from mpsg_gensim._senses.network import word_counts
from mpsg_gensim._vectors.labels import suits
from mpsg_gensim.keyedvectors import MultiKeyedVectors

_REACH, _FEWEST_USES = 14, 3
# People name a sense by a word that they know, but not by one that is everywhere. A word's appeal
# is half at these shares of the text; in a short text, at this count and this place by frequency.
_TOO_RARE, _TOO_COMMON = 2e-5, 2e-3
_RARE_COUNT, _COMMONEST_WORDS = 50, 50
# Below this score no word nearby tells much, as with most verbs. The sense is then left to be
# named after a word that could stand in its place.
_LEAST_SCORE = 0.2


class Namer:
    """Each thread needs its own."""

    def __init__(self, wv: MultiKeyedVectors) -> None:
        total = max((counts := word_counts(wv)).sum(), 1)
        shares = (counts / total).astype(np.float32)
        too_common = max(_TOO_COMMON, np.sort(shares)[-_COMMONEST_WORDS:][0])
        rules = {"reach": _REACH, "fewest_uses": _FEWEST_USES, "least_score": _LEAST_SCORE}
        rules |= {"too_rare": max(_TOO_RARE, _RARE_COUNT / total), "too_common": too_common}
        self._wv, self.nearby = wv, NearbyWords(wv.vectors, shares, rules)

    def labels(
        self, word: int, sample: Sample, posteriors: np.ndarray, vectors: np.ndarray, labels: Any
    ) -> list[str]:
        """`labels`, in which each empty one is replaced if a word of the sample tells enough."""
        candidates, scores = self.nearby.scores(*sample, posteriors, vectors)
        chosen, spelling = list(labels), self._wv.index_to_key[word]
        senses, columns = np.nonzero(scores > _LEAST_SCORE)
        for best in np.argsort(-scores[senses, columns], kind="stable").tolist():
            sense, name = senses[best], self._wv.index_to_key[candidates[columns[best]]]
            if not chosen[sense] and name not in chosen and suits(name, spelling, self._wv):
                chosen[sense] = name
                if all(chosen):
                    break
        return chosen
