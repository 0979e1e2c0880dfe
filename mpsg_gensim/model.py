"""`MultiPrototypeWord2Vec`: gensim's `Word2Vec`, with a vector for each sense of a word."""

import logging
import os
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import IO, Any, TypeVar, cast

import numpy as np
from gensim import matutils, utils
from gensim.models import KeyedVectors, Word2Vec

from mpsg_gensim._base.checks import check_array, whole_number
from mpsg_gensim._base.revision import Revision, from_snapshot, snapshot
from mpsg_gensim._base.settings import CUSTOM, UNNAMED, Settings, check_tokenizer, worker_count
from mpsg_gensim._corpus.prose import LATEST_REVISION, check_revision
from mpsg_gensim._corpus.sentences import is_spacy_text, passage_of, position_in
from mpsg_gensim._corpus.text import check_encoding
from mpsg_gensim._corpus.token_checks import judge_start, watch
from mpsg_gensim._corpus.tokenizers import Tokenizer
from mpsg_gensim._io.atomic import StrPath
from mpsg_gensim._io.portable import Arrays, Document, write_portable
from mpsg_gensim._io.storage import Storable
from mpsg_gensim._model import portable as _portable
from mpsg_gensim._model import stock as _stock
from mpsg_gensim._model.upgrade import upgrade
from mpsg_gensim._model.vocabulary import TrimRule, Vocabulary, corpus_for, training_corpus
from mpsg_gensim._results.results import ResultStream as Annotations
from mpsg_gensim._senses.budget import warn_of_unknown_words
from mpsg_gensim._senses.context import likelihood
from mpsg_gensim._senses.context.reader import ContextReader, SensesInContext
from mpsg_gensim._senses.context.space import Constants, Space
from mpsg_gensim._senses.learning import editing
from mpsg_gensim._senses.learning.examples import marked_use
from mpsg_gensim._senses.learning.teaching import Teacher, Text
from mpsg_gensim._senses.network import Network
from mpsg_gensim._senses.state import METHOD_STATE
from mpsg_gensim._training.checkpoint import DEFAULT_MINUTES, open_checkpoints
from mpsg_gensim._training.progress import Listeners, Size
from mpsg_gensim._training.run import Training
from mpsg_gensim._uses.scan import Annotation, Scan, annotations
from mpsg_gensim._vectors.keys import Key
from mpsg_gensim.keyedvectors import MultiKeyedVectors, Sense, vectors_of

__all__ = ["Annotation", "Annotations", "MultiPrototypeWord2Vec"]

logger = logging.getLogger(__name__)

_Self = TypeVar("_Self", bound="MultiPrototypeWord2Vec")

Tokens = Iterable[Any] | str
TokensAt = tuple[Tokens, int]

_OWN_SETTINGS = Settings.names(ours=True)
_OF_CALL = ("trim_rule", "callbacks", "checkpoint", "checkpoint_minutes")  # No model keeps these.
_TRANSIENT = ("_cached_reader", "_distinct_words", "_in_training")  # Neither saved nor copied.
_OWN_STATE = ("loss_history", *_TRANSIENT, *METHOD_STATE)
_NOT_IN_GENSIM = (*_OWN_SETTINGS, *_OWN_STATE, "tokenizer_revision")


