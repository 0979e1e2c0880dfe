"""What `describe_senses` returns, and how it looks at a prompt and in a notebook."""

from dataclasses import dataclass, field
from html import escape
from typing import Any

from mpsg_gensim._corpus.printable import printable


@dataclass(frozen=True)
class Example:
    """One use of a word in a corpus; `text[start:end]` is the word as it was written."""

    text: str
    start: int
    end: int

    def parts(self) -> tuple[str, str, str]:
        """The text before the word, the word, and the text after it."""
        return self.text[: self.start], self.text[self.start : self.end], self.text[self.end :]

    def __str__(self) -> str:
        return printable("{}[{}]{}".format(*self.parts()))

    def _repr_html_(self) -> str:
        # The classes keep MathJax from reading "$" as the start of a formula.
        template = '<div class="tex2jax_ignore mathjax_ignore">{}<b>{}</b>{}</div>'
        return template.format(*map(escape, self.parts()))


@dataclass(frozen=True)
class SenseDescription:
    """What a person needs to tell which meaning a sense is. Lists are best first.

    Attributes:
        key: The sense key, such as `bank#1`.
        prior: Its share of the word's uses in the training text.
        neighbors: The nearest senses of other words, as `(key, cosine)`. A word with one sense
            goes by its plain spelling.
        count: Its uses in the corpus; None without a corpus.
        context_words: The words around it that best set it apart.
        examples: Its most typical uses.
        label: The sense's label, such as `river`.
    """

    key: str
    prior: float
    neighbors: list[tuple[str, float]]
    count: int | None = None
    context_words: list[str] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    label: str = ""

    def __str__(self) -> str:
        uses = "" if self.count is None else f"  uses {self.count:,}"
        lines = [
            f"{self.key}  prior {self.prior:.2f}{uses}" + (self.label and f"  label {self.label}")
        ]
        if self.neighbors:
            lines.append(f"  neighbors: {_neighbor_list(self)}")
        if self.context_words:
            lines.append(f"  contexts:  {', '.join(self.context_words)}")
        return printable("\n".join([*lines, *(f"  > {example}" for example in self.examples)]))

    def _repr_html_(self) -> str:
        return WordDescription([self])._repr_html_()


def _neighbor_list(sense: SenseDescription) -> str:
    return ", ".join(key for key, _ in sense.neighbors)


def _html_cells(sense: SenseDescription) -> dict[str, str]:
    cells = {
        "sense": escape(sense.key),
        "label": escape(sense.label),
        "prior": f"{sense.prior:.2f}",
        "neighbors": escape(_neighbor_list(sense)),
    }
    if sense.count is not None:
        cells["uses"] = f"{sense.count:,}"
        cells["context words"] = escape(", ".join(sense.context_words))
        cells["examples"] = "".join(example._repr_html_() for example in sense.examples)
    return cells


class WordDescription(list[SenseDescription]):
    """A list of one word's senses that prints as text, and is a table in a notebook."""

    def __str__(self) -> str:
        return "\n".join(map(str, self))

    def _repr_html_(self) -> str:
        def row(tag: str, cells: Any) -> str:
            style = "text-align: left; vertical-align: top"
            return f"""<tr>{"".join(f'<{tag} style="{style}">{c}</{tag}>' for c in cells)}</tr>"""

        senses = list(map(_html_cells, self))
        head = row("th", senses[0] if senses else ())
        body = "".join(row("td", cells.values()) for cells in senses)
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<thead>{head}</thead><tbody>{body}</tbody></table>"
        )


class Descriptions(dict[Any, list[SenseDescription]]):
    """A dict from words to their senses that shows itself in the same ways."""

    def __str__(self) -> str:
        return "\n\n".join(str(WordDescription(senses)) for senses in self.values())

    def _repr_html_(self) -> str:
        return WordDescription(sense for word in self.values() for sense in word)._repr_html_()
