"""A run that is stopped and goes on from its checkpoint is the run that was never stopped."""

import errno
import json
import subprocess
import sys
import textwrap
import zipfile

import numpy as np
import pytest
from command_line import mpsg, write_corpus
from gensim.models.callbacks import CallbackAny2Vec
from planted import planted_corpus

from mpsg_gensim import Documents, MultiPrototypeWord2Vec, ProgressCallback
from mpsg_gensim._io.portable import Archive, write_portable
from mpsg_gensim._training import checkpoint as _checkpoint
from mpsg_gensim._training import epoch

TEXT = planted_corpus(1000)
SETTINGS = {"vector_size": 16, "sample": 0, "epochs": 3, "workers": 1, "batch_words": 1000}
BATCHES = 11  # In an epoch.


class StopError(Exception):
    pass


class StopAt(ProgressCallback):
    """Stops the run at its nth report from a stage."""

    def __init__(self, reports, stage="words"):
        self.left, self.stage = reports, stage

    def on_progress(self, progress):
        self.left -= progress.stage == self.stage
        if not self.left:
            raise StopError


@pytest.fixture
def trained_batches(monkeypatch):
    jobs, train_batch = [], epoch._train_batch
    monkeypatch.setattr(
        epoch,
        "_train_batch",
        lambda trainer, job: jobs.append(job) or train_batch(trainer, job),
    )
    return jobs


def train(text=TEXT, **settings):
    return MultiPrototypeWord2Vec(text, **SETTINGS | settings)


def stop(folder, stopper, minutes=0, **settings):
    with pytest.raises(StopError):
        train(checkpoint=folder, checkpoint_minutes=minutes, callbacks=[stopper], **settings)


def state(model):
    wv = model.wv
    return {
        "words": wv.vectors,
        "senses": tuple(wv.sense_table),
        "layers": [getattr(model, name, None) for name in ("syn1", "syn1neg")],
        "space": model._passage_space,
        "alpha": model.min_alpha_yet_reached,
        "random": model.random.get_state(),
    }


@pytest.mark.parametrize("reports", [1, 5, BATCHES + 1, 3 * BATCHES - 4])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"negative": 3, "sample": 0.01},
        {"e_step": "pair", "num_senses": 2},
        {"e_step": "window"},
    ],
    ids=str,
)
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, trained_batches, settings, reports):
    whole = train(compute_loss=True, **settings)
    assert len(trained_batches) == 3 * BATCHES
    assert len(whole.wv.sense_priors)
    stop(tmp_path, StopAt(reports), compute_loss=True, **settings)
    trained_batches.clear()
    resumed = train(checkpoint=tmp_path, compute_loss=True, **settings)
    assert len(trained_batches) == 3 * BATCHES - (reports - 1)
    np.testing.assert_equal(state(resumed), state(whole))
    assert resumed.loss_history == pytest.approx(whole.loss_history)
    assert resumed.get_latest_training_loss() == whole.get_latest_training_loss()


@pytest.mark.parametrize(
    ("stopper", "left"),
    [((BATCHES + 5,), 2 * BATCHES), ((1, "senses"), 0)],
    ids=["words", "senses"],
)
def test_each_epoch_is_saved_whatever_the_clock_says(tmp_path, trained_batches, stopper, left):
    stop(tmp_path, StopAt(*stopper), minutes=60)
    trained_batches.clear()
    resumed = train(checkpoint=tmp_path)
    assert len(trained_batches) == left
    np.testing.assert_equal(state(resumed), state(train()))


def test_the_clock_decides_within_an_epoch(tmp_path, trained_batches, monkeypatch):
    saved_after = []
    monkeypatch.setattr(_checkpoint, "monotonic", lambda: 60 * len(trained_batches))
    monkeypatch.setattr(
        _checkpoint, "write_portable", lambda *_: saved_after.append(len(trained_batches))
    )
    train(checkpoint=tmp_path, checkpoint_minutes=10, epochs=1, batch_words=300, num_senses=1)
    gaps = np.diff([0, *saved_after[:-1]])
    assert len(gaps) >= 2
    assert ((gaps >= 10) & (gaps <= 14)).all()  # The batches that were queued are finished first.


def test_a_program_with_two_calls_goes_on_in_the_second(tmp_path, trained_batches):
    more = planted_corpus(500, seed=1)

    def program(folder, callbacks=()):
        model = train(checkpoint=folder / "first")
        saving = {"checkpoint": folder / "second", "checkpoint_minutes": 0}
        counts = model.train(more, total_examples=500, epochs=2, callbacks=callbacks, **saving)
        return state(model), counts

    with pytest.raises(StopError):
        program(tmp_path / "a", [StopAt(9)])
    trained_batches.clear()
    resumed = program(tmp_path / "a")
    assert len(trained_batches) == 4
    np.testing.assert_equal(resumed, program(tmp_path / "b"))


