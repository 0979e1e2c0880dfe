"""What the senses mean: which words are ambiguous, how each sense is used, and how often.

ambiguous_words(model, topn=20)
print(describe_senses(model, ["cell"], corpus_file="corpus.txt")["cell"])
sense_shifts(sense_frequencies(model, old_text), sense_frequencies(model, new_text))
"""

from mpsg_gensim.analysis._align import SenseMatch, align_senses
from mpsg_gensim.analysis._ambiguity import ambiguous_words
from mpsg_gensim.analysis._describe import describe_senses
from mpsg_gensim.analysis._descriptions import Example, SenseDescription
from mpsg_gensim.analysis._frequencies import SenseShift, sense_frequencies, sense_shifts

__all__ = [
    "Example",
    "SenseDescription",
    "SenseMatch",
    "SenseShift",
    "align_senses",
    "ambiguous_words",
    "describe_senses",
    "sense_frequencies",
    "sense_shifts",
]
