"""`mpsg train` and `demo`: learning a model."""

import os
import re
import sys
import tempfile
from contextlib import ExitStack, redirect_stdout
from time import perf_counter
from typing import Any

import numpy as np
from gensim import downloader
from gensim.corpora import WikiCorpus
from gensim.models import KeyedVectors
from gensim.test.utils import datapath

from mpsg_gensim import distributed
from mpsg_gensim._io.outputs import check_not_text, check_output
from mpsg_gensim.analysis import describe_senses
from mpsg_gensim.cli import _files, _train_options
from mpsg_gensim.cli import _options as options
from mpsg_gensim.cli._console import note, show, show_json, shows_progress
from mpsg_gensim.cli._options import Arguments, UsageError, count, option
from mpsg_gensim.cli._progress import training_bars
from mpsg_gensim.cli._train_outputs import Outputs
from mpsg_gensim.distributed._ranks import Ranks, world
from mpsg_gensim.model import MultiPrototypeWord2Vec

_DATASET_NAME = re.compile(r"[a-z0-9][a-z0-9_-]*")
_SAMPLE = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
# A small corpus needs more passes than a large one. One worker makes a seed repeatable.
_DEMO_SETTINGS: dict[str, Any] = {"vector_size": 50, "epochs": 10, "workers": 1}


@options.command(
    option("corpus CORPUS", "files, folders, or a gensim.downloader name such as text8", nargs="*"),
    option("-o --output MODEL", "where to save the model"),
    option(
        "--from -pretrainedVectors FILE",
        "add senses to a trained gensim model, or start from word2vec or GloVe vectors",
        dest="model",
    ),
    options.UNICODE_ERRORS,
    option("--paper", "use the algorithm and settings of Tian et al. (2014)"),
    option("--mpi", "train on all ranks of an MPI job"),
    options.JSON,
    *_train_options.GROUPS,
    usage="%(prog)s CORPUS... -o MODEL [options]",
)
def train(arguments: Arguments) -> None:
    """A file, compressed or not, has a passage on each line or in each row of a table."""
    names, settings = _train_options.corpus_and_settings(arguments)
    outputs = Outputs(arguments)
    if not arguments.mpi:
        return _run(arguments, names, settings, outputs, None)
    if arguments.model:
        raise UsageError("--mpi trains a new model; leave out --from, or --mpi")
    ranks = Ranks(world())
    try:
        with ranks:  # The others wait here for the save: the launcher ends a job when one exits.
            return _run(arguments, names, settings, outputs, ranks)
    except (Exception, KeyboardInterrupt) as error:
        if ranks.rank == 0:
            raise
        raise SystemExit(130 if isinstance(error, KeyboardInterrupt) else 1) from None


def _run(
    arguments: Arguments, names: list[str], settings: Any, outputs: Outputs, ranks: Ranks | None
) -> None:
    """Of several ranks, only the first writes and reports."""
    started, writes = perf_counter(), not (ranks and ranks.rank)
    with outputs.saving_if_stopped(), ExitStack() as stack:
        if not ranks:
            outputs.check(names)  # Before any download.
            names = [_local_corpus(name, stack) for name in names]
        source = _files.load(arguments) if arguments.model else None
        trains_words = source is None or isinstance(source, KeyedVectors)
        if trains_words and "-" in names:
            raise ValueError(
                "training reads the corpus several times, so it cannot come from standard input; "
                "save it to a file"
            )
        files = _files.text_sources(names, passes=2 if trains_words else 1)
        if writes:
            words = arguments.multi_sense_words or ""
            word_list = words[1:] if words.startswith("@") else None
            outputs.check([*files, arguments.model, arguments.metadata, word_list])
            bars = stack.enter_context(training_bars(shows_progress(arguments)))
            settings["callbacks"] = [outputs, *bars]
            if bars and trains_words and not ranks:
                settings.setdefault("compute_loss", True)
        documents = _files.documents(files, arguments)
        if ranks:
            ranks.gather(None)  # So that a mistake above ends the job before it begins.
            model = distributed.train(documents, **settings)
        elif source is None:
            model = MultiPrototypeWord2Vec(documents, **settings)
        else:
            model = MultiPrototypeWord2Vec.from_word2vec(source, documents, **settings)
    if writes:
        outputs.write(model)
        _summarize(model, outputs.model, perf_counter() - started, arguments)


def _local_corpus(name: str, stack: ExitStack) -> str:
    """`name` itself, or a file with the text of the `gensim.downloader` corpus of that name."""
    if os.path.exists(name) or not _DATASET_NAME.fullmatch(name):
        return name
    try:
        corpora = downloader.info()["corpora"]
    except (OSError, ValueError) as error:
        raise FileNotFoundError(
            f"there is no file or folder {name}, and gensim's list of corpora is out of reach"
        ) from error
    if name not in corpora:
        raise FileNotFoundError(f"there is no file, folder or gensim.downloader corpus {name}")
    with redirect_stdout(sys.stderr):  # Its progress bar.
        records = downloader.load(name)
    path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), name)
    with open(path, "w", encoding="utf-8", errors="replace") as file:
        file.writelines(f"{text}\n" for record in records for text in _texts(record, name))
    return path


def _texts(record: Any, corpus: str) -> list[str]:
    """The text in one record: text8 has tokens, and the others have documents with fields."""
    if isinstance(record, list):
        return [" ".join(record)]
    for field in ("section_texts", "data", "text"):
        if isinstance(record, dict) and isinstance(text := record.get(field), str | list):
            return [text] if isinstance(text, str) else text
    raise ValueError(f"{corpus} is not running text; write the part that you want to a file")


def _summarize(
    model: MultiPrototypeWord2Vec, path: str, seconds: float, arguments: Arguments
) -> None:
    words, ambiguous = len(model.wv), np.count_nonzero(np.diff(model.wv.sense_table.offsets))
    if arguments.json:
        show_json({"model": path, "words": words, "ambiguous_words": ambiguous, "seconds": seconds})
    elif shows_progress(arguments):
        note(
            f"Saved {path} after {seconds:.0f} s: {words:,} words, {ambiguous:,} with several "
            f"senses. Next: mpsg senses {path}"
        )


@options.command(
    option("-o --output MODEL", "also save the model"),
    count("--seed N", "of the random numbers", default=1),
)
def demo(arguments: Arguments) -> None:
    """The sample comes with gensim, so nothing is downloaded."""
    if arguments.output:
        check_output(arguments.output)
        check_not_text(arguments.output)
    if watched := shows_progress(arguments):
        note("Reading gensim's sample of English Wikipedia (CC BY-SA)")
    # Given a dictionary, it does not read the file an extra time to build one.
    articles = list(WikiCorpus(datapath(_SAMPLE), processes=1, dictionary={}).get_texts())
    with training_bars(watched) as bars:
        model = MultiPrototypeWord2Vec(
            articles, seed=arguments.seed, compute_loss=watched, callbacks=bars, **_DEMO_SETTINGS
        )
    if arguments.output:
        model.save(arguments.output)
    show(describe_senses(model, "apollo", articles, examples=2))
    if watched:
        note("\nNow try your own text: mpsg train FOLDER -o my.model")