def test_several_workers_train_each_batch_once(tmp_path, trained_batches):
    stop(tmp_path, StopAt(7), workers=3)
    trained_batches.clear()
    train(checkpoint=tmp_path, workers=2)
    numbers = sorted(job.number for job in trained_batches)
    assert numbers == sorted([*range(6, BATCHES), *range(BATCHES), *range(BATCHES)])


def test_vectors_as_the_starting_point_can_be_resumed(tmp_path):
    def adapt(**settings):
        return MultiPrototypeWord2Vec.from_word2vec(source, TEXT, **SETTINGS, **settings)

    source = train(seed=7).wv
    with pytest.raises(StopError):
        adapt(checkpoint=tmp_path, callbacks=[StopAt(15)])
    np.testing.assert_equal(state(adapt(checkpoint=tmp_path)), state(adapt()))


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"window": 3}, r"other settings \(window=5, not 3\)"),
        ({"epochs": 4, "seed": 2}, "epochs=3, not 4; seed=1, not 2"),
        ({"multi_sense_words": ["bank"]}, "other multi_sense_words"),
        ({"text": TEXT[:-1]}, "another corpus"),
        ({"text": [*TEXT[:-2], TEXT[-1], TEXT[-2]]}, "another corpus"),
        ({"text": [[word.upper() for word in words] for words in TEXT]}, "another vocabulary"),
    ],
)
def test_a_checkpoint_of_another_run_is_refused_and_kept(tmp_path, changes, reason):
    stop(tmp_path, StopAt(3))
    saved = (tmp_path / "checkpoint.npz").read_bytes()
    with pytest.raises(ValueError, match=reason):
        train(checkpoint=tmp_path, **changes)
    assert (tmp_path / "checkpoint.npz").read_bytes() == saved


def test_a_second_call_cannot_take_the_folder_of_the_first(tmp_path):
    model = train(checkpoint=tmp_path)
    totals = {"total_examples": model.corpus_count, "total_words": model.corpus_total_words}
    with pytest.raises(ValueError, match="another call of train"):
        model.train(TEXT, epochs=3, checkpoint=tmp_path, **totals)
    assert not [name for name in vars(model) if "checkpoint" in name]


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-50], lambda data: b"", lambda data: data[:5000] + b"oops" + data[5004:]],
)
def test_a_damaged_checkpoint_is_refused_before_the_model_changes(tmp_path, damage):
    stop(tmp_path, StopAt(3))
    path = tmp_path / "checkpoint.npz"
    path.write_bytes(damage(path.read_bytes()))
    model, untouched = train(None), train(None)
    for each in (model, untouched):
        each.build_vocab(TEXT)
    totals = {"total_examples": model.corpus_count, "total_words": model.corpus_total_words}
    with pytest.raises(ValueError, match=r"damaged.*delete it"):
        model.train(TEXT, epochs=3, checkpoint=tmp_path, **totals)
    np.testing.assert_equal(state(model), state(untouched))


def test_a_full_disk_costs_neither_the_run_nor_the_last_checkpoint(tmp_path, monkeypatch, caplog):
    def write_half(file, *_):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    stop(tmp_path, StopAt(3))
    saved = (tmp_path / "checkpoint.npz").read_bytes()
    monkeypatch.setattr("mpsg_gensim._io.array_io.write_array", write_half)
    np.testing.assert_equal(state(train(checkpoint=tmp_path)), state(train()))
    assert "No space left" in caplog.text
    assert [path.read_bytes() for path in tmp_path.glob("*.npz*")] == [saved]


def test_a_diverged_model_is_not_saved(tmp_path):
    class Spoil(CallbackAny2Vec):
        def on_epoch_end(self, model):
            model.wv.vectors[0] = np.nan

    with pytest.raises(FloatingPointError, match="diverged"):
        train(checkpoint=tmp_path, callbacks=[Spoil()])
    assert np.isfinite(np.load(tmp_path / "checkpoint.npz")["vectors"]).all()


def test_mistakes_are_named_before_the_corpus_is_read(tmp_path):
    unreadable = [None]
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="it is a file"):
        train(unreadable, checkpoint=tmp_path / "file")
    with pytest.raises(ValueError, match="checkpoint_minutes"):
        train(unreadable, checkpoint=tmp_path, checkpoint_minutes=-1)
    with pytest.raises(ValueError, match="pass checkpoint to train"):
        train(None, checkpoint=tmp_path)
    assert "--checkpoint DIR" in mpsg("train", "c", "-o", "m", "--checkpoint-minutes", 1).error


