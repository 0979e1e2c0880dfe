"""gensim's vocabulary code, fed by our corpus reader and kept in step with the senses."""

import logging
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gensim.models import Word2Vec
from gensim.utils import keep_vocab_item

from mpsg_gensim._base.revision import all_or_nothing, share_grown
from mpsg_gensim._base.settings import UNNAMED, Settings
from mpsg_gensim._corpus.base import Corpus
from mpsg_gensim._corpus.documents import Documents, open_corpus
from mpsg_gensim._corpus.token_checks import fault_in, is_raw_prose, warn_unless_words
from mpsg_gensim._model.huffman import build_tree, grow_tree
from mpsg_gensim._model.memory import sense_memory
from mpsg_gensim._senses.context.space import Constants
from mpsg_gensim._senses.learning.editing import check_unedited
from mpsg_gensim._senses.network import LAYERS, word_counts
from mpsg_gensim._senses.state import METHOD_STATE
from mpsg_gensim._vectors.store import copy_words
from mpsg_gensim.keyedvectors import MultiKeyedVectors

logger = logging.getLogger(__name__)

TrimRule = Callable[..., int] | None

_JUDGES_TEXT = 3  # The tokenizer's revision since which prose and wrapped lines are told unasked.


class EmptyVocabularyError(ValueError, RuntimeError):
    """No word was kept. It is a `RuntimeError` too, because gensim raises one."""


class Vocabulary(Word2Vec):
    """The methods of `MultiPrototypeWord2Vec` that make and grow its vocabulary."""

    wv: MultiKeyedVectors
    encoding: str
    tokenizer: Any
    tokenizer_revision: int
    _distinct_words = 0  # Those counted in this process.

    build_vocab = all_or_nothing(Word2Vec.build_vocab)
    build_vocab_from_freq = all_or_nothing(Word2Vec.build_vocab_from_freq)
    _clear_post_train = all_or_nothing(Word2Vec._clear_post_train)

    def scan_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: TrimRule = None,
    ) -> tuple[int, int]:
        """Count the corpus's words into `raw_vocab`; return its words and sentences."""
        choose_tokenizer(self, corpus_iterable, corpus_file)
        corpus = training_corpus(self, corpus_iterable, corpus_file, passes=1)
        counts = corpus.count(self.max_vocab_size, trim_rule, progress_per)
        warn_unless_words(counts.vocab)
        self.raw_vocab = defaultdict(int, counts.vocab)
        line = "collected %i word types from a corpus of %i raw words and %i sentences"
        logger.info(line, len(counts.vocab), counts.words, counts.sentences)
        return counts.words, counts.sentences

    @all_or_nothing
    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, Any]:
        """Choose the words to keep from `raw_vocab`, as gensim does."""
        if update:
            self._require_vocabulary()
            copy_words(self.wv, self.wv)
        elif not dry_run:
            self._check_some_word_is_kept(min_count or self.min_count, trim_rule)
            self._forget_words()
        self._distinct_words = len(self.raw_vocab or ())
        # gensim would take the new word 3 for known, because there is a row 3.
        self.wv.has_index_for = self.wv.key_to_index.__contains__
        self.wv.set_vecattr = partial(_set_column, self.wv)
        report = super().prepare_vocab(
            update, keep_raw_vocab, trim_rule, min_count, sample, dry_run
        )
        del self.wv.has_index_for, self.wv.set_vecattr
        if not (dry_run or len(self.wv)):
            raise EmptyVocabularyError(
                f"max_final_vocab={self.max_final_vocab} keeps no word, because words with equal "
                "counts stay or go together; raise it"
            )
        return report

    def add_null_word(self) -> None:
        """Add gensim's padding word, once."""
        if "\0" not in self.wv.key_to_index:
            super().add_null_word()

    def create_binary_tree(self) -> None:
        """Build the Huffman tree, or add new words to the one that has been trained."""
        if "code" in self.wv.expandos and hasattr(self, "syn1"):
            grow_tree(self.wv, len(self.syn1))
        elif len(self.wv):
            build_tree(self.wv)

    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        """Make gensim's table of noise words; by row, since it would take int keys for rows."""
        counts = word_counts(self.wv)
        totals = np.cumsum(np.where(counts, counts.clip(1) ** float(self.ns_exponent), 0))
        self.cum_table = np.round(totals / totals.max(initial=1e-300) * domain).astype(np.uint32)

    @all_or_nothing
    def init_weights(self) -> None:
        """Allocate the vectors and a zero output layer, with one sense a word."""
        check_unedited(self.wv)
        super().init_weights()
        self.wv.replace_senses()
        self._forget_space()

    @all_or_nothing
    def update_weights(self) -> None:
        """Give new words random vectors, and zero rows in the output layer."""
        self._require_vocabulary()
        self.wv.resize_vectors(seed=self.seed)
        share_grown(self.wv, "vectors")
        for name in LAYERS:
            layer = getattr(self, name, None)
            if layer is not None and (missing := len(self.wv) - len(layer)) > 0:
                setattr(self, name, np.pad(layer, ((0, missing), (0, 0))))
                share_grown(self, name)

    @all_or_nothing
    def reset_from(self, other_model: Word2Vec) -> None:
        """Take a copy of another model's vocabulary, and start with untrained vectors."""
        check_unedited(self.wv)
        self.wv = MultiKeyedVectors(self.vector_size)
        self.wv.vectors_lockf = np.ones(1, np.float32)
        copy_words(self.wv, other_model.wv)
        self.corpus_count = other_model.corpus_count
        self.corpus_total_words = other_model.corpus_total_words
        if self.hs and "code" not in self.wv.expandos:
            build_tree(self.wv)
        if self.negative:
            self.make_cum_table()
        self.init_weights()

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """gensim's estimate of the bytes needed to train, plus `"senses"` and `"training"`."""
        # `max_final_vocab` may have raised the least count.
        settings = Settings.of(self, min_count=getattr(self, "effective_min_count", self.min_count))
        ours = sense_memory(self.wv, settings, vocab_size or len(self.wv), self._distinct_words)
        return super().estimate_memory(vocab_size, (report or {}) | ours)

    def _check_corpus_sanity(
        self, corpus_iterable: Any = None, corpus_file: Any = None, passes: int = 1
    ) -> None:
        training_corpus(self, corpus_iterable, corpus_file, passes)

    def _require_vocabulary(self) -> None:
        if not len(self.wv.vectors):
            raise RuntimeError(
                "you must first build vocabulary: call build_vocab without update, then train"
            )

    def _check_some_word_is_kept(self, min_count: int, trim_rule: TrimRule) -> None:
        if not self.raw_vocab:
            raise EmptyVocabularyError(
                "the corpus is empty; pass sentences (lists of tokens) or a corpus_file with text"
            )
        if not any(keep_vocab_item(*item, min_count, trim_rule) for item in self.raw_vocab.items()):
            rule = " and trim_rule" if trim_rule else ""
            remedy = fault_in(self.raw_vocab) or "lower min_count, or use more text"
            raise EmptyVocabularyError(
                f"no word is left after min_count={min_count}{rule}: the most frequent occurs "
                f"{max(self.raw_vocab.values())} times; {remedy}"
            )

    def _forget_space(self) -> None:
        self.__dict__.update(dict.fromkeys(METHOD_STATE), _constants=vars(Constants()))

    def _forget_words(self) -> None:
        """Start afresh: gensim would hand the old rows to whichever words now come first."""
        check_unedited(wv := self.wv)
        wv.index_to_key, wv.key_to_index, wv.expandos = [], {}, {}
        wv.vectors = np.zeros((0, wv.vector_size), np.float32)
        wv.replace_senses()


