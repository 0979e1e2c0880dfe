"""`MultiPrototypeWord2Vec`: gensim's `Word2Vec`, with a vector for each sense of a word."""

import logging
import os
from collections.abc import Callable, Iterable
from typing import IO, Any, TypeVar

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

from mpsg_gensim._base import settings as _settings
from mpsg_gensim._base.checks import check_array
from mpsg_gensim._base.settings import OWN_SETTINGS, SENSE_SETTINGS
from mpsg_gensim._corpus.prose import check_tokenizer
from mpsg_gensim._corpus.text import check_encoding
from mpsg_gensim._io.archive import write_archive
from mpsg_gensim._io.atomic import StrPath, atomic_write
from mpsg_gensim._io.portable import Arrays, Document
from mpsg_gensim._io.storage import Storable, adopt, load_portable
from mpsg_gensim._model import portable as _portable
from mpsg_gensim._model import stock as _stock
from mpsg_gensim._model.memory import sense_memory
from mpsg_gensim._model.vocabulary import TrimRule, Vocabulary
from mpsg_gensim._senses import arrays as _arrays
from mpsg_gensim._senses.budget import warn_of_unknown_words
from mpsg_gensim._senses.likelihood import Likelihood
from mpsg_gensim._senses.passage_space import PassageSpace
from mpsg_gensim._training.checkpoint import DEFAULT_MINUTES, open_checkpoints
from mpsg_gensim._training.run import Training
from mpsg_gensim.keyedvectors import MultiKeyedVectors

__all__ = ["MultiPrototypeWord2Vec"]

logger = logging.getLogger(__name__)

_Self = TypeVar("_Self", bound="MultiPrototypeWord2Vec")

_OWN_STATE = ("loss_history", "_passage_space")


