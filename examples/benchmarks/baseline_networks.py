"""Word vectors from the neural networks that came before word2vec. They need PyTorch."""

from __future__ import annotations

from collections import Counter

import numpy as np
import torch
from gensim.models import KeyedVectors
from gensim.models.word2vec import LineSentence
from torch import nn

HIDDEN, BATCH, RATE = 100, 512, 0.05


class Text:
    """A corpus as word numbers, commonest first. One more number stands for a line's edge."""

    def __init__(self, corpus_file: str, min_count: int, reach: int) -> None:
        counts = Counter(word for line in LineSentence(corpus_file) for word in line)
        self.words = [word for word, count in counts.most_common() if count >= min_count]
        self.edge = len(self.words)
        number = {word: index for index, word in enumerate(self.words)}
        lines = [[number[w] for w in line if w in number] for line in LineSentence(corpus_file)]
        self.lines = [np.array(line) for line in lines if line]
        gap = np.full(reach, self.edge)
        self.ids = torch.from_numpy(np.concatenate([np.r_[gap, line] for line in self.lines]))
        self._before = torch.arange(-reach, 0)
        self._positions = torch.nonzero(self.ids != self.edge).ravel()

    def before(self, positions: torch.Tensor) -> torch.Tensor:
        """Return the `reach` words before each position."""
        return self.ids[positions[:, None] + self._before]

    def batches(self) -> tuple[torch.Tensor, ...]:
        """Return every word's position once, in random order."""
        return self._positions[torch.randperm(len(self._positions))].split(BATCH)


class Network(nn.Module):
    """A table of word vectors under some layers. `forward` gives the loss at some positions."""

    REACH: int

    def __init__(self, text: Text, vector_size: int) -> None:
        super().__init__()
        self.text = text
        self.vectors = nn.Embedding(text.edge + 1, vector_size, sparse=True)
        nn.init.normal_(self.vectors.weight, std=0.01)


class Bengio(Network):
    """Bengio et al. (2003): a hidden layer predicts a word from the four before it.

    An adaptive softmax stands in for theirs over all words, which is many times slower.
    """

    REACH = 4

    def __init__(self, text: Text, vector_size: int) -> None:
        super().__init__(text, vector_size)
        self.hidden = nn.Linear(self.REACH * vector_size, HIDDEN)
        cutoffs = [text.edge // 40, text.edge // 6]
        self.output = nn.AdaptiveLogSoftmaxWithLoss(HIDDEN, text.edge, cutoffs, div_value=2)

    def forward(self, positions: torch.Tensor) -> torch.Tensor:
        history = self.vectors(self.text.before(positions)).flatten(1)
        return self.output(self.hidden(history).tanh(), self.text.ids[positions]).loss


class Huang(Network):
    """Huang et al. (2012): ten words must outscore the same ten with a random last word.

    The score is the sum of two networks'. One reads the words in order. The other reads the last
    word and its global context, the idf-weighted mean of the vectors of its line.
    The random word is drawn from the text, not the vocabulary: or a short run learns only
    which words are common.
    """

    REACH = 9

    def __init__(self, text: Text, vector_size: int) -> None:
        super().__init__(text, vector_size)
        # Each first layer is in two parts, so that both last words share the context's work.
        self.local = nn.Linear(self.REACH * vector_size, HIDDEN)
        self.topical = nn.Linear(vector_size, HIDDEN)
        self.last = nn.Linear(vector_size, 2 * HIDDEN, bias=False)
        self.score = nn.Linear(2 * HIDDEN, 1, bias=False)

        holding = np.bincount(np.concatenate([np.unique(line) for line in text.lines]))
        self.idf = torch.from_numpy(np.log1p(len(text.lines) / holding)).float()
        self.lengths = torch.tensor([len(line) for line in text.lines])
        self.line_of = torch.repeat_interleave(self.lengths + self.REACH)
        self.tokens = torch.from_numpy(np.concatenate(text.lines))
        self.steps = 0

    def forward(self, positions: torch.Tensor) -> torch.Tensor:
        if self.steps % 100 == 0:
            self.topics = self._line_means()
        self.steps += 1
        local = self.local(self.vectors(self.text.before(positions)).flatten(1))
        context = torch.cat([local, self.topical(self.topics[self.line_of[positions]])], dim=1)
        noise = self.tokens[torch.randint(len(self.tokens), positions.shape)]
        last = torch.stack([self.text.ids[positions], noise])
        real, corrupt = self.score((context + self.last(self.vectors(last))).tanh())
        return (1 - real + corrupt).relu().mean()

    @torch.no_grad()
    def _line_means(self) -> torch.Tensor:
        """Held fixed for some steps: a gradient through whole lines would be most of the cost."""
        starts, weights = self.lengths.cumsum(0) - self.lengths, self.idf[self.tokens]
        sums = nn.functional.embedding_bag(
            self.tokens, self.vectors.weight, starts, mode="sum", per_sample_weights=weights
        )
        return sums / torch.segment_reduce(weights, "sum", lengths=self.lengths)[:, None]


def train_network(
    kind: type[Network],
    corpus_file: str,
    *,
    vector_size: int,
    min_count: int,
    epochs: int,
    workers: int,
    seed: int,
    start: KeyedVectors | None = None,
) -> KeyedVectors:
    """Train by AdaGrad. With `start`, a key such as `bank#1` begins at its vector for `bank`."""
    torch.manual_seed(seed)
    torch.set_num_threads(workers)
    text = Text(corpus_file, min_count, kind.REACH)
    network = kind(text, vector_size)
    table = network.vectors.weight.detach()[: text.edge]
    if start is not None:
        table[:] = torch.from_numpy(start[[key.rpartition("#")[0] for key in text.words]])
    optimizer = torch.optim.Adagrad(network.parameters(), lr=RATE)
    for _ in range(epochs):
        for positions in text.batches():
            optimizer.zero_grad()
            network(positions).backward()
            optimizer.step()
    wv = KeyedVectors(vector_size)
    wv.add_vectors(text.words, table.numpy())
    return wv
