"""Real jobs under `mpiexec`. The ranks' side is in rank_programs.py."""

import gzip
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from command_line import mpsg, write_corpus
from planted import SENSES, sense_of

from mpsg_gensim import MultiPrototypeWord2Vec
from mpsg_gensim._base.settings import worker_count
from mpsg_gensim.distributed._ranks import check_ranks_joined

MPIEXEC = shutil.which("mpiexec", path=Path(sys.executable).parent) or shutil.which("mpiexec")
PROGRAMS = Path(__file__).with_name("rank_programs.py")

pytestmark = pytest.mark.skipif(
    sys.platform == "win32" or not (os.environ.get("CI") or (MPIEXEC and find_spec("mpi4py"))),
    reason="needs mpi4py and mpiexec",
)


def mpiexec(ranks, folder, *arguments):
    command = [MPIEXEC, "-n", str(ranks), sys.executable, *map(str, arguments)]
    # MPICH's own time limit ends the ranks too, so a hang is a failure that leaves nothing behind.
    limits = {"MPIEXEC_TIMEOUT": "300", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        command, cwd=folder, env=os.environ | limits, capture_output=True, text=True, timeout=330
    )
    assert "TIMED OUT" not in (done.stdout + done.stderr).upper()
    return done


def results(ranks, folder, program):
    done = mpiexec(ranks, folder, PROGRAMS, program)
    assert done.returncode == 0, done.stderr
    return [pickle.loads((folder / f"result{rank}").read_bytes()) for rank in range(ranks)]


def with_corpus(folder, sentences):
    folder.mkdir(exist_ok=True)
    text = write_corpus(folder / "c.txt", sentences).read_bytes()
    (folder / "c.txt.gz").write_bytes(gzip.compress(text))
    (folder / "bad.txt").write_bytes(text + b"caf\xe9\n")
    return folder


def state(model):
    layers = [getattr(model, name, None) for name in ("syn1", "syn1neg")]
    wv = model.wv
    return wv.index_to_key, wv.vectors, tuple(wv.sense_table), layers, model._passage_space


def check_planted_senses(model):
    for word, shares in SENSES.items():
        senses = [sense_of(model, word, topic) for topic in shares]
        assert senses[0].index != senses[1].index
        assert [sense.prior for sense in senses] == pytest.approx(list(shares.values()), abs=0.1)


@pytest.fixture(scope="module", params=[2, 3], ids="{} ranks".format)
def variants(request, tmp_path_factory, planted):
    return results(request.param, with_corpus(tmp_path_factory.mktemp("job"), planted), "variants")


def test_every_rank_returns_the_same_model(variants):
    for name in set(variants[0]) - {"own communicator"}:
        for other in variants[1:]:
            np.testing.assert_equal(state(other[name]), state(variants[0][name]), name)
            assert other[name].loss_history == variants[0][name].loss_history


@pytest.mark.parametrize(
    "name", ["default", "negative", "sentences", "compressed", "watched by one", "window", "pair"]
)
def test_the_planted_senses_are_found(variants, name):
    check_planted_senses(variants[0][name])


def test_the_counts_are_those_of_one_process(variants, model):
    def counts(model):
        words = {word: model.wv.get_vecattr(word, "count") for word in model.wv.index_to_key}
        return words, model.corpus_count, model.corpus_total_words

    for name in ("default", "sentences", "compressed"):
        assert counts(variants[0][name]) == counts(model)


def test_the_loss_is_that_of_the_whole_corpus(variants, planted):
    alone = MultiPrototypeWord2Vec(planted, vector_size=24, sample=0, workers=1, compute_loss=True)
    model = variants[0]["default"]
    assert model.loss_history[-1] == pytest.approx(alone.loss_history[-1], rel=0.05)
    assert model.get_latest_training_loss() == pytest.approx(sum(model.loss_history))


def test_communicators_train_apart(variants):
    models = [each["own communicator"] for each in variants]
    for rank, model in enumerate(models):
        assert np.array_equal(model.wv.vectors, models[0].wv.vectors) == (rank % 2 == 0)