HOLDS_THE_FOLDER = """
import os, sys
from mpsg_gensim._training.checkpoint import open_checkpoints

with open_checkpoints(sys.argv[1], 0):
    if hasattr(os, "fork") and not os.fork():  # As a corpus's pool does; it outlives the job.
        sys.stdin.read()
        os._exit(0)
    print(flush=True)
    sys.stdin.read()
"""


def test_a_second_job_is_refused_until_the_first_is_dead(tmp_path):
    command = [sys.executable, "-c", HOLDS_THE_FOLDER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        with pytest.raises(OSError, match="another job"):
            train([None], checkpoint=tmp_path)
        first.kill()
        first.wait()
        train(checkpoint=tmp_path)


def test_a_second_job_in_the_same_process_is_refused(tmp_path):
    class Intruder(CallbackAny2Vec):
        def on_train_begin(self, model):
            with pytest.raises(OSError, match="another job"):
                train(checkpoint=tmp_path / ".." / tmp_path.name)
            raise StopError

    stop(tmp_path, Intruder())
    train(checkpoint=tmp_path)


def test_a_read_only_folder_is_refused_after_one_try(tmp_path, monkeypatch):
    """As on Windows, whose `os.access` calls any folder writable, so that `tempfile` tries on."""
    tries = []

    def refuse(path, *_, **__):
        tries.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    with monkeypatch.context() as patch:
        patch.setattr("os.open", refuse)
        patch.setattr("pathlib.Path.open", refuse)
        with pytest.raises(OSError, match=r"cannot keep checkpoints.*denied"):
            train(checkpoint=tmp_path)
    assert tries == [tmp_path / "checkpoint.lock"]


KILLED_WHILE_SAVING = """
import os, signal, sys
from mpsg_gensim._training import checkpoint as _checkpoint
from mpsg_gensim import cli
from mpsg_gensim._io import array_io

def die(*_):
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

def write_or_die(path, document, arrays, write=_checkpoint.write_portable):
    if document["epoch"] == 1 and document["current"]["batches"] == 4:
        array_io.write_array = die
    write(path, document, arrays)

_checkpoint.write_portable = write_or_die
cli.main(sys.argv[1:])
"""


def test_the_same_command_goes_on_after_kill_9(tmp_path, trained_batches):
    corpus, folder = write_corpus(tmp_path / "c.txt", TEXT), tmp_path / "new" / "folder"
    command = ["train", corpus, "-o", tmp_path / "m", "--checkpoint", folder]
    command += [f"--{name.replace('_', '-')}={value}" for name, value in SETTINGS.items()]
    command += ["--checkpoint-minutes", "0"]
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, *command]).returncode
    assert len(list(folder.glob("*.npz*"))) == 2
    with zipfile.ZipFile(folder / "checkpoint.npz") as archive:
        assert json.loads(archive.read("model.json"))["current"]["batches"] == 3

    assert mpsg(*command).status == 0
    assert len(trained_batches) == 2 * BATCHES - 3
    assert sorted(path.name for path in folder.iterdir()) == ["checkpoint.lock", "checkpoint.npz"]
    np.testing.assert_equal(state(MultiPrototypeWord2Vec.load(tmp_path / "m")), state(train()))
    assert "window=5, not 2" in mpsg(*command, "--window", 2).error


def test_a_checkpoint_of_an_earlier_release_has_its_text_read_as_it_was(tmp_path):
    """Today these lines would be joined and read as prose."""
    prose = " ".join(f"{' '.join(tokens)}, or so." for tokens in TEXT)
    (corpus := tmp_path / "c.txt").write_text(textwrap.fill(prose), "utf-8")
    saving = {"checkpoint": tmp_path / "run", "checkpoint_minutes": 0}
    earlier = MultiPrototypeWord2Vec(**SETTINGS, tokenizer="whitespace")
    earlier.tokenizer_revision = 2
    earlier.build_vocab(lines := Documents(corpus, unwrap=False))
    totals = earlier.corpus_count, earlier.corpus_total_words
    with pytest.raises(StopError):
        earlier.train(lines, None, *totals, earlier.epochs, callbacks=[StopAt(3)], **saving)
    with Archive(path := tmp_path / "run" / "checkpoint.npz") as archive:
        document, arrays = archive.document(), archive.arrays()
    del document["tokenizer_revision"]
    write_portable(path, document | {"version": 2}, arrays)

    stop(saving["checkpoint"], StopAt(3), text=Documents(corpus))
    resumed = train(Documents(corpus), **saving)
    assert (resumed.tokenizer, resumed.tokenizer_revision) == ("whitespace", 2)
    np.testing.assert_array_equal(
        resumed.wv.vectors, train(lines, tokenizer="whitespace").wv.vectors
    )
    assert train(Documents(corpus), epochs=1).tokenizer == "prose"
