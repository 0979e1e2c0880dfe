"""What the ranks of test_distributed.py run: `rank_programs.py PROGRAM`, in a folder with c.txt."""

import os
import pickle
import signal
import sys
from pathlib import Path

from gensim.models.callbacks import CallbackAny2Vec
from mpi4py import MPI

from mpsg_gensim import ProgressCallback, distributed
from mpsg_gensim._training import epoch
from mpsg_gensim.distributed import _ranks

RANK = MPI.COMM_WORLD.rank
SETTINGS = {"vector_size": 24, "sample": 0, "epochs": 5, "workers": 1, "batch_words": 500}
JOINT = {"e_step": "window", "multi_sense_words": {"bank": 2, "crane": 2}}


def train(sentences=None, **settings):
    files = {} if sentences else {"corpus_file": "c.txt"}
    return distributed.train(sentences, **files | SETTINGS | settings)


class After(ProgressCallback):
    """Acts on rank 1, at its nth report from a stage."""

    def __init__(self, reports, action, stage="words"):
        self.left, self.action, self.stage = reports, action, stage

    def on_progress(self, progress):
        self.left -= progress.stage == self.stage
        if RANK == 1 and not self.left:
            self.action()


class Watcher(CallbackAny2Vec):
    def on_epoch_end(self, model):
        assert len(model.wv.sense_priors)


def variants():
    sentences = [line.split() for line in Path("c.txt").read_text().splitlines()]
    return {
        "default": train(compute_loss=True),
        "negative": train(negative=5, workers=2),
        "sentences": train(sentences),
        "compressed": train(corpus_file="c.txt.gz"),
        "watched by one": train(epochs=3, callbacks=[Watcher()] * (RANK == 1)),
        "window": train(**JOINT),
        "pair": train(**JOINT | {"e_step": "pair"}),
        "idle ranks": train([["a", "b"]], min_count=1),
        "own communicator": train(comm=MPI.COMM_WORLD.Split(RANK % 2), seed=RANK % 2, epochs=1),
    }


def failures():
    class UnpicklableError(Exception):
        pass

    def fail(error):
        raise error

    def press_ctrl_c_in_the_next_exchange():
        def press(request, finish=_ranks._finish):
            _ranks._finish = finish
            signal.raise_signal(signal.SIGINT)
            return finish(request)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        _ranks._finish = press

    class FailsLast(CallbackAny2Vec):
        def on_train_end(self, model):
            if RANK == 1:
                raise KeyError("at the end")

    cases = {
        "words": {"callbacks": [After(30, lambda: fail(OSError("disk on fire")))]},
        "senses": {"callbacks": [After(1, lambda: fail(UnpicklableError("odd")), "senses")]},
        "end": {"callbacks": [FailsLast()], "epochs": 1},
        "ctrl-c": {"callbacks": [After(30, press_ctrl_c_in_the_next_exchange)]},
        "missing file": {"corpus_file": "nowhere.txt" if RANK == 1 else "c.txt"},
        "bad byte": {"corpus_file": "bad.txt"},
        "other file": {"corpus_file": "bad.txt" if RANK == 1 else "c.txt"},
        "other sentences": {"sentences": [["a", "b"]] * (5 + RANK)},
        "other settings": {"window": 2 + (RANK == 1)},
        "min_count": {"min_count": 10**6},
        "divergence": {"alpha": 1e30},
    }
    errors = {}
    for name, settings in cases.items():
        try:
            train(**settings)
        except (Exception, KeyboardInterrupt) as error:
            errors[name] = f"{type(error).__name__}: {error}"
    return errors


def resumable(dies=False):
    """Also returns the learning rate and size of each batch that this rank trained."""
    batches, train_batch = [], epoch._train_batch

    def record(trainer, job):
        batches.append((job.alpha, job.batch.words))
        return train_batch(trainer, job)

    epoch._train_batch = record
    killer = After(70, lambda: os.kill(os.getpid(), signal.SIGKILL))
    model = train(checkpoint="saved", checkpoint_minutes=0, callbacks=[killer] * dies, **JOINT)
    return model, batches


def killed():
    return resumable(dies=True)


if __name__ == "__main__":
    Path(f"result{RANK}").write_bytes(pickle.dumps(globals()[sys.argv[1]]()))