def test_an_error_on_one_rank_is_raised_on_all(tmp_path, planted):
    expected = {
        "words": "OSError: disk on fire",
        "senses": "UnpicklableError: odd",
        "end": "KeyError: 'at the end'",
        "ctrl-c": "KeyboardInterrupt",
        "missing file": "nowhere.txt",
        "bad byte": "bad.txt, counting from byte",
        "other file": "rank 1 has another corpus",
        "other sentences": "has another corpus",
        "other settings": "rank 1 has window=3, not 2",
        "min_count": "no word is left after min_count=1000000",
        "divergence": "FloatingPointError: training diverged",
    }
    for errors in results(3, with_corpus(tmp_path, planted), "failures"):
        for name, message in expected.items():
            assert message in errors[name]


def test_a_rank_that_has_not_joined_the_others_writes_nothing(tmp_path, planted):
    done = subprocess.run(
        [sys.executable, *["-m", "mpsg_gensim", "train", "c.txt", "--mpi", "-o", "m"]],
        cwd=with_corpus(tmp_path, planted),
        env=os.environ | {"SLURM_NTASKS": "4"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, list(tmp_path.glob("m*"))) == (1, [])
    assert "--mpi=pmi2" in done.stderr


def test_the_innermost_launcher_says_how_many_ranks_there_are(monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "8")
    monkeypatch.setenv("PMI_SIZE", "2")
    check_ranks_joined(2)
    with pytest.raises(ValueError, match=r"2 ranks .*PMI_SIZE.* only 1"):
        check_ranks_joined(1)


def test_a_killed_rank_ends_the_job_and_any_number_of_ranks_goes_on(tmp_path, planted):
    folder = with_corpus(tmp_path / "killed", planted)
    assert mpiexec(3, folder, PROGRAMS, "killed").returncode != 0
    assert not list(folder.glob("result*"))
    with np.load(folder / "saved" / "checkpoint.npz") as archive:
        saved = json.loads(archive["model.json"])
    assert saved["epoch"] > 0
    assert saved["current"]["words"] > 0
    done = saved["finished"]["words"] + saved["current"]["words"]
    copy = shutil.copytree(folder, tmp_path / "copy")

    [(model, first), (_, second)] = results(2, folder, "resumable")
    alphas, words = zip(*first, *second, strict=True)
    total = model.epochs * model.corpus_total_words
    assert done + sum(words) == total
    assert max(alphas) == pytest.approx(0.025 - (0.025 - 0.0001) * done / total)
    check_planted_senses(model)

    resumed, _ = results(3, copy, "resumable")[0]
    unbroken, _ = results(3, with_corpus(tmp_path / "unbroken", planted), "resumable")[0]
    np.testing.assert_equal(state(resumed), state(unbroken))


def test_ctrl_c_saves_the_unfinished_model(tmp_path, planted):
    options = "-m mpsg_gensim train c.txt --mpi -o m --epochs 100000 --workers 99 --checkpoint ."
    with subprocess.Popen(
        [MPIEXEC, "-n", "2", sys.executable, *options.split()],
        cwd=with_corpus(tmp_path, planted),
        env=os.environ | {"MPIEXEC_TIMEOUT": "300"},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Ignored in a background.
    ) as job:
        while job.poll() is None and not (tmp_path / "checkpoint.npz").exists():
            time.sleep(0.05)
        job.send_signal(signal.SIGINT)
        errors = job.stderr.read()
    assert "Traceback" not in errors
    assert errors.count("mpsg: interrupted") == 1
    assert errors.count("has 99 workers") == (worker_count(-1) < 99)
    assert MultiPrototypeWord2Vec.load(tmp_path / "m.interrupted").syn1.any()


def test_the_command_line(tmp_path, planted):
    def train(ranks, *options):
        command = "-m mpsg_gensim train c.txt --mpi --sample 0 --vector-size 24 --checkpoint saved"
        return mpiexec(ranks, tmp_path, *command.split(), *options)

    with_corpus(tmp_path, planted)
    done = train(2, "-o", "m", "--batch-words", 500, "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["model"] == "m"
    check_planted_senses(first := MultiPrototypeWord2Vec.load(tmp_path / "m"))

    assert train(3, "-o", "again", "--batch-words", 500).returncode == 0
    np.testing.assert_equal(state(MultiPrototypeWord2Vec.load(tmp_path / "again")), state(first))

    failed = train(2, "-o", "nowhere/m")
    assert failed.returncode != 0
    assert failed.stderr.count("mpsg: error: cannot write nowhere/m") == 1
    assert "Traceback" not in failed.stderr
    assert "--from" in mpsg("train", "c.txt", "-o", "m", "--mpi", "--from", "m").error