class MultiPrototypeWord2Vec(Storable, Vocabulary, Likelihood):
    """Word vectors as in `Word2Vec`, and senses for the words that have several.

    It takes all of `Word2Vec`'s arguments, in the same order and with the same defaults, except
    that it is skip-gram with hierarchical softmax unless told otherwise. Naming just one of `hs`
    and `negative` selects one objective. `corpus_file` may be compressed, a folder or a list,
    and `workers=-1` uses all cores.

    Args:
        num_senses: The most senses that a word may have; 1 is plain word2vec.
        multi_sense_words: Which words may have several: a number of the most frequent words, a
            list of words, or a mapping from a word to exactly how many it gets. By default,
            every word that occurs 50 times or more.
        granularity: From 0, few and coarse senses, to 1, many and fine. Two senses whose
            contexts have a higher cosine than this are merged.
        e_step: What a word's sense is inferred from in training. `"passage"`, the 50 words
            around it, learns senses after the word vectors and finds their number. `"window"`
            and the paper's `"pair"` train exactly `num_senses` of them from the start.
        encoding: That of corpus files without a byte order mark.
        tokenizer: `"whitespace"`, or `"prose"` for raw text, which is lower-cased and stripped
            of punctuation.
        checkpoint: A folder to save the state of training in, as for `train`.
        checkpoint_minutes: The time between checkpoints within an epoch.

    Attributes:
        wv: The vectors of words and senses.
        loss_history: The loss of each epoch that was trained with `compute_loss`.
    """

    _not_saved = ("cum_table",)

    random: Any

    def __init__(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: Any = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int = 1,
        workers: int = 3,
        min_alpha: float = 0.0001,
        sg: int = 1,
        hs: int | None = None,
        negative: int | None = None,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[Any], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule = None,
        sorted_vocab: int = 1,
        batch_words: int = 10000,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
        comment: str | None = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        num_senses: int = 5,
        multi_sense_words: _settings.MultiSenseWords = None,
        granularity: float = 0.25,
        e_step: str = "passage",
        encoding: str = "utf-8",
        tokenizer: str = "whitespace",
        checkpoint: StrPath | None = None,
        checkpoint_minutes: float = DEFAULT_MINUTES,
    ) -> None:
        hs, negative = _settings.objectives(hs, negative)
        arguments = {
            name: value for name, value in locals().items() if name not in ("self", "__class__")
        }
        arguments |= _settings.checked(arguments)
        has_corpus = sentences is not None or corpus_file is not None
        arguments["epochs"] = _settings.whole_number("epochs", epochs, int(has_corpus))
        _settings.check_vocabulary_limits(min_count, max_vocab_size, max_final_vocab)
        check_encoding(encoding)
        check_tokenizer(tokenizer)
        del arguments["checkpoint"], arguments["checkpoint_minutes"]
        if checkpoint is not None:
            if not has_corpus:
                raise ValueError("without a corpus nothing is trained; pass checkpoint to train")
            self._first_checkpoints = open_checkpoints(checkpoint, checkpoint_minutes)

        # gensim's constructor keeps an existing `wv`, and goes straight on to train.
        self.__dict__.update({name: arguments.pop(name) for name in OWN_SETTINGS})
        self.wv = MultiKeyedVectors(arguments["vector_size"])
        self.loss_history: list[float] = []
        self._passage_space = None
        super().__init__(**arguments)

    def __setattr__(self, name: str, value: Any) -> None:
        # A program written for gensim may assign plain `KeyedVectors`.
        if name == "wv" and isinstance(value, KeyedVectors):
            value = adopt(MultiKeyedVectors, value)
        super().__setattr__(name, value)

    def train(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Any = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
        *,
        checkpoint: StrPath | None = None,
        checkpoint_minutes: float = DEFAULT_MINUTES,
    ) -> tuple[int, int]:
        """Train the word vectors and the senses, with gensim's arguments.

        Senses from earlier text survive and are revised. If this is the very text that the
        vocabulary was counted from, they are learnt afresh from the better word vectors.

        Args:
            checkpoint: A folder to save the state of training in, after each epoch and every
                `checkpoint_minutes`. If it has a checkpoint of this same call, training goes on
                from there.
            checkpoint_minutes: The time between checkpoints within an epoch.

        Returns:
            The number of words trained, and the number read.

        Raises:
            FloatingPointError: Training diverged.
            ValueError: The checkpoint is from other settings, weights or text.
        """
        alphas = {"alpha": start_alpha or self.alpha, "min_alpha": end_alpha or self.min_alpha}
        settings = _settings.checked(vars(self) | alphas)
        if epochs is None:
            raise ValueError("train needs a number of epochs; the usual one is epochs=model.epochs")
        settings["epochs"] = _settings.whole_number("epochs", epochs, 1)
        self.__dict__.update(settings)
        self._check_training_sanity(self.epochs, total_examples, total_words)
        _settings.check_totals(total_examples, total_words)
        _arrays.check_all(self)
        # gensim's constructor calls this method without the arguments that are ours.
        checkpoints = self.__dict__.pop("_first_checkpoints", None)
        checkpoints = checkpoints or open_checkpoints(checkpoint, checkpoint_minutes)
        corpus = self._open_corpus(corpus_iterable, corpus_file, self.epochs + bool(checkpoints))
        warn_of_unknown_words(self)
        self.compute_loss = bool(compute_loss)
        self.add_lifecycle_event("train", msg=f"training {self} with {self.workers} workers")
        totals = total_examples, total_words
        training = Training(
            self, corpus, *totals, list(callbacks or ()), queue_factor, report_delay, checkpoints
        )
        tally = training.run()
        return tally.trained_words, tally.words

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """gensim's estimate of the bytes needed to train, plus `"senses"` and `"training"`."""
        ours = sense_memory(self, vocab_size or len(self.wv))
        return super().estimate_memory(vocab_size, (report or {}) | ours)

    def save_portable(self, path_or_file: StrPath | IO[bytes]) -> None:
        """Save the model without pickle, as one `.npz` file: the format for sharing it.

        The model that `load_portable` returns answers and trains as this one does. If anything
        goes wrong, an earlier file at that path stays whole.

        Args:
            path_or_file: A path, which is used as it is, a smart_open URI or a binary file.

        Raises:
            TypeError: A word is neither a str nor an int.
        """
        document, arrays = _portable.take_apart(self)
        if isinstance(path_or_file, str | os.PathLike):
            with atomic_write(path_or_file) as file:
                write_archive(file, document, arrays)
        else:
            write_archive(path_or_file, document, arrays)

    @classmethod
    def load_portable(cls: type[_Self], path_or_file: StrPath | IO[bytes]) -> _Self:
        """Load what `save_portable` wrote. Unlike `load`, it never runs code from the file.

        Raises:
            ValueError: The file is damaged, too new, or in another format.
        """
        return load_portable(cls, path_or_file)

    def to_word2vec(self) -> Word2Vec:
        """A copy without senses, as a stock `Word2Vec` that loads without this package."""
        return _stock.copy_as_word2vec(self, without=(*OWN_SETTINGS, *_OWN_STATE))

    @classmethod
    def from_word2vec(
        cls: type[_Self],
        source: Word2Vec | KeyedVectors | StrPath,
        sentences: Iterable[Any] | None = None,
        corpus_file: Any = None,
        **settings: Any,
    ) -> _Self:
        """Learn senses for existing word vectors. `source` itself is left as it is.

        A trained `Word2Vec` keeps its word vectors exactly, and gains senses in one pass over
        the corpus. Vectors alone lack the output layer that senses are trained against, so they
        are the starting point of a new model with the corpus's vocabulary.

        Args:
            source: A `Word2Vec` or `KeyedVectors`, or the path of one, or of a word2vec or
                GloVe file. A file in gensim's format is a pickle, which can run any code.
            sentences: The text to learn senses from, at best the text of the vectors.
            corpus_file: The same, as files.
            **settings: Arguments of the constructor. For a trained `Word2Vec`, only those that
                concern senses and the corpus, and `workers`, `seed` and `callbacks`.
        """
        if isinstance(source, str | os.PathLike):
            source = _stock.read_source(source, cls)
        if not isinstance(source, Word2Vec | KeyedVectors):
            raise TypeError(
                f"source must be a Word2Vec, KeyedVectors or a path, not a {type(source).__name__}"
            )
        if isinstance(source, KeyedVectors):
            return _stock.train_from_vectors(cls, source, sentences, corpus_file, settings)

        callbacks = list(settings.pop("callbacks", ()))
        if fixed := sorted(set(settings) - {*OWN_SETTINGS, "workers", "seed"}):
            raise TypeError(
                f"{', '.join(fixed)} cannot be set for a trained model; to train a new one that "
                "starts from its vectors, pass source.wv"
            )
        if settings.get("e_step", "passage") != "passage":
            raise ValueError("only e_step='passage' leaves the word vectors as they are")
        model = cls._adopt(_stock.copy_as_word2vec(source, without=(*SENSE_SETTINGS, *_OWN_STATE)))
        model.__dict__.update(settings)
        model.__dict__.update(_settings.checked(vars(model)))
        model.random = np.random.RandomState(model.seed)
        model._require_vocabulary()
        _arrays.check_all(model)
        corpus = model._open_corpus(sentences, corpus_file, passes=1)
        warn_of_unknown_words(model)
        Training(model, corpus, None, model.corpus_total_words, callbacks).run_for_senses()
        return model

    @classmethod
    def _adopt(cls: type[_Self], other: Any) -> _Self:
        _stock.check_is_word2vec(other)
        model = cls()
        # The new model's own attributes fill in for those that old gensim versions lack.
        model.__dict__.update(vars(other))
        model.wv = other.wv
        _stock.bring_up_to_date(model)
        return model

    @classmethod
    def _from_portable(cls: type[_Self], document: Document, arrays: Arrays) -> _Self:
        return _portable.build_model(cls, document, arrays)

    def _check_loaded(self) -> None:
        if not isinstance(self.wv, MultiKeyedVectors):
            raise ValueError(f"wv is a {type(self.wv).__name__}")
        size = self.wv.vector_size
        for name, layer in _arrays.layers(self).items():
            check_array(name, layer, np.floating, (len(layer), size))
            # Not an error, or a vocabulary that was trimmed by hand could be saved and not loaded.
            if len(layer) != _arrays.predicted_words(self):
                logger.warning(
                    "%s has %i rows for %i words: the vectors can be queried, but not trained",
                    name,
                    len(layer),
                    len(self.wv),
                )
        if self._passage_space:
            space = PassageSpace(**self._passage_space)
            rank = self.wv.sense_contexts.shape[1] or len(space.axes)
            check_array("the passage mean", space.mean, np.float32, (size,))
            check_array("the passage axes", space.axes, np.float32, (rank, size))
            _settings.real_number("half_weight_count", space.half_weight_count, 0)

    def _prepare_save(self) -> None:
        if isinstance(self.random, np.random.RandomState):
            self.random = _RandomStatePickle(self.random.get_state(legacy=False))


class _RandomStatePickle:
    """Unpickles as a `RandomState` on any NumPy; the pickle that NumPy 2 makes fails on 1.26."""

    def __init__(self, state: Any) -> None:
        self._state = state

    def __reduce__(self) -> tuple[Any, ...]:
        return np.random.RandomState, (), self._state
