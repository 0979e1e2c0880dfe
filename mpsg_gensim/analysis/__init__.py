"""What the senses mean: which words are ambiguous, how each sense is used, and how often.

The functions share these arguments. `model` is a `MultiPrototypeWord2Vec`. Text is `sentences`
(`Documents`, strings for the model's tokenizer, or token lists, which count as joined by spaces) or
`corpus_file` (files, folders or binary streams), whose `encoding` is by default the training
corpus's. It is read once, for all words. An unknown word or sense raises `KeyError` before that.
"""

from mpsg_gensim._results.results import Results
from mpsg_gensim._uses.use import Use
from mpsg_gensim.analysis._align import SenseMatch, align_senses
from mpsg_gensim.analysis._ambiguity import ambiguous_words
from mpsg_gensim.analysis._changes import Change, Comparison
from mpsg_gensim.analysis._collocations import Collocation, collocations
from mpsg_gensim.analysis._compare import compare
from mpsg_gensim.analysis._concordance import concordance
from mpsg_gensim.analysis._describe import SenseDescription, describe_senses, sense_frequencies
from mpsg_gensim.analysis._entry import Entries, EntrySense, entry
from mpsg_gensim.analysis._lines import Concordance, Line
from mpsg_gensim.analysis._trend import trend
from mpsg_gensim.analysis._trend_report import Trend, TrendRow
from mpsg_gensim.analysis._usages import Usage, usages

Example = Quote = Use

__all__ = [
    "Change",
    "Collocation",
    "Comparison",
    "Concordance",
    "Entries",
    "EntrySense",
    "Line",
    "Results",
    "SenseDescription",
    "SenseMatch",
    "Trend",
    "TrendRow",
    "Usage",
    "Use",
    "align_senses",
    "ambiguous_words",
    "collocations",
    "compare",
    "concordance",
    "describe_senses",
    "entry",
    "sense_frequencies",
    "trend",
    "usages",
]
