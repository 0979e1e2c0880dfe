"""What the kernel refuses, and what it leaves as it found it."""

import os
import platform
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from random_models import (
    NAMING,
    NEARNESS,
    Arrays,
    cutter,
    encode,
    mixture,
    no_earlier_senses,
    random_model,
    random_space,
    random_table,
)

from mpsg_gensim._kernel import loops
from mpsg_gensim._kernel.loops import (
    METHODS,
    WINDOW_WIDTH,
    NearbyWords,
    PassageDisambiguator,
    Passages,
    Scorer,
    TabledEncoder,
    UseEncoder,
    WindowDisambiguator,
    agreement,
    choose_uses,
    count_neighbours,
    feature_count,
)


def misaligned(array):
    return np.frombuffer(bytearray(b"\0" + array.tobytes()), array.dtype, offset=1).reshape(
        array.shape
    )


def narrow(array):
    return array[:, 1:].copy()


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


def fit(fewest=2, most=2, count=40, **limits):
    uses, weights = np.eye(count, 6, dtype=np.float32), np.ones(count, np.float32)
    return mixture(6, **limits).fit(uses, weights, *no_earlier_senses(6), fewest, most, 16)


def train_senses(arrays, windows, weights, senses=2):
    priors = np.ones((senses, len(windows)), np.float32) / max(senses, 1)
    arrays.sense_trainer(max_senses=5).train(arrays.senses[:senses], windows, weights, priors, 0)


def nearby_words(arrays, windows, weights, senses=2, **rules):
    kernel = NearbyWords(arrays.words, np.ones(20, np.float32), NAMING | rules)
    kernel.scores(windows, weights, np.ones((senses, 40), np.float32), arrays.words[:senses])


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
        *passage, prediction, contexts = values
        classes, projection = np.ones((20, 0), np.float32), np.ones((0, 23), np.float32)
        view = UseEncoder(Passages(*passage, 1, NEARNESS, 1), classes, projection, prediction, 1)
        PassageDisambiguator(arrays.vectors(), view, contexts, 1)

    norms, contexts = np.ones(20, np.float32), np.ones((len(arrays.priors), 4), np.float32)
    mean, axes = space.mean.astype(np.float32), space.axes.astype(np.float32)
    arguments = [arrays.words, norms, space.counts, mean, axes, axes, contexts]
    assert_each_array_is_checked(build, arguments, damage, message)


@each_damage
def test_damaged_view_arrays(arrays, space, damage, message):
    """Classes and projection may have any number of rows, so they are damaged by columns."""

    def build(classes, projection, prediction):
        UseEncoder(arrays.passages(space), classes, projection, prediction, 1)

    shapes = (20, 3), (2, feature_count(4, 3)), (4 + 2, 10)
    classes, projection, prediction = (np.zeros(shape, np.float32) for shape in shapes)
    if damage is DAMAGE["short"][0]:
        assert_each_array_is_checked(
            lambda *maps: build(classes, *maps), [projection, prediction], damage, message
        )
        damage = narrow
    assert_each_array_is_checked(build, [classes, projection, prediction], damage, message)


@each_damage
def test_damaged_tables(arrays, space, damage, message):
    def build(*tables):
        shapes = (20, 3), (2, feature_count(4, 3)), (4 + 2, 10)
        maps = (np.zeros(shape, np.float32) for shape in shapes)
        TabledEncoder(arrays.passages(space), *maps, 1, tables[:2], tables[2:])

    def damage_all_it_can(array):  # A byte has no order and no alignment.
        return damage(array.astype(np.int16) if has_no_effect and array.itemsize == 1 else array)

    has_no_effect = damage in (misaligned, DAMAGE["byte order"][0])
    random = np.random.default_rng(0)
    tables = [*random_table(random, 20, 4), *random_table(random, 80, 2)]
    assert_each_array_is_checked(build, tables, damage_all_it_can, message)


@each_damage
def test_damaged_windows_and_uses(arrays, space, sample, damage, message):
    view, words = arrays.passage_view(space), np.zeros(40, np.int32)
    uses = view.uses(sample[0])
    assert_each_array_is_checked(lambda uses: view.leaning(words, uses, 1), [uses], damage, message)
    damage = narrow if damage is DAMAGE["short"][0] else damage
    assert_each_array_is_checked(view.uses, sample[:1], damage, message)


