"""What the kernel refuses, and what it leaves as it found it."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from random_models import NEARNESS, Arrays, encode, random_model, random_space

from mpsg_gensim._kernel import simd
from mpsg_gensim._kernel.infer import PassageDisambiguator, Scorer, WindowDisambiguator
from mpsg_gensim._kernel.passages import WINDOW_WIDTH, Passages
from mpsg_gensim._kernel.senses import choose_uses
from mpsg_gensim._kernel.train import METHODS


def misaligned(array):
    return np.frombuffer(bytearray(b"\0" + array.tobytes()), array.dtype, offset=1).reshape(
        array.shape
    )


DAMAGE = {
    "list": (np.ndarray.tolist, "must be a NumPy array"),
    "float64": (lambda array: array.astype(float), "C-contiguous array of"),
    "byte order": (lambda array: array.astype(array.dtype.newbyteorder()), "C-contiguous array of"),
    "strided": (lambda array: np.repeat(array, 2, axis=0)[::2], "C-contiguous array of"),
    "misaligned": (misaligned, "C-contiguous array of"),
    "extra axis": (lambda array: array[np.newaxis], "has shape"),
    "short": (lambda array: array[:-1], "has shape|do not fit|different vocabularies"),
}
each_damage = pytest.mark.parametrize(("damage", "message"), DAMAGE.values(), ids=DAMAGE)
WEIGHTS = ["words", "senses", "priors", "nodes", "targets"]
TABLES = ["sense_offsets", "path_offsets", "paths", "noise_table", "locks", "keep_thresholds"]


@pytest.fixture
def arrays():
    arrays = Arrays(random_model(negative=2))
    arrays.keep_thresholds = np.full(20, 2**32 - 1, np.uint32)
    return arrays


@pytest.fixture
def space(arrays):
    return random_space(arrays.model, 4)


@pytest.fixture
def sample():
    """Windows around word 0, and their weights."""
    windows = np.random.default_rng(0).integers(20, size=(40, WINDOW_WIDTH), dtype=np.int32)
    windows[:, WINDOW_WIDTH // 2] = 0
    return windows, np.ones(40, np.float32)


def assert_each_array_is_checked(function, arguments, damage, message):
    function(*arguments)
    for at, argument in enumerate(arguments):
        if isinstance(argument, np.ndarray):
            with pytest.raises(ValueError, match=message):
                function(*arguments[:at], damage(argument), *arguments[at + 1 :])


@each_damage
def test_damaged_model_arrays(arrays, damage, message):
    def build(*values):
        vars(arrays).update(zip(WEIGHTS + TABLES, values, strict=True))
        arrays.trainer()

    arguments = [getattr(arrays, name) for name in WEIGHTS + TABLES]
    assert_each_array_is_checked(build, arguments, damage, message)


@each_damage
def test_damaged_passage_arrays(arrays, space, damage, message):
    def build(*values):
        PassageDisambiguator(
            arrays.vectors(), Passages(*values[:-1], 1, NEARNESS, 1), values[-1], 1
        )

    norms, contexts = np.ones(20, np.float32), np.ones((len(arrays.priors), 4), np.float32)
    mean, axes = space.mean.astype(np.float32), space.axes.astype(np.float32)
    arguments = [arrays.words, norms, space.counts, mean, axes, contexts]
    assert_each_array_is_checked(build, arguments, damage, message)


@each_damage
def test_damaged_samples(arrays, space, sample, damage, message):
    learner = arrays.learner(space)
    assert_each_array_is_checked(learner.discover, [*sample, 2, 3, 0.5, 0], damage, message)
    senses = arrays.senses[:2], np.ones(2, np.float32), np.eye(2, 4, dtype=np.float32)
    assert_each_array_is_checked(learner.revise, [*sample, *senses, 0], damage, message)


@pytest.mark.parametrize("name", ["words", "senses", "nodes", "targets"])
def test_rows_of_another_width(arrays, name):
    setattr(arrays, name, getattr(arrays, name)[:, 1:].copy())
    with pytest.raises(ValueError, match="has shape"):
        arrays.trainer()


@pytest.mark.parametrize(
    ("name", "index", "value", "message"),
    [
        ("paths", 3, -1, "Huffman codes do not fit"),
        ("paths", 3, 40, "Huffman codes do not fit"),
        ("path_offsets", 0, -1, "Huffman codes do not fit"),
        ("path_offsets", 5, 10**6, "Huffman codes do not fit"),
        ("path_offsets", 20, 10**6, "Huffman codes do not fit"),
        ("sense_offsets", 0, -1, "must rise from 0"),
        ("sense_offsets", 5, 10**6, "must rise from 0"),
        ("sense_offsets", 20, 10**6, "has shape"),
        ("noise_table", (3, 1), 20, "does not exist"),
    ],
)
def test_indices_out_of_range(arrays, name, index, value, message):
    getattr(arrays, name)[index] = value
    with pytest.raises(ValueError, match=message):
        arrays.vectors(), arrays.layer()


@pytest.mark.parametrize("name", WEIGHTS)
def test_read_only_arrays_answer_but_do_not_train(arrays, name):
    getattr(arrays, name).flags.writeable = False
    disambiguator = WindowDisambiguator(arrays.vectors(), arrays.layer(), 2, 8)
    assert disambiguator.posterior(encode([[0, 1]]), 0).sum() == pytest.approx(1)
    with pytest.raises(ValueError, match=r"read-only.*mmap"):
        arrays.trainer()


@pytest.mark.parametrize("word", [20, -3, 2**31 - 1, -(2**31)])
def test_words_out_of_range(word, sample):
    arrays, ids = Arrays(random_model()), encode([[0, 1], [word]])
    parts, before = (arrays.vectors(), arrays.layer(), 2), arrays.outputs
    sample[0][7, 3] = word
    for call in (
        lambda: arrays.trainer().train(ids, 0.1, 0),
        lambda: Scorer(*parts, None).score(ids),
        lambda: WindowDisambiguator(*parts, 8).best_rows(ids),
        lambda: WindowDisambiguator(*parts, 8).posterior(ids, 0),
        lambda: arrays.learner(random_space(arrays.model, 4)).discover(*sample, 1, 2, 0.5, 0),
    ):
        with pytest.raises(ValueError, match="word indices must be below 20"):
            call()
    np.testing.assert_array_equal(arrays.outputs, before)


@pytest.mark.parametrize("position", [-1, 2, 3])
def test_positions_without_a_word(arrays, position):
    with pytest.raises(ValueError, match="no known word"):
        WindowDisambiguator(arrays.vectors(), arrays.layer(), 2, 8).posterior(
            encode([[0, 1]]), position
        )


def test_parts_of_different_models(arrays):
    other = Arrays(random_model(num_words=21)).layer()
    with pytest.raises(ValueError, match="output layer has"):
        Scorer(arrays.vectors(), other, 2, None)
    with pytest.raises(ValueError, match="output layer has"):
        WindowDisambiguator(arrays.vectors(), other, 2, 8)
    arrays.layer = lambda: other
    with pytest.raises(ValueError, match="output layer has"):
        arrays.trainer()


def test_settings_out_of_range(arrays, space, sample):
    for setting in ("window", "workers"):
        with pytest.raises(ValueError, match="at least 1"):
            arrays.trainer(**{setting: 0})
    for fewest, most in ((0, 2), (3, 2), (2, 6)):
        with pytest.raises(ValueError, match="max_senses"):
            arrays.learner(space, max_senses=5).discover(*sample, fewest, most, 0.5, 0)
    with pytest.raises(ValueError, match="max_uses"):
        arrays.learner(space, max_uses=39).discover(*sample, 1, 2, 0.5, 0)
    with pytest.raises(ValueError, match="three columns"):
        choose_uses(encode([[0]]), 0, 0, np.ones((1, 2), np.int64), np.zeros(1, np.int64), 0)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_divergence_is_reported(arrays, method, value):
    arrays.words[1, 0] = value
    with pytest.raises(FloatingPointError):
        arrays.trainer(method).train(encode([[0, 1, 2]]), 0.05, 0)
    assert denormals_work()


def denormals_work():
    smallest = np.ones(1, np.int32).view(np.float32)
    return (smallest + smallest).view(np.int32)[0] == 2


def test_the_denormal_mode_is_restored(arrays, space, sample):
    arrays.words[1].view(np.int32)[:] = 1
    arrays.trainer("skip-gram").train(encode([[0, 1]]), 0, 0)
    was_flushed = not arrays.words[1].view(np.int32).any()
    assert was_flushed == (platform.machine().lower() in ("x86_64", "amd64"))
    assert denormals_work()
    learner = arrays.learner(space)
    vectors, priors, contexts = learner.discover(*sample, 2, 2, 0.5, 0)
    assert denormals_work()
    learner.revise(*sample, vectors, priors, contexts, 0)
    assert denormals_work()


def import_with(setting):
    code = "from mpsg_gensim._kernel import simd; print(simd.active())"
    environment = {**os.environ, "MPSG_SIMD": setting}
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(
    ("setting", "index"), [("", -1), ("baseline", 0), (f" {simd.supported()[0].upper()} ", 0)]
)
def test_the_environment_chooses_the_instruction_set(setting, index):
    assert import_with(setting).stdout.strip() == simd.supported()[index]


def test_a_bad_instruction_set_is_explained():
    error = import_with("mmx").stderr
    assert "MPSG_SIMD asks for 'mmx'" in error
    assert f"choose from baseline, {', '.join(simd.supported())}" in error


def test_each_instruction_set_runs_its_own_code(use_instruction_set):
    """They add in different orders, so their results differ in the last bits."""
    results = set()
    for name in simd.supported():
        use_instruction_set(name)
        assert simd.active() == name
        arrays = Arrays(random_model(100))
        arrays.trainer().train(encode([range(20)]), 0.05, 0)
        results.add(arrays.outputs.tobytes())
    assert len(results) == len(simd.supported())
