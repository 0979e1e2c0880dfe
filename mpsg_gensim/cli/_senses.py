"""`mpsg senses`, `neighbors` and `edit`: the senses of single words, to see and to correct."""

from dataclasses import asdict

from mpsg_gensim._io.outputs import check_not_text, check_output
from mpsg_gensim._sense import split_sense_key
from mpsg_gensim.analysis import SenseDescription, ambiguous_words, describe_senses
from mpsg_gensim.analysis._describe import readable_key
from mpsg_gensim.cli import _files
from mpsg_gensim.cli import _options as options
from mpsg_gensim.cli._console import note, show, show_json
from mpsg_gensim.cli._options import Arguments, UsageError, count, option
from mpsg_gensim.keyedvectors import MultiKeyedVectors, vectors_of

_NEIGHBORS_IN_A_LIST = 3
_OPERANDS = {
    "rename": "SENSE LABEL",
    "merge": "SENSE SENSE...",
    "relearn": "WORD TEXT...",
    "teach": "WORD TABLE",
}


@options.on_text(
    option("words WORD", "words, or senses such as bank#1", nargs="*"),
    options.corpus("to take counts, context words and examples from"),
    count("-n --topn N", "neighbors of a sense (default: 8); without WORD, words (default: 20)"),
    count("--examples N", "for each sense", default=3),
    options.UNICODE_ERRORS,
    options.JSON,
)
def senses(arguments: Arguments) -> None:
    sizes = {"examples": arguments.examples}
    if arguments.topn is not None:
        sizes["topn"] = arguments.topn
    with _files.model_and_text(arguments) as (model, text):
        words = _files.spelt(model, arguments.words)
        scores = {} if words else dict(ambiguous_words(model, sizes.pop("topn", 20)))
        described = describe_senses(model, words or scores, text, **sizes)
    if arguments.json:
        records = (
            {"word": word, "senses": list(map(asdict, some))}
            | ({"ambiguity": scores[word]} if scores else {})
            for word, some in described.items()
        )
        show_json(list(records))
    elif not described:
        note("No word has several senses. More text, or a higher --granularity, finds more.")
    elif words or arguments.corpus:
        show(described)
    else:
        width = max(len(str(word)) for word in described)
        for word, some in described.items():
            glosses = (f"{sense.prior:.0%} {gloss(sense)}" for sense in some)
            show(f"{word!s:<{width}}  {' | '.join(glosses)}")


def gloss(sense: SenseDescription) -> str:
    """A few neighbours, as a name for a sense."""
    words = ((split_sense_key(key) or [key])[0] for key, _ in sense.neighbors)
    return ", ".join(list(dict.fromkeys(words))[:_NEIGHBORS_IN_A_LIST])


def is_ambiguous(wv: MultiKeyedVectors, token: str) -> bool:
    return token in wv.key_to_index and len(wv.senses(token)) > 1


@options.on_model(
    option("keys KEY", "a word, or a sense such as bank#1 or bank#river", nargs="+"),
    count("-n --topn N", "how many", default=10),
    option("--words", "compare with word vectors, not with senses"),
    count("--restrict-vocab N", "search only the N most frequent words"),
    options.LABELS,
    options.VECTORS,
    options.JSON,
)
def neighbors(arguments: Arguments) -> None:
    """A word stands for each of its senses in turn. The columns are query, neighbor and cosine."""
    wv, labels = vectors_of(model := _files.load(arguments, arguments.encoding)), arguments.labels
    limits = {"topn": arguments.topn, "restrict_vocab": arguments.restrict_vocab}
    found = {}
    for key in _files.spelt(model, arguments.keys):
        if arguments.words:
            found[key] = wv.most_similar(key, **limits)
            continue
        own = {sense.labelled_key if labels else sense.key: sense for sense in wv.senses(key)}
        for name, query in own.items() if is_ambiguous(wv, key) else [(key, key)]:
            nearest = wv.most_similar_senses(query, **limits)
            found[name] = [(readable_key(wv, other, labels), cosine) for other, cosine in nearest]
    if arguments.json:
        show_json(found)
        return
    for name, nearest in found.items():
        for other, cosine in nearest:
            show(f"{name}\t{other}\t{cosine:.3f}")


@options.on_text(
    option("action ACTION", "; ".join(map(" ".join, _OPERANDS.items())), choices=_OPERANDS),
    option("operands ARGUMENT", "those of the action", nargs="+"),
    options.output("the edited model; .npz is portable", required=True),
    options.corpus("to relearn from, or to refine teaching with"),
    count("--num-senses N", "to relearn (default: as many as are distinct)"),
    option("--keep", "teach by adding or correcting senses; the others stay"),
)
def edit(arguments: Arguments) -> None:
    """A TABLE has a label and a sentence in each row. [Brackets] may mark the word. A corrected
    concordance will do too, and so will the table that the page of 'mpsg entry' downloads.
    """
    action, (first, *rest), texts = arguments.action, arguments.operands, arguments.corpus
    if action == "relearn":
        rest = texts = rest + texts
    if not rest or (len(rest) > 1 and not _OPERANDS[action].endswith("...")):
        raise UsageError(f"{action} takes {_OPERANDS[action]}; see 'mpsg edit --help'")
    if texts and action in ("rename", "merge"):
        raise UsageError(f"{action} reads no text; leave out --corpus")
    if arguments.num_senses is not None and action != "relearn":
        raise UsageError(f"{action} has no use for --num-senses; only relearn has")
    if arguments.keep and action != "teach":
        raise UsageError(f"{action} has no use for --keep; only teach has")

    check_output(arguments.output, rest)
    with _files.reading(texts, arguments) as text:
        check_not_text(arguments.output)
        model = _files.load_as_saved(arguments, arguments.encoding, whole=True)
        own = model.encoding, model.tokenizer
        model.encoding = arguments.encoding or model.encoding
        _files.use_tokenizer(model, arguments.tokenizer)
        [key] = _files.spelt(model, [first])
        if action == "rename":
            edited = model.rename_sense(key, *rest)
        elif action == "merge":
            edited = model.merge_senses(key, *_files.spelt(model, rest))
        elif action == "relearn":
            edited = model.relearn_senses(key, text, num_senses=arguments.num_senses)
        else:
            edited = model.teach_senses(key, rest[0], text, keep=arguments.keep)
    model.encoding, model.tokenizer = own
    model.save(arguments.output)
    show(describe_senses(model, edited[0].word))
