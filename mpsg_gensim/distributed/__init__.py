"""Training on several processes or machines, over MPI."""

import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

from mpsg_gensim._base.checks import whole_number
from mpsg_gensim._base.settings import Settings, worker_count
from mpsg_gensim._corpus.base import Counts
from mpsg_gensim._corpus.token_checks import warn_unless_words
from mpsg_gensim._io.atomic import StrPath
from mpsg_gensim._model.vocabulary import choose_tokenizer, training_corpus
from mpsg_gensim._senses.budget import warn_of_unknown_words
from mpsg_gensim._training.checkpoint import DEFAULT_MINUTES, Checkpoints
from mpsg_gensim._training.fingerprint import changed_settings, decisive_settings
from mpsg_gensim._training.progress import Listeners, Size
from mpsg_gensim._training.run import Training
from mpsg_gensim.distributed._cluster import Cluster
from mpsg_gensim.distributed._ranks import Ranks, world
from mpsg_gensim.distributed._shares import Share
from mpsg_gensim.model import MultiPrototypeWord2Vec

__all__ = ["train"]

logger = logging.getLogger(__name__)


def train(
    sentences: Iterable[Any] | None = None,
    corpus_file: Any = None,
    *,
    comm: Any = None,
    checkpoint: StrPath | None = None,
    checkpoint_minutes: float = DEFAULT_MINUTES,
    **settings: Any,
) -> MultiPrototypeWord2Vec:
    """Train one model on all ranks of a communicator. Each must call this, with the same corpus.

    An error on any rank is raised on all of them.

    Args:
        sentences: The whole corpus. Every rank goes through it, and trains on its share.
        corpus_file: The whole corpus, as files that every rank can open. Each reads its share.
        comm: An mpi4py communicator; by default `COMM_WORLD`.
        checkpoint: A folder, as for the model's `train`, which only rank 0 needs to reach. The job
            that goes on from there may have another number of ranks.
        **settings: Arguments of `MultiPrototypeWord2Vec`. `workers` is for each rank, and so are
            `callbacks`, which must leave the weights alone.

    Returns:
        The same model on every rank.
    """
    with Ranks(world() if comm is None else comm) as ranks, ExitStack() as held:
        listeners = Listeners(settings.pop("callbacks", None))
        trim_rule = settings.pop("trim_rule", None)
        model = MultiPrototypeWord2Vec(**settings)
        checkpoints = None if checkpoint is None else Checkpoints(checkpoint, checkpoint_minutes)
        if checkpoints and ranks.rank == 0:
            held.enter_context(checkpoints.claimed())
            model.tokenizer_revision = checkpoints.tokenizer_revision()
        model.tokenizer_revision = ranks.broadcast(model.tokenizer_revision)
        choose_tokenizer(model, sentences, corpus_file)
        checked = Settings.of(model, epochs=whole_number("epochs", model.epochs, 1))
        corpus = training_corpus(model, sentences, corpus_file, model.epochs + 1)
        share = Share(corpus, ranks.rank, ranks.size)
        _check_settings(ranks, checked, checkpoints)
        _of_same_corpus(ranks, [piece.size for piece in share.pieces])
        _warn_of_too_few_cores(ranks, checked.workers)

        if not corpus.is_divisible or model.max_vocab_size:
            # Sentences cannot be cut, and pruning depends on all text before: each counts it all.
            counts = _of_same_corpus(ranks, corpus.count(model.max_vocab_size, trim_rule))
            if ranks.rank == 0:
                warn_unless_words(counts.vocab)
        else:
            counts = _count_together(ranks, share, 0 if trim_rule else model.min_count)
        model.build_vocab_from_freq(counts.vocab, False, counts.sentences, trim_rule)
        model.corpus_total_words = counts.words
        del counts
        warn_of_unknown_words(model.wv, checked)

        model.add_lifecycle_event("train", msg=f"training {model} on {ranks.size} ranks")
        size = Size(model.corpus_count, model.corpus_total_words, is_counted=True)
        team = Cluster(ranks, model.corpus_total_words) if ranks.size > 1 else ranks
        Training(model, share, size, listeners, checkpoints=checkpoints, team=team).run()
    return model


def _check_settings(ranks: Ranks, own: Settings, checkpoints: Checkpoints | None) -> None:
    settings = decisive_settings(own) | {
        "multi_sense_words": _unordered(own.multi_sense_words),
        "checkpoint": "a folder" if checkpoints else "None",
    }
    if changes := changed_settings(settings, ranks.broadcast(settings)):
        raise ValueError(f"rank {ranks.rank} has {changes}; give every rank the same settings")


def _of_same_corpus(ranks: Ranks, own: Any) -> Any:
    """Rank 0's account of the corpus, which must equal this rank's."""
    if own != (leaders := ranks.broadcast(own)):
        raise ValueError(
            f"rank {ranks.rank} has another corpus than rank 0; give every rank the whole corpus, "
            "from which it takes its own share"
        )
    return leaders


def _warn_of_too_few_cores(ranks: Ranks, own_workers: int) -> None:
    for rank, (workers, cores) in enumerate(ranks.gather((own_workers, worker_count(-1)))):
        if workers > cores and ranks.rank == 0:
            logger.warning(
                "rank %i has %i workers, but may use only %i of its machine's cores; lower "
                "workers, or allow more: mpiexec --bind-to none, or srun --cpus-per-task",
                *(rank, workers, cores),
            )
            return


def _unordered(words: Any) -> str:
    """A set of words comes in another order in each process."""
    if isinstance(words, dict | list):
        return str(sorted(map(repr, words.items() if isinstance(words, dict) else words)))
    return str(words)


def _count_together(ranks: Ranks, share: Share, min_count: int) -> Counts:
    """The words that may be kept, in an order that does not depend on the number of ranks."""
    messages: list[Any] = [share.count()] + [None] * (ranks.size - 1)
    parts = ranks.swap(messages)
    whole: Any = None
    if ranks.rank == 0:
        warn_unless_words(parts[0].vocab)  # One rank's pieces are a fair sample.
        vocab: Counter[str] = Counter()
        for part in parts:
            vocab.update(part.vocab)
        # If no word is left, the model's own error says how near the best one came.
        kept = [item for item in vocab.items() if item[1] >= min_count] or vocab.most_common(1)
        words, sentences = sum(part.words for part in parts), sum(part.sentences for part in parts)
        whole = Counts(dict(sorted(kept)), words, sentences)
    return ranks.broadcast(whole)
