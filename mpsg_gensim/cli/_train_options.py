"""The options of `mpsg train`: ours, and those of word2vec and fastText that they answer to."""

import argparse
import inspect
from os.path import isfile
from typing import Any

from mpsg_gensim._base.settings import PAPER_SETTINGS
from mpsg_gensim._corpus.text import read_lines
from mpsg_gensim.cli import _options as options
from mpsg_gensim.cli._options import Arguments, Option, UsageError, group, option
from mpsg_gensim.model import MultiPrototypeWord2Vec

_PARAMETERS = inspect.signature(MultiPrototypeWord2Vec).parameters
_SWITCH = {"type": int, "choices": (0, 1)}
_VALUES: dict[str, Any] = {"N": {"type": int}, "X": {"type": float}, "0|1": _SWITCH}
# Features that we lack: the value that turns each off, if any, and what it is.
_UNSUPPORTED = {
    "-classes": ("0", "word classes"),
    "-read-vocab": (None, "a vocabulary file"),
    "-minn": ("0", "character n-grams"),
    "-maxn": ("0", "character n-grams"),
    "-wordNgrams": ("1", "word n-grams"),
    "-saveOutput": (None, "a file of output vectors"),
}
# The rest steer only the other tools' logs and bookkeeping, or features that are refused.
_HIDDEN = (*_UNSUPPORTED, "-debug", "-verbose", "-lrUpdateRate", "-bucket")


def _setting(usage: str, help: str) -> Option:
    """An argument of the model's constructor, which has its default; its value tells its type."""
    flag, *_, value = usage.split()
    if (default := _PARAMETERS[flag.removeprefix("--").replace("-", "_")].default) is not None:
        help += f" (default: {int(default) if isinstance(default, bool) else default})"
    return option(usage, help, **_VALUES.get(value, {}))


_VOCABULARY = group(
    "text and vocabulary",
    option(
        "--tokenizer NAME", "prose, cased, whitespace or module:function", type=options.tokenizer
    ),
    _setting("--encoding NAME", "of the corpus"),
    _setting("--min-count -min-count -minCount N", "drop rarer words"),
    _setting("--max-final-vocab N", "keep at most this many words"),
    _setting("--max-vocab-size N", "prune rare words while counting, to save memory"),
    _setting("--sample -sample -t X", "thin out words above this share"),
    _setting("--sorted-vocab 0|1", "put frequent words first"),
    *options.DOCUMENTS,
)
_SENSES = group(
    "senses",
    _setting("--num-senses N", "the most that a word may have"),
    _setting("--granularity X", "from 0, few and coarse, to 1, many and fine"),
    _setting("--e-step NAME", "infer senses from the passage, window or pair"),
    _setting("--prior-rate X", "how far each pair moves the priors, with --e-step pair"),
    _setting(
        "--multi-sense-words TEXT",
        "which words may have several: a number of frequent words, a list such as bank,cell "
        "or bank=2,cell=3, or @FILE with one on each line",
    ),
)
_TRAINING = group(
    "training",
    _setting("--vector-size -size -dim N", "dimensions"),
    _setting("--window -window -ws N", "context words on each side"),
    _setting("--shrink-windows 0|1", "draw each window's size at random"),
    _setting("--epochs -iter -epoch N", "passes over the corpus"),
    _setting("--alpha -alpha -lr X", "the first learning rate"),
    _setting("--min-alpha X", "the last learning rate"),
    _setting("--sg 0|1", "skip-gram, or 0 for CBOW"),
    _setting("--cbow-mean 0|1", "average CBOW's context, or 0 to add it"),
    _setting("--hs -hs 0|1", "hierarchical softmax (on, unless --negative is given)"),
    _setting("--negative -negative -neg N", "noise words for negative sampling"),
    _setting("--ns-exponent X", "shapes the noise distribution"),
    _setting("--workers -threads -thread N", "threads, or -1 for all cores"),
    _setting("--batch-words N", "words in a thread's job"),
    _setting("--seed -seed N", "of the random numbers"),
    _setting("--compute-loss 0|1", "record the loss, as showing progress does"),
    _setting("--comment TEXT", "a note to keep in the model"),
    _setting("--checkpoint DIR", "a folder to save the state in, and to go on from if stopped"),
    _setting("--checkpoint-minutes X", "between saves within an epoch"),
)
_OTHER_TOOLS = group(
    "other flags of word2vec and fastText",
    option("-train CORPUS", "a corpus", action="append", default=[]),
    option("-input CORPUS", "a corpus", action="append", default=[]),
    option("-output FILE", "as -o, with their vectors too", dest="stem"),
    option("-cbow 0|1", "the opposite of --sg", **_SWITCH),
    option("-loss NAME", "ns for negative sampling, or hs as --hs 1", choices=("ns", "hs")),
    option("-binary 0|1", "write text (0) or binary (1) vectors, and FILE.model", **_SWITCH),
    option("-save-vocab FILE", "write each word and its count"),
    *(option(f"{flag} X", argparse.SUPPRESS, dest=flag, nargs="?", const="1") for flag in _HIDDEN),
)
GROUPS = _VOCABULARY, _SENSES, _TRAINING, _OTHER_TOOLS