@each_damage
def test_damaged_samples(arrays, sample, damage, message):
    uses, worth = np.eye(40, 6, dtype=np.float32), np.ones(2, np.float32)
    arguments = [uses, sample[1], uses[:2], worth, 2, 3, 16]
    assert_each_array_is_checked(mixture(6).fit, arguments, damage, message)
    assert_each_array_is_checked(cutter(6).cuts, [uses[:2], worth, 0, 1, 2, 1, 16], damage, message)
    agree = partial(agreement, posteriors=np.eye(2, 40, dtype=np.float32))
    assert_each_array_is_checked(agree, [uses, uses, sample[1]], damage, message)
    shares, posteriors = np.ones(20, np.float32), np.ones((2, 40), np.float32)
    assert_each_array_is_checked(
        lambda *values: NearbyWords(*values[:2], NAMING).scores(*values[2:]),
        [arrays.words, shares, *sample, posteriors, arrays.words[:2]],
        damage,
        message,
    )

    def train(keep_thresholds, *values):
        arrays.keep_thresholds = keep_thresholds
        arrays.sense_trainer().train(*values, 0)

    priors = np.full((2, 40), 0.5, np.float32)
    arguments = [arrays.keep_thresholds, arrays.senses[:2], *sample, priors]
    assert_each_array_is_checked(train, arguments, damage, message)


@pytest.mark.parametrize("name", ["words", "senses", "nodes", "targets"])
def test_rows_of_another_width(arrays, name):
    setattr(arrays, name, narrow(getattr(arrays, name)))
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
    assert disambiguator.posteriors(encode([[0, 1]]), np.array([0])).sum() == pytest.approx(1)
    with pytest.raises(ValueError, match=r"read-only.*mmap"):
        arrays.trainer()


@pytest.mark.parametrize("word", [20, -3, 2**31 - 1, -(2**31)])
def test_words_out_of_range(word, sample):
    arrays, ids = Arrays(random_model()), encode([[0, 1], [word]])
    parts, before = (arrays.vectors(), arrays.layer(), 2), arrays.outputs
    view = arrays.passage_view(random_space(arrays.model, 4))
    counts = np.zeros((20, 2, 5), np.float32)
    sample[0][7, 3] = word
    for call in (
        lambda: arrays.trainer().train(ids, 0.1, 0),
        lambda: Scorer(*parts, "skip-gram").score(ids),
        lambda: WindowDisambiguator(*parts, 8).posteriors(ids, np.array([0])),
        lambda: view.uses(sample[0]),
        lambda: nearby_words(arrays, *sample),
        lambda: view.leaning(ids, np.ones((len(ids), 4), np.float32), 1),
        lambda: train_senses(arrays, *sample),
        lambda: count_neighbours(-1, ids, np.arange(20, dtype=np.int32), 0, counts),
    ):
        with pytest.raises(ValueError, match=r"word indices must be below 20, .* -?\d+ to -?\d+;"):
            call()
    np.testing.assert_array_equal(arrays.outputs, before)


@pytest.mark.parametrize("position", [-1, 2, 3])
def test_positions_without_a_word(arrays, position):
    with pytest.raises(ValueError, match="no known word"):
        WindowDisambiguator(arrays.vectors(), arrays.layer(), 2, 8).posteriors(
            encode([[0, 1]]), np.array([0, position])
        )


def test_parts_of_different_models(arrays):
    other = Arrays(random_model(num_words=21)).layer()
    with pytest.raises(ValueError, match="output layer has"):
        Scorer(arrays.vectors(), other, 2, "skip-gram")
    with pytest.raises(ValueError, match="output layer has"):
        WindowDisambiguator(arrays.vectors(), other, 2, 8)
    arrays.layer = lambda: other
    with pytest.raises(ValueError, match="output layer has"):
        arrays.trainer()


def test_settings_out_of_range(arrays):
    for setting in ("window", "workers"):
        with pytest.raises(ValueError, match="at least 1"):
            arrays.trainer(**{setting: 0})
    for setting in ("window", "max_senses"):
        with pytest.raises(ValueError, match="at least 1"):
            arrays.sense_trainer(**{setting: 0})
    for sizes in ((0, 1, 1), (4, 0, 1), (4, 1, 0)):
        with pytest.raises(ValueError, match="needs dimensions, uses and components"):
            mixture(*sizes)
    with pytest.raises(ValueError, match="needs dimensions and usages"):
        cutter(4, 0)
    with pytest.raises(ValueError, match="places away"):
        nearby_words(arrays, None, None, reach=26)


