import os
import signal

import pytest
from planted import planted_corpus

from mpsg_gensim import MultiPrototypeWord2Vec

# A shell starts background jobs with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)
# For the processes that run the tests side by side: idle BLAS threads spin on the others' cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def planted():
    return planted_corpus()


@pytest.fixture(scope="session")
def model(planted):
    """Trained on `planted`, and shared: copy it before changing it."""
    return MultiPrototypeWord2Vec(planted, vector_size=24, sample=0, epochs=5, workers=1)