def corpus_and_settings(arguments: Arguments) -> tuple[list[str], dict[str, Any]]:
    """The corpora, named in either way, and the constructor's arguments that were asked for."""
    given, flagged = vars(arguments), [*arguments.train, *arguments.input]
    if not (names := [*arguments.corpus, *flagged]):
        raise UsageError("name a corpus, as in 'mpsg train corpus.txt -o my.model'")
    for flag, (off, feature) in _UNSUPPORTED.items():
        # With -maxn 0, fastText has no use for -minn.
        if given[flag] not in (None, off) and not (flag == "-minn" and given["-maxn"]):
            raise UsageError(f"{flag} asks for {feature}, which mpsg does not have; leave it out")
    if arguments.checkpoint is None and arguments.checkpoint_minutes is not None:
        raise UsageError("--checkpoint-minutes needs a folder; add --checkpoint DIR")
    settings = {name: given[name] for name in _PARAMETERS if given.get(name) is not None}

    def imply(name: str, value: int, flag: str) -> None:
        if settings.setdefault(name, value) != value:
            raise UsageError(f"{flag} contradicts {name}={settings[name]}; leave one out")

    if arguments.cbow is not None:
        imply("sg", 1 - arguments.cbow, f"-cbow {arguments.cbow}")
    # The word before the flags, as in "fasttext skipgram -input ...".
    if arguments.corpus[:1] in (["skipgram"], ["cbow"]) and flagged and not isfile(names[0]):
        mode = names.pop(0)
        imply("sg", int(mode == "skipgram"), mode)
    if arguments.loss:
        imply("hs", int(arguments.loss == "hs"), f"-loss {arguments.loss}")
    if arguments.loss == "hs":
        settings["negative"] = 0  # As in fastText, where -neg then has no effect.
    if arguments.multi_sense_words is not None:
        settings["multi_sense_words"] = _multi_sense_words(arguments.multi_sense_words)
    if arguments.paper:
        replaced = ("hs", "negative") if {"hs", "negative"} & set(settings) else ()
        settings = {key: x for key, x in PAPER_SETTINGS.items() if key not in replaced} | settings
    return names, settings


def _multi_sense_words(text: str) -> int | list[str] | dict[str, int]:
    if text.isdecimal():
        return int(text)
    items = (line for _, line in read_lines(text[1:])) if text.startswith("@") else text.split(",")
    words = [word for item in items if (word := item.strip())]
    pairs = (word.rpartition("=") for word in words)
    counts = {word: int(number) for word, _, number in pairs if word and number.isdecimal()}
    if counts and len(counts) < len(set(words)):
        raise UsageError("--multi-sense-words needs one number for each word, or for none")
    return counts or words