def _set_column(wv: MultiKeyedVectors, word: Any, name: str, value: Any) -> None:
    """`set_vecattr`, which takes most of `prepare_vocab`'s time to check the column each time."""
    if len(wv.expandos.get(name, ())) == len(wv):
        wv.expandos[name][wv.key_to_index[word]] = value
    else:
        MultiKeyedVectors.set_vecattr(wv, word, name, value)


def corpus_for(
    model: Vocabulary,
    sentences: Any,
    corpus_file: Any,
    passes: int,
    encoding: str | None = None,
    **options: Any,
) -> Corpus:
    """The corpus that these arguments name, to be read as the model's own text was."""
    options |= {"tokenizer": model.tokenizer, "revision": model.tokenizer_revision}
    options |= {"encoding": encoding or model.encoding, "known": model.wv.key_to_index}
    return open_corpus(sentences, corpus_file, passes=passes, **options)


def training_corpus(model: Vocabulary, sentences: Any, corpus_file: Any, passes: int) -> Corpus:
    """`corpus_for` in gensim's own calls, which refuse only `Documents`, and only once trained."""
    if model.tokenizer_revision < _JUDGES_TEXT:  # Or its checkpoints would be of another corpus.
        return corpus_for(model, sentences, corpus_file, passes, is_checked=False, unwrap=False)
    is_checked = bool(model.train_count) and _are_documents(sentences, corpus_file)
    return corpus_for(model, sentences, corpus_file, passes, is_checked=is_checked)


def choose_tokenizer(model: Vocabulary, sentences: Any, corpus_file: Any) -> None:
    """Let a new model that was given no tokenizer read `Documents` of raw prose as prose."""
    is_open = model.tokenizer is UNNAMED and model.tokenizer_revision >= _JUDGES_TEXT
    if len(model.wv) or not (is_open and _are_documents(sentences, corpus_file)):
        return
    if is_raw_prose(corpus_for(model, sentences, corpus_file, passes=1).preview()):
        model.tokenizer = "prose"
        logger.warning(
            "the text is raw prose, so the model's tokenizer is 'prose', which removes case and "
            "punctuation; name another with tokenizer= or --tokenizer"
        )


def _are_documents(sentences: Any, corpus_file: Any) -> bool:
    return isinstance(sentences, Documents) or isinstance(corpus_file, Documents)
