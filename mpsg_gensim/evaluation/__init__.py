"""Score a model on SCWS, WiC, CoarseWSD-20, your own labelled uses, or held-out text.

    report = evaluate(model, "scws/ratings.txt")
    print(report)
    report.scores["spearman_context"].value

This needs the `evaluation` extra: run `pip install ".[evaluation]"` in a clone.
"""

try:
    import sklearn  # noqa: F401
except ImportError as error:
    raise ImportError(
        "mpsg_gensim.evaluation needs scikit-learn. "
        'In your clone of mpsg_gensim, run: pip install ".[evaluation]"'
    ) from error

from mpsg_gensim.evaluation._dataset import KINDS, Dataset, read_dataset
from mpsg_gensim.evaluation._report import Report, Score
from mpsg_gensim.evaluation._tasks import evaluate

__all__ = ["KINDS", "Dataset", "Report", "Score", "evaluate", "read_dataset"]
