"""What the senses mean: which words are ambiguous, how each sense is used, and how often.

ambiguous_words(model, topn=20)
print(describe_senses(model, ["cell"], corpus_file="corpus.txt")["cell"])
sense_shifts(sense_frequencies(model, old_text), sense_frequencies(model, new_text))
"""

from ._ambiguity import ambiguous_words
from ._describe import describe_senses
from ._descriptions import Example, SenseDescription
from ._frequencies import SenseShift, sense_frequencies, sense_shifts

__all__ = [
    "Example",
    "SenseDescription",
    "SenseShift",
    "ambiguous_words",
    "describe_senses",
    "sense_frequencies",
    "sense_shifts",
]