def test_samples_out_of_range(arrays, sample):
    for fewest, most in ((0, 2), (3, 2), (2, 6)):
        with pytest.raises(ValueError, match="max_components"):
            fit(fewest, most, max_components=5)
    for count in (0, 40):
        with pytest.raises(ValueError, match="max_uses"):
            fit(count=count, max_uses=39)
    uses, weights = np.eye(6, dtype=np.float32), np.ones(6, np.float32)
    with pytest.raises(ValueError, match="max_components"):
        mixture(6, max_components=10).fit(uses, weights, uses, weights, 1, 5, 16)
    for room, earlier, fewest, most in ((5, 0, 1, 2), (6, 7, 1, 2), (6, 0, 0, 2), (6, 0, 7, 7)):
        with pytest.raises(ValueError, match="max_usages"):
            cutter(6, room).cuts(uses, weights, earlier, fewest, most, 0.5, 16)
    with pytest.raises(ValueError, match="needs senses"):
        nearby_words(arrays, *sample, senses=0)
    kernel = mixture(6)
    kernel.fit(uses, weights, *no_earlier_senses(6), 2, 2, 16)
    for groups, message in (([0, 2], "must run from"), ([-1, 0], "must run from"), ([0], "shape")):
        with pytest.raises(ValueError, match=message):
            kernel.pooled(np.int32(groups))
    for senses in (0, 6):
        with pytest.raises(ValueError, match="max_senses"):
            train_senses(arrays, *sample, senses)
    with pytest.raises(ValueError, match="needs uses"):
        train_senses(arrays, sample[0][:0], sample[1][:0])
    arrays.senses.flags.writeable = False
    with pytest.raises(ValueError, match="writable"):
        train_senses(arrays, *sample)


def test_scans_out_of_range():
    ids, ranks = encode([[0, 0, 0]]), np.zeros(1, np.int32)
    with pytest.raises(ValueError, match="six columns"):
        choose_uses(ids, 0, 0, np.ones((1, 3), np.int64), np.zeros(1, np.int64))
    for previous, sides in ((1, 2), (0, 1)):
        with pytest.raises(ValueError, match="two sides, and the previous word a rank"):
            count_neighbours(previous, ids, ranks, 0, np.zeros((1, sides, 2), np.float32))
    for first in (-1, 0, 1):
        positions = np.full(3, -1, np.int64)
        choose_uses(ids, 0, 0, np.array([[3, 3, first, 0, 0, 0]]), positions[1:2])
        assert positions.tolist() == [-1, 0 if first == 0 else -1, -1]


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


def test_the_denormal_mode_is_restored(arrays, sample):
    arrays.words[1].view(np.int32)[:] = 1
    arrays.trainer("skip-gram").train(encode([[0, 1]]), 0, 0)
    was_flushed = not arrays.words[1].view(np.int32).any()
    assert was_flushed == (platform.machine().lower() in ("x86_64", "amd64"))
    assert denormals_work()
    fit()
    assert denormals_work()
    train_senses(arrays, *sample)
    assert denormals_work()


def import_with(setting):
    code = "from mpsg_gensim._kernel import loops; print(loops.instruction_set())"
    environment = {**os.environ, "MPSG_SIMD": setting}
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(
    ("setting", "index"),
    [("", -1), ("baseline", 0), (f" {loops.instruction_sets()[0].upper()} ", 0)],
)
def test_the_environment_chooses_the_instruction_set(setting, index):
    assert import_with(setting).stdout.strip() == loops.instruction_sets()[index]


def test_a_bad_instruction_set_is_explained():
    error = import_with("mmx").stderr
    assert "MPSG_SIMD asks for 'mmx'" in error
    assert f"choose from baseline, {', '.join(loops.instruction_sets())}" in error


def test_each_instruction_set_runs_its_own_code(use_instruction_set):
    """They add in different orders, so their results differ in the last bits."""
    results = set()
    for name in loops.instruction_sets():
        use_instruction_set(name)
        assert loops.instruction_set() == name
        arrays = Arrays(random_model(100))
        arrays.trainer().train(encode([range(20)]), 0.05, 0)
        results.add(arrays.outputs.tobytes())
    assert len(results) == len(loops.instruction_sets())
