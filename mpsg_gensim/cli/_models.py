"""`mpsg info`, `evaluate` and `export`: commands about a model as a whole."""

from pathlib import Path
from typing import Any

import numpy as np

from mpsg_gensim._base.settings import Settings
from mpsg_gensim._io.atomic import atomic_write, named_format
from mpsg_gensim._io.outputs import check_not_text, check_output
from mpsg_gensim._vectors.store import stock_vectors
from mpsg_gensim.cli import _options as options
from mpsg_gensim.cli._console import show, show_json
from mpsg_gensim.cli._files import documents, load, load_as_saved, text_sources
from mpsg_gensim.cli._options import Arguments, UsageError, count, option
from mpsg_gensim.integrations.projector import write_projector
from mpsg_gensim.keyedvectors import vectors_of

_FORMATS = "text", "binary", "gensim", "portable", "projector"
_SETTINGS = [name for name in Settings.names() if name != "null_word"]  # gensim's own affair


@options.on_model(options.VECTORS, options.JSON)
def info(arguments: Arguments) -> None:
    wv = vectors_of(model := load(arguments, arguments.encoding))
    senses, words = np.unique(np.diff(wv.sense_table.offsets).clip(1), return_counts=True)
    facts: dict[str, Any] = {
        "kind": "vectors" if model is wv else "model",
        "words": len(wv),
        "senses": int(senses @ words),
        "words_by_senses": dict(zip(senses.tolist(), words.tolist(), strict=True)),
        "vector_size": wv.vector_size,
    }
    if model is not wv:
        facts |= {
            "corpus_words": model.corpus_total_words,
            "training_seconds": round(model.total_train_time, 1),
            "loss_history": model.loss_history,
            "settings": {name: getattr(model, name) for name in _SETTINGS},
        }
    if arguments.json:
        show_json(facts)
        return
    settings = facts.pop("settings", {})
    facts["words_by_senses"] = [f"{n:,} with {k}" for k, n in facts["words_by_senses"].items()]
    for name, value in (facts | settings).items():
        if value is not None and value != []:
            show(f"{name:<18} {_readable(value)}")


def _readable(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(f"{x:.4g}" if isinstance(x, float) else str(x) for x in value)
    return f"{value:,}" if type(value) is int else str(value)


@options.on_model(
    option("data DATA", "SCWS, WiC, CoarseWSD-20, a labelled table or held-out text", nargs="+"),
    option("--kind KIND", "scws, wic, coarsewsd, labelled or text (default: by the contents)"),
    option("--split SPLIT", "the part of a WiC or CoarseWSD-20 folder to score"),
    option("--train DATA", "training data of the same kind"),
    option("--by-word", "also list each word's scores"),
    count("--seed N", "of the bootstrap", default=0),
    option("--encoding NAME", "of the data", default="utf-8"),
    options.UNICODE_ERRORS,
    options.JSON,
    options.group("reading text", options.TOKENIZER, *options.DOCUMENTS),
)
def evaluate(arguments: Arguments) -> None:
    from mpsg_gensim import evaluation  # It needs an extra.

    choice = {name: getattr(arguments, name) for name in ("kind", "split", "train", "encoding")}

    def read(path: str) -> evaluation.Dataset:
        if not (arguments.text_field or arguments.id_field or arguments.unwrap is not None):
            return evaluation.read_dataset(path, **choice)
        if arguments.kind not in (None, "text") or arguments.split or arguments.train:
            raise UsageError("--text-field, --id-field and --unwrap are for held-out text only")
        return evaluation.Dataset("text", Path(path), documents(text_sources([path]), arguments))

    datasets, model = list(map(read, arguments.data)), load(arguments)
    for dataset in datasets:
        report = evaluation.evaluate(model, dataset, seed=arguments.seed)
        if arguments.json:
            show_json(report.to_dict())
            continue
        show(report)
        if arguments.by_word:
            width = max(map(len, report.by_word), default=0)
            for word, scores in report.by_word.items():
                figures = (f"{name} {round(value, 3):g}" for name, value in scores.items())
                show(f"    {word:<{width}}  {'  '.join(figures)}")


@options.on_model(
    option("-o --output PATH", "where to write", required=True),
    option("-f --format NAME", "default: by the ending .txt, .vec, .bin or .npz", choices=_FORMATS),
    option("--senses", "in word2vec's formats, a row for each sense; priors in PATH.inventory.csv"),
    options.LABELS,
    options.VECTORS,
)
def export(arguments: Arguments) -> None:
    """'text' and 'binary' are word2vec's formats; 'gensim' is a stock Word2Vec without senses;
    'portable' is the model or vectors without pickle; and 'projector' is a folder for TensorBoard.
    """
    path, has_senses = arguments.output, arguments.senses or arguments.labels
    if not (chosen := arguments.format or named_format(path)):
        raise UsageError(f"the name {path} implies no format; add --format {'|'.join(_FORMATS)}")
    if chosen == "gensim" and has_senses:
        raise UsageError(
            "a stock gensim model has no senses; leave out --senses and --labels, or use -f text"
        )
    if chosen == "gensim" and named_format(path) == "portable":
        raise UsageError(f"{path} is named as a portable file, and gensim's format is a pickle")
    if chosen != "projector":
        check_output(path, [arguments.model])
    if chosen in ("gensim", "portable"):
        check_not_text(path)

    wv = vectors_of(model := load_as_saved(arguments, arguments.encoding))
    if chosen == "portable":
        model.save_portable(path)
    elif chosen == "gensim":
        with atomic_write(path) as file:  # gensim's own writing is not all-or-nothing.
            (stock_vectors(wv) if model is wv else model.to_word2vec()).save(file)
    elif chosen == "projector":
        write_projector(wv, path, labels=arguments.labels)
    else:
        is_binary = chosen == "binary"
        wv.save_word2vec_format(path, binary=is_binary, senses=has_senses, labels=arguments.labels)
