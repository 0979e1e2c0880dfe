"""`mpsg concordance`, `entry`, `trend`, `compare` and `explore`: reports on a text."""

import os
from importlib import import_module

from mpsg_gensim import analysis
from mpsg_gensim._io.atomic import atomic_write, format_ending
from mpsg_gensim._results.results import is_page
from mpsg_gensim.analysis._concordance import ORDERS
from mpsg_gensim.analysis._groups import STEPS, group_name
from mpsg_gensim.analysis._lines import lined_up
from mpsg_gensim.cli import _options as options
from mpsg_gensim.cli._console import delivered, note, show, shows_progress
from mpsg_gensim.cli._files import check_format, model_and_text, reading, spelt
from mpsg_gensim.cli._options import Arguments, UsageError, count, option
from mpsg_gensim.explore import write_explorer

_PAGES, _PICTURES = (".html", ".htm"), (".pdf", ".svg", ".png")
_CORPUS = options.corpus("to search", required=True)
_TABLE_OR_PAGE = options.output("a .csv, .tsv, .jsonl or .html file")
_SIDES = {
    "first": "the files and folders of the first collection, or - for standard input",
    "second": "those of the second",
    "corpus": "in their place, the files and folders that --by divides",
}


@options.on_text(
    option("words WORD", "a word, a sense such as bank#river, or 'a phrase'", nargs="+"),
    _CORPUS,
    option("--sort ORDER", "%(choices)s (default: the order of the text)", choices=ORDERS),
    option("--like SENTENCE", "put first the uses that are likest to the [word] in this"),
    count("--sample N", "so many lines: the likest, or else at random"),
    _TABLE_OR_PAGE,
    options.JSON,
)
def concordance(arguments: Arguments) -> None:
    check_format(arguments, *_PAGES)
    choice = {"sort": arguments.sort, "like": arguments.like, "sample": arguments.sample}
    with model_and_text(arguments, streams=True) as (model, text):
        lines = analysis.concordance(model, arguments.words, text, **choice)
        if not delivered(lines, arguments):
            for row in lined_up(lines):
                show(row)


@options.on_text(
    option("words WORD", "the words to write entries for", nargs="+"),
    _CORPUS,
    _TABLE_OR_PAGE,
    count("-n --topn N", "collocations", default=8),
    count("--examples N", "for each sense", default=3),
)
def entry(arguments: Arguments) -> None:
    """A sense gets its count, collocations and examples. 'mpsg edit' teaches what a page sorts."""
    check_format(arguments, *_PAGES)
    sizes = {"topn": arguments.topn, "examples": arguments.examples}
    with model_and_text(arguments) as (model, text):
        entries = analysis.entry(model, spelt(model, arguments.words), text, **sizes)
    if arguments.output:
        entries.save(arguments.output, os.path.basename(arguments.model))
    else:
        show(entries)


@options.on_text(
    option("words WORD", "a word, or a sense such as bank#river", nargs="+"),
    _CORPUS,
    option("--by FIELD", "the field with the year, date or category", required=True),
    option("--step STEP", f"a number of years, or {', '.join(STEPS)} (default: dates go by year)"),
    options.output("a .csv, .tsv, .jsonl, .html, .pdf, .svg or .png"),
    option("--rates", "draw uses per million tokens, not shares"),
    count("--examples N", "per group and sense (default: 2; on the screen, a sense's earliest)"),
    options.JSON,
)
def trend(arguments: Arguments) -> None:
    check_format(arguments, ", ".join([".html", *_PICTURES]), *_PAGES, *_PICTURES)
    step = int(arguments.step) if str(arguments.step).isdecimal() else arguments.step
    examples = 2 if arguments.examples is None else arguments.examples
    if is_picture := arguments.output and format_ending(arguments.output) in _PICTURES:
        import_module("mpsg_gensim.plot")  # A missing extra shows before the text is read.
        examples = 0
    with model_and_text(arguments) as (model, text):
        words = spelt(model, arguments.words)
        rows = analysis.trend(model, words, text, by=arguments.by, step=step, examples=examples)
    if is_picture:
        _save_picture(rows, arguments.output, arguments.rates or None)
    elif not delivered(rows, arguments):
        show(rows)
        for row in (row for row in rows if arguments.examples and row.examples):
            show(f"\n{row.name}, {group_name(row.group)}:")
            show("\n".join(f"  {use} ({use.place})" for use in row.examples))


def _save_picture(rows: analysis.Trend, path: str, rates: bool | None) -> None:
    from matplotlib import pyplot

    from mpsg_gensim.plot import plot_trend

    pyplot.switch_backend("agg")  # It needs no display.
    plot_trend(rows, rates=rates)
    # Journals refuse matplotlib's usual fonts, of type 3.
    with pyplot.rc_context({"pdf.fonttype": 42}), atomic_write(path) as file:
        pyplot.savefig(file, format=format_ending(path)[1:], dpi=300)
    pyplot.close()


@options.on_text(
    option("words WORD", "the words or senses to compare; they go before the options", nargs="*"),
    *(option(f"--{side} TEXT", help, nargs="+", action="extend") for side, help in _SIDES.items()),
    option("--by FIELD", "the field whose values are the two sides"),
    option("--values VALUE", "which two, if it has more; or ranges such as ..1900 1901..", nargs=2),
    option("--names NAME", "what to call the two sides", nargs=2),
    _TABLE_OR_PAGE,
    count("-n --topn N", "words (default: 20 on the screen, 200 on a page, all in a table)"),
    count("--examples N", "from each side", default=2),
    options.JSON,
)
def compare(arguments: Arguments) -> None:
    given = {name for name in (*_SIDES, "by", "values") if getattr(arguments, name)}
    if given not in ({"first", "second"}, {"corpus", "by"}, {"corpus", "by", "values"}):
        raise UsageError(
            "give --first and --second; or else --corpus and --by, with --values if that field "
            "has more than two"
        )
    if arguments.first and "-" in arguments.first and "-" in arguments.second:
        raise UsageError("standard input can be read only once; name a file for one side")
    check_format(arguments, *_PAGES)
    if (topn := arguments.topn) is None and not arguments.words:
        topn = 20 if not arguments.output else 200 if is_page(arguments.output) else None
    arguments.corpus = arguments.corpus or arguments.first
    choice = {name: getattr(arguments, name) for name in ("by", "values", "names", "examples")}
    with model_and_text(arguments) as (model, one), reading(arguments.second, arguments) as other:
        words = spelt(model, arguments.words)
        changes = analysis.compare(model, one, other, words or None, topn=topn, **choice)
    if arguments.by and not arguments.values:
        note("The first side is {}, and the second {}.".format(*changes.names))
    if not delivered(changes, arguments) and changes:
        show(changes)
    if changes and not changes[0].distance:
        note("No word differs by more than chance.")
    elif not (changes or words or topn == 0):
        note("No word is frequent enough on both sides; compare larger texts, or name some words.")


@options.on_text(
    options.output("the HTML page", required=True),
    options.corpus("to take examples from"),
    count("-n --topn N", "frequent words to describe, beside all with senses", default=2000),
    options.UNICODE_ERRORS,
)
def explore(arguments: Arguments) -> None:
    with model_and_text(arguments) as (model, text):
        write_explorer(model, arguments.output, corpus_file=text, topn=arguments.topn)
    if shows_progress(arguments):
        note(f"Wrote {arguments.output}; open it in a browser.")