class MultiPrototypeWord2Vec(Storable, Vocabulary):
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
        granularity: From 0, few and coarse senses, to 1, many and fine. No word has fewer
            senses at a higher value.
        e_step: What a word's sense is inferred from in training. `"passage"`, the words around
            it and their order, learns senses after the word vectors and finds their number.
            `"window"` and the paper's `"pair"` train exactly `num_senses` of them from the start.
        prior_rate: With `"pair"`, train as the paper's authors do: each pair moves a word's priors
            this share of the way to its posterior. It needs text in which a meaning lasts for
            many lines, as in articles; otherwise one sense takes all.
        encoding: That of corpus files without a byte order mark.
        tokenizer: `"whitespace"`; `"prose"` for raw text, which is lower-cased and stripped of
            punctuation; `"cased"`, which keeps its case; or a function from a string to tokens or
            to `(token, start, end)`. If none is named, `Documents` of raw prose get `"prose"`. No
            file holds a function: after loading, hand it back with `model.tokenizer = function`.
        checkpoint: A folder to save the state in, every `checkpoint_minutes`, as for `train`.

    Attributes:
        wv: The vectors of words and senses.
        loss_history: The loss of each epoch that was trained with `compute_loss`.
    """

    _not_saved = ("cum_table",)

    random: Any
    _cached_reader: ContextReader | None = None
    _in_training = False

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
        multi_sense_words: int | Iterable[Any] | Mapping[Any, int] | None = None,
        granularity: float = 0.25,
        e_step: str = "passage",
        prior_rate: float | None = None,
        encoding: str = "utf-8",
        tokenizer: str | Callable[[str], Iterable[Any]] = UNNAMED,
        checkpoint: StrPath | None = None,
        checkpoint_minutes: float = DEFAULT_MINUTES,
    ) -> None:
        if negative is None:  # Naming just one of `hs` and `negative` selects one objective.
            negative = 5 if hs is not None and not hs else 0
        hs = int(not negative if hs is None else bool(hs))
        arguments = locals().copy()
        settings = Settings(**{name: arguments[name] for name in Settings.names()})
        check_encoding(encoding)
        self.__dict__.update(settings.values(ours=True), tokenizer_revision=LATEST_REVISION)
        self.wv = MultiKeyedVectors(settings.vector_size)  # gensim keeps one that exists.
        self.loss_history: list[float] = []
        self._forget_space()
        stock = settings.values(ours=False) | {"hashfxn": hashfxn}
        if sentences is not None or corpus_file is not None:
            super().__init__(**stock)
            self._learn(sentences, corpus_file, **{name: arguments[name] for name in _OF_CALL})
        elif checkpoint is None:
            super().__init__(**stock, trim_rule=trim_rule, callbacks=callbacks)  # It warns of both.
        else:
            raise ValueError("without a corpus nothing is trained; pass checkpoint to train")

    def _learn(
        self,
        text: Iterable[Any] | None,
        files: Any,
        trim_rule: TrimRule = None,
        callbacks: Iterable[Any] = (),
        checkpoint: StrPath | None = None,
        checkpoint_minutes: float = DEFAULT_MINUTES,
        start: KeyedVectors | None = None,
    ) -> None:
        """What gensim's constructor does with a corpus, plus checkpoints and `start` vectors."""
        self._check_corpus_sanity(text, files, 1 + whole_number("epochs", self.epochs, 1))
        saving: dict[str, Any] = {}  # Empty if it can be, for subclasses with gensim's `train`.
        with open_checkpoints(checkpoint, checkpoint_minutes) as checkpoints:
            if checkpoints:
                saving = {"checkpoint": checkpoint, "checkpoint_minutes": checkpoint_minutes}
                self.tokenizer_revision = checkpoints.tokenizer_revision()
            self.build_vocab(corpus_iterable=text, corpus_file=files, trim_rule=trim_rule)
        if start is not None:
            _stock.start_from(self.wv, start)
        self.train(
            corpus_iterable=text,
            corpus_file=files,
            total_examples=self.corpus_count,
            total_words=self.corpus_total_words,
            epochs=self.epochs,
            start_alpha=self.alpha,
            end_alpha=self.min_alpha,
            compute_loss=self.compute_loss,
            callbacks=callbacks,
            **saving,
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _TRANSIENT}

    def _prepare_save(self) -> None:
        if callable(self.tokenizer):
            self.tokenizer = CUSTOM

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        upgrade(self)

    def __setattr__(self, name: str, value: Any) -> None:
        # A program written for gensim may assign plain `KeyedVectors`.
        if name == "wv" and isinstance(value, KeyedVectors):
            value = MultiKeyedVectors._adopt(value)
        elif name == "tokenizer":
            value = check_tokenizer(name, value)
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

        Senses from earlier text survive and are revised. If this is the very text that they were
        learnt from, they are learnt afresh from the better word vectors.

        Args:
            checkpoint: A folder to save the state of training in, after each epoch and every
                `checkpoint_minutes`. If it has a checkpoint of this same call, training goes on
                from there.

        Returns:
            The number of words trained, and the number read.

        Raises:
            FloatingPointError: Training diverged.
            OSError: Another job is using the checkpoint folder. Or the temporary folder is full,
                so the word vectors are trained but no senses; the error's `model` is this one.
            ValueError: The checkpoint is from other settings, weights or text; or the model is
                untrained, and the corpus has none of its words.
        """
        if epochs is None:
            raise ValueError("train needs a number of epochs; the usual one is epochs=model.epochs")
        settings = Settings.of(
            self,
            alpha=start_alpha or self.alpha,
            min_alpha=end_alpha or self.min_alpha,
            epochs=whole_number("epochs", epochs, 1),
            compute_loss=bool(compute_loss),
        )
        with open_checkpoints(checkpoint, checkpoint_minutes) as checkpoints:
            with Revision(self) as draft:  # A call that is refused changes no setting.
                draft.__dict__.update(settings.values())
                draft._check_training_sanity(settings.epochs, total_examples, total_words)
                size = Size.given(draft, total_examples, total_words)
                Network.of(draft).check_trainable()
                passes = settings.epochs + bool(checkpoints)
                corpus = training_corpus(draft, corpus_iterable, corpus_file, passes)
            warn_of_unknown_words(self.wv, settings)
            self.add_lifecycle_event("train", msg=f"training {self} with {self.workers} workers")
            listeners = Listeners(callbacks, report_delay)
            tally = Training(self, corpus, size, listeners, queue_factor, checkpoints).run()
        return tally.trained_words, tally.words

    # Senses in context

    def tokenize(self, text: str) -> list[str]:
        """Split text into tokens as the training corpus was split."""
        return self._splitter.split(text)

    def disambiguate(self, tokens: Tokens, position: int | None = None) -> np.ndarray:
        """The probability of each sense of `tokens[position]`, in the order of `wv.senses`.

        Unknown context words are skipped, and an empty context gives the priors. It weighs the
        model's senses against each other: none of them need be the meaning of this use.

        Args:
            tokens: A sentence or paragraph, as tokens or a spaCy `Doc`; with a `tokenizer` for raw
                text, also a string.
            position: The index of the token in question. Without it, `tokens` is a string with
                that word in brackets: `"we sat on the [bank] of the river"`.

        Raises:
            KeyError: That token is not in the vocabulary.
        """
        return self.disambiguate_batch([self._use(tokens, position)])[0]

    def disambiguate_batch(self, uses: Iterable[TokensAt]) -> list[np.ndarray]:
        """`disambiguate` for many `(tokens, position)` pairs, on `workers` threads.

        Uses that follow each other with the same list of tokens share the work on it.
        """
        return self._read(uses, with_vectors=False).posteriors

    def context_vector(self, tokens: Tokens, position: int | None = None) -> np.ndarray:
        """The word vector of `tokens[position]`, moved towards what it means here.

        It moves towards its likely senses, and towards the words that could stand in its place.
        The arguments are those of `disambiguate`.
        """
        return self.context_vectors([self._use(tokens, position)])[0]

    def context_vectors(self, uses: Iterable[TokensAt]) -> np.ndarray:
        """A row with the `context_vector` of each `(tokens, position)` pair."""
        return self._read(uses, with_vectors=True).vectors

    def similarity_in_context(
        self,
        tokens: Tokens,
        position: int,
        other_tokens: Tokens,
        other_position: int,
        method: str = "context",
    ) -> float:
        """How alike `tokens[position]` and `other_tokens[other_position]` are, in their contexts.

        Args:
            method: `"context"` is the cosine of the two `context_vector`s, and measures best.
                `"max"` is the paper's MaxSim, the cosine of the two most probable senses;
                `"weighted"` is its WeightedSim, the expected cosine of the senses.
        """
        uses = self._token_lists([(tokens, position), (other_tokens, other_position)])
        return self._reader.similarity(uses, method)

    def tag(self, sentences: Iterable[Tokens], *, labels: bool = False) -> Iterator[list[Any]]:
        """Yield each sentence with its ambiguous words replaced by their sense keys.

        It reads a little ahead, and works on `workers` threads. Words with one sense and unknown
        words stay as they are.

        Args:
            sentences: Lists of tokens; with `tokenizer="prose"` they may be strings.
            labels: Write `bank#river` for `bank#1`. Such tags stay right after further training.
        """
        if isinstance(sentences, str):
            raise TypeError("tag takes many sentences; for one, pass a list that holds it")
        tokens = watch(self._read_once(sentences), self.wv.key_to_index)
        return self._reader.tag(tokens, worker_count(self.workers), labels)

    def annotate(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: Any = None,
        *,
        words: Any = None,
        encoding: str | None = None,
    ) -> Annotations[Annotation]:
        """Yield an `Annotation` for each use of a word, in order and in bounded memory.

        The result has a `save` method, and `pandas.DataFrame` takes it.

        Args:
            sentences: `Documents`, strings, or token lists, which count as joined by spaces.
            corpus_file: Files, folders or binary streams instead.
            words: A word or many; by default, all that have several senses. A sense, such as
                `"bank#river"`, stands for just the uses that have it.
            encoding: That of the files, if not the training corpus's.

        Raises:
            KeyError: A word is unknown. This is raised before any text is read.
        """
        scan = scan_of(self, words, sentences, corpus_file, encoding)
        return Annotations(annotations(scan), Annotation, scan.inputs)

    # Editing senses

    def rename_sense(self, sense: Key, label: str) -> list[Sense]:
        """Give a sense another label.

        Like every edit, this changes one word, or nothing if it fails, and returns that word's
        senses. Later training refits an edited word's senses, but neither adds nor drops any.

        Args:
            sense: A sense key or `Sense`.
            label: One word without `#`, not all digits, that the word's other senses do not have.
        """
        self._check_editable()
        return editing.rename(self.wv, sense, label)

    def merge_senses(self, *senses: Key) -> list[Sense]:
        """Make two or more senses of a word one, with the label of the first."""
        self._check_editable()
        return editing.merge(self.wv, senses)

    def relearn_senses(
        self,
        word: Key,
        sentences: Iterable[Any] | None = None,
        corpus_file: Any = None,
        *,
        num_senses: int | None = None,
    ) -> list[Sense]:
        """Find a word's senses afresh, in one pass. A label that you gave goes to the likest.

        Args:
            word: A word; or one of its senses, to split that and leave the others as they are.
            sentences: The text to learn from, as for training.
            corpus_file: The same, as files.
            num_senses: Exactly how many to find. By default, as many as `granularity` tells apart.
        """
        self._check_editable()
        teacher = Teacher(self, self._reader, self._splitter, word)
        return teacher.relearn(self._encoded(sentences, corpus_file), num_senses)

    def teach_senses(
        self,
        word: Key,
        examples: Mapping[str, Any] | StrPath,
        sentences: Iterable[Any] | None = None,
        corpus_file: Any = None,
        *,
        keep: bool = False,
    ) -> list[Sense]:
        """Replace a word's senses by those that a few examples show.

        Args:
            word: A word; or one of its senses, to replace that and leave the others as they are.
            examples: For each label, its uses. A use is `(tokens, position)`; or a string or
                tokens, with the word in [brackets] or else found by its spelling; or a line of a
                concordance; or a usage, which stands for all its sampled uses. Or else the name
                of a table, as for `mpsg edit`.
            sentences: Unlabelled text, which refines the senses and gives them their priors.
                Without it, a sense's prior is its share of the examples.
            corpus_file: The same, as files.
            keep: Keep the word's senses. A label that it has corrects that sense, and any other
                adds one. The rest change in their priors alone, and text gives only the priors.
        """
        self._check_editable()
        teacher, corpus = Teacher(self, self._reader, self._splitter, word), None
        if sentences is not None or corpus_file is not None:
            corpus = self._encoded(sentences, corpus_file)
        return teacher.amend(examples, corpus) if keep else teacher.teach(examples, corpus)

    def _check_editable(self) -> None:
        if self._in_training:
            raise RuntimeError(
                "senses cannot be edited while the model trains, which would overwrite the edit; "
                "make it between two calls of train, or in a callback's on_train_begin or "
                "on_train_end"
            )

    def _encoded(self, sentences: Any, corpus_file: Any) -> Text:
        return (block.ids for block in scan_of(self, (), sentences, corpus_file).blocks())

    # The probability of words

    def score(
        self,
        sentences: Iterable[Any],
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> np.ndarray:
        """The log-likelihood of each sentence, with gensim's arguments. Needs `hs=1`.

        For skip-gram it is the sum of log P(context word | word) over the pairs in `window`,
        each a mixture over the word's senses. For CBOW it is that of each word given its
        context. Unknown words are dropped first.
        """
        remaining = self._read_once(sentences)
        scored = islice(remaining, whole_number("total_sentences", total_sentences, 0))
        chunks = utils.grouper(scored, whole_number("chunksize", chunksize, 1))
        scores = likelihood.sentence_scores(self._reader, chunks, self.workers, queue_factor)
        if next(remaining, None) is not None:
            logger.warning("scored only %i sentences; raise total_sentences for more", len(scores))
        return scores

    def predict_output_word(
        self, context_words_list: Iterable[Any], topn: int = 10
    ) -> list[tuple[Any, float]] | None:
        """The most probable centre words for a context, with their probabilities.

        It is gensim's prediction, averaged over the likeliest choices of a sense for each
        context word. A sense key or `Sense` fixes that choice. Returns None if no word is known.
        """
        self._require_vocabulary()
        if isinstance(context_words_list, str):
            raise TypeError("context_words_list must be a list; pass model.tokenize(text)")
        reader, words = self._reader, passage_of(context_words_list, self._splitter).tokens
        probabilities = likelihood.centre_probabilities(reader, words)
        if probabilities is None:
            logger.warning(
                "All the input context words are out-of-vocabulary for the current model."
            )
            return None
        best = matutils.argsort(probabilities, topn=topn, reverse=True)
        words = reader.network.wv.index_to_key
        return [(words[index], float(probabilities[index])) for index in best]

    # Files and stock models

    @from_snapshot
    def save_portable(self, path_or_file: StrPath | IO[bytes]) -> None:
        """Save the model without pickle, as one `.npz` file: the format for sharing it.

        The model that `load_portable` returns answers and trains as this one does. If anything
        goes wrong, an earlier file at that path stays whole.

        Args:
            path_or_file: A path, which is used as it is, a smart_open URI or a binary file.

        Raises:
            TypeError: A word is neither a str nor an int.
        """
        write_portable(path_or_file, *_portable.take_apart(self))

    @from_snapshot
    def to_word2vec(self) -> Word2Vec:
        """A copy without senses, as a stock `Word2Vec` that loads without this package."""
        stock = _stock.copy_as_word2vec(self, without=_NOT_IN_GENSIM)
        stock.workers = worker_count(self.workers)  # With -1, gensim trains nothing.
        return stock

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
        the corpus; edited words keep theirs, refitted. Vectors alone lack the output layer that
        senses are trained against, so they are the starting point of a new model with the
        corpus's vocabulary.

        Args:
            source: A `Word2Vec` or `KeyedVectors`, or the path of one, or of a word2vec or
                GloVe file. A file in gensim's format is a pickle, which can run any code.
            sentences: The text to learn senses from, at best the text of the vectors.
            corpus_file: The same, as files.
            **settings: Arguments of the constructor. For a trained `Word2Vec`, only those that
                concern senses and the corpus, and `workers`, `seed` and `callbacks`. A model of
                this class keeps those that are not given, except `e_step` and `num_senses=1`.
        """
        if isinstance(source, str | os.PathLike):
            source = _stock.read_source(source, cls)
        if isinstance(source, KeyedVectors):
            if settings.setdefault("vector_size", size := source.vector_size) != size:
                raise ValueError(f"the vectors have {size} dimensions; leave out vector_size")
            of_call = {name: settings.pop(name) for name in _OF_CALL if name in settings}
            model = cls(**settings)
            model._learn(sentences, corpus_file, start=source, **of_call)
            return model
        if not isinstance(source, Word2Vec):
            raise TypeError(
                f"source must be a Word2Vec, KeyedVectors or a path, not a {type(source).__name__}"
            )

        callbacks = settings.pop("callbacks", ())
        if fixed := sorted(set(settings) - {*_OWN_SETTINGS, "workers", "seed"}):
            raise TypeError(
                f"{', '.join(fixed)} cannot be set for a trained model; to train a new one that "
                "starts from its vectors, pass source.wv"
            )
        # These would stand in the way of learning senses, so they go back to their defaults.
        reset = ["e_step", "num_senses"] if vars(source).get("num_senses") == 1 else ["e_step"]
        source = snapshot(source)
        model = cls._adopt(_stock.copy_as_word2vec(source, without=(*reset, *_OWN_STATE)))
        if isinstance(source, MultiPrototypeWord2Vec):
            editing.pass_on_edits(source, model)
        checked = Settings.of(model, **settings)
        if checked.e_step != "passage":
            raise ValueError("only e_step='passage' leaves the word vectors as they are")
        model.__dict__.update(checked.values())
        model.random = np.random.RandomState(model.seed)
        model._require_vocabulary()
        Network.of(model).check_trainable()
        corpus = corpus_for(model, sentences, corpus_file, passes=1)
        judge_start((passage.tokens for passage in corpus.preview()), model.wv.key_to_index)
        warn_of_unknown_words(model.wv, checked)
        size = Size(None, model.corpus_total_words)
        Training(model, corpus, size, Listeners(callbacks)).run_for_senses()
        return model

    @property
    def _reader(self) -> ContextReader:
        """Made on first use, and again once any part of the model has been replaced."""
        now, reader = snapshot(self), self._cached_reader
        if reader is None or not reader.is_for(now):
            reader = self._cached_reader = ContextReader(now)
        return reader

    def _read(self, uses: Iterable[TokensAt], *, with_vectors: bool) -> SensesInContext:
        return self._reader.read(self._token_lists(uses), with_vectors, worker_count(self.workers))

    def _use(self, tokens: Tokens, position: int | None) -> TokensAt:
        return marked_use(tokens, self.tokenize) if position is None else (tokens, position)

    def _token_lists(self, uses: Iterable[TokensAt]) -> Iterator[tuple[list[Any], int]]:
        given: Any = None
        for use in uses:
            if not isinstance(use, tuple | list) or len(use) != 2:
                raise TypeError(f"a use must be a (tokens, position) pair, not {reprlib.repr(use)}")
            if use[0] is not given or given is None:
                if isinstance(given := use[0], str) and self.tokenizer == "whitespace":
                    raise TypeError(
                        "tokens must be a list, not a string; pass model.tokenize(text)"
                    )
                passage, is_doc = passage_of(given, self._splitter), is_spacy_text(given)
            yield passage.tokens, position_in(passage, given, use[1]) if is_doc else use[1]

    @property
    def _splitter(self) -> Tokenizer:
        return Tokenizer(self.tokenizer, self.tokenizer_revision, self.wv.key_to_index.__contains__)

    def _read_once(self, sentences: Iterable[Tokens]) -> Iterator[list[Any]]:
        self._require_vocabulary()
        return corpus_for(self, sentences, None, passes=1).sentences()

    @classmethod
    def _adopt(cls: type[_Self], other: Any) -> _Self:
        return _stock.take_over(cls(), other)

    @classmethod
    def _from_portable(cls: type[_Self], document: Document, arrays: Arrays) -> _Self:
        if document.get("kind") == "vectors":  # As from a pickle of them, which `load` refuses.
            return cast(_Self, MultiKeyedVectors._from_portable(document, arrays))
        return _portable.build_model(cls, document, arrays)

    def _check_loaded(self) -> None:
        if not isinstance(self.wv, MultiKeyedVectors):
            raise ValueError(f"wv is a {type(self.wv).__name__}")
        upgrade(self)
        size, network = self.wv.vector_size, Network.of(self)
        for name, layer in network.layers.items():
            check_array(name, layer, np.floating, (len(layer), size))
            # Not an error, or a vocabulary that was trimmed by hand could be saved and not loaded.
            if len(layer) != network.predicted_words:
                line = "%s has %i rows for %i words: the vectors can be queried, but not trained"
                logger.warning(line, name, len(layer), len(self.wv))
        check_revision(self.tokenizer_revision)
        Constants.of(self)
        if space := Space.saved_in(self):
            space.check()


def scan_of(
    model: Any, words: Any, sentences: Any, corpus_file: Any = None, encoding: str | None = None
) -> Scan:
    """The uses of `words` in a text, unread, by the model as it is now. All are checked here."""
    if not isinstance(model, MultiPrototypeWord2Vec):
        vectors_of(model)  # It explains any other kind.
        raise TypeError("reading senses in a corpus needs the whole model, not just its wv")
    model._require_vocabulary()
    return Scan(model._reader, words, corpus_for(model, sentences, corpus_file, 1, encoding))
