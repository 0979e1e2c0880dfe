"""Score a model on SCWS, WiC, CoarseWSD-20, your own labelled uses, or held-out text.

    report = evaluate(model, "scws/ratings.txt")
    print(report)
    report.scores["spearman_context"].value

This needs the `evaluation` extra: `pip install "mpsg_gensim[evaluation]"`.
"""

try:
    import sklearn  # noqa: F401
except ImportError as error:
    raise ImportError(
        "mpsg_gensim.evaluation needs scikit-learn. "
        'Install it with: pip install "mpsg_gensim[evaluation]"'
    ) from error

from ._dataset import KINDS, Dataset, read_dataset
from ._report import Report, Score
from ._tasks import evaluate

__all__ = ["KINDS", "Dataset", "Report", "Score", "evaluate", "read_dataset"]
