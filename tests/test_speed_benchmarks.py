"""The benchmarks of speed, workers and growth run, and count what they say. No time is judged."""

import bz2
import importlib
import json
import os
import re
import sys
from collections import Counter
from pathlib import Path

import pytest
from gensim.test.utils import datapath

from mpsg_gensim._kernel import loops


@pytest.fixture(autouse=True)
def _benchmarks_on_path(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "examples" / "benchmarks")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """gensim's news text in place of Wikipedia, and three rated pairs in place of SCWS."""
    folder = tmp_path_factory.mktemp("data")
    for name in ("wikipedia", "scws"):
        (folder / name).mkdir()
    news = re.sub(rb"[^\w\s]", b"", Path(datapath("lee_background.cor")).read_bytes().lower())
    (folder / "wikipedia" / "wiki-1.txt.bz2").write_bytes(bz2.compress(news))
    rows = (
        f"{number}\tThe\tn\t{word}\tn\t<b> The </b> end\t<b> {word} </b> end\t{number}\n"
        for number, word in enumerate(["of", "in", "a"], start=1)
    )
    (folder / "scws" / "ratings.txt").write_text("".join(rows))
    return str(folder)


def in_this_process(function, *arguments, checkout=None):
    """Saves the seconds that each new process spends on imports."""
    given = json.loads(json.dumps(arguments, default=os.fspath))
    return json.loads(json.dumps(function(*given)))


def table_rows(capsys):
    lines = capsys.readouterr().out.splitlines()
    return [line[2:-2].split(" | ") for line in lines if line.startswith("|")]


def test_a_new_process_has_the_named_checkout_and_one_blas_thread(tmp_path, monkeypatch):
    (tmp_path / "earlier" / "mpsg_gensim").mkdir(parents=True)
    (tmp_path / "earlier" / "mpsg_gensim" / "__init__.py").write_text("__version__ = 'earlier'")
    (tmp_path / "benchmark_probe.py").write_text(
        "import os, mpsg_gensim\ndef look(name): return mpsg_gensim.__version__, os.environ[name]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    look = importlib.import_module("benchmark_probe").look
    call = importlib.import_module("measuring").in_new_process
    assert call(look, "OPENBLAS_NUM_THREADS", checkout=tmp_path / "earlier") == ["earlier", "1"]


def test_headline_shares_jobs_between_rows_and_divides_medians(data, monkeypatch, capsys):
    speed, calls = importlib.import_module("speed"), []

    def pretend(program, text, settings, checkout):
        calls.append(job := (program.__name__, frozenset(settings.items()), checkout))
        usual = 60 if program.__name__ == "gensim" else 30 if checkout else 20
        return usual / settings["workers"] * [9, 1, 0.5][calls.count(job) - 1], 1

    monkeypatch.setattr(speed, "in_new_process", pretend)
    monkeypatch.setattr(speed, "built_checkout", Path)
    speed.main([data, "--parts", "headline", "threads", "--tokens", "3000", "--earlier", "earlier"])
    assert calls == calls[:13] * 3
    assert len(set(calls)) == 13
    *against_gensim, kernel, _, _, two_workers = table_rows(capsys)[2:]
    assert [row[1:] for row in against_gensim] == [
        ["3.00x (60 s / 20 s)", "2.00x (60 s / 30 s)"]
    ] * 5
    assert two_workers[1:] == ["2.00x (20 s / 10 s)", "2.00x (30 s / 15 s)"]
    assert kernel[1].count("%") == 2


def test_every_part_of_speed_runs(data, monkeypatch, capsys):
    speed, usual = importlib.import_module("speed"), loops.instruction_set()
    monkeypatch.setattr(speed, "in_new_process", in_this_process)
    monkeypatch.setattr(speed, "find_spec", lambda name: None)
    monkeypatch.setattr("speed_kernel.PEAK_ROUNDS", 1000)
    speed.main([data, "--tokens", "500", "--repeats", "1"])
    rows = table_rows(capsys)
    assert [row[0] for row in rows].count("---") == 9  # All but the peers' table.
    assert ["The kernel's GFLOP/s over the core's peak", *loops.instruction_sets()] in rows
    assert loops.instruction_set() == usual


def test_a_missing_peer_is_left_out_with_the_reason(data, tmp_path, monkeypatch, capsys):
    speed = importlib.import_module("speed")
    monkeypatch.setattr(speed, "find_spec", lambda name: None)
    speed.main([data, "--parts", "peers", "--pword2vec", str(tmp_path)])
    _, fasttext, intel = capsys.readouterr().out.splitlines()
    assert "pip install fasttext" in fasttext
    assert "a folder in which pWord2Vec has been built" in intel


def test_an_unbuilt_checkout_is_refused(data, tmp_path, capsys):
    (tmp_path / "mpsg_gensim").mkdir()
    with pytest.raises(SystemExit):
        importlib.import_module("speed").main([data, "--earlier", str(tmp_path)])
    assert "build_ext --inplace" in capsys.readouterr().err


def test_workers_has_a_row_for_each_count_and_a_spread_over_seeds(data, capsys):
    sizes = ["--small-tokens", "45000", "--small-epochs", "1", "--small-seeds", "2"]
    importlib.import_module("workers").main(
        [data, "--corpora", "small", "--workers", "1", "16", *sizes]
    )
    titles, _, *rows = table_rows(capsys)
    assert titles[1:] == ["WordSim-353", "SimLex-999", "SCWS, no context", "Log-likelihood"]
    assert [row[0] for row in rows] == ["ours, `workers=1`", "ours, `workers=16`"]
    for row in rows:
        likelihood, deviation = map(float, row[-1].split(" ± "))
        assert likelihood < 0 < deviation


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_growth_changes_one_size_at_a_time(data, monkeypatch, capsys):
    growth, trained = importlib.import_module("growth"), []

    def watched(function, *arguments):
        if function is growth.training:
            text, words, vector_size, _ = arguments
            trained.append((len(text.read_text().split()), len(words), vector_size))
        return in_this_process(function, *arguments)

    monkeypatch.setattr(growth, "in_new_process", watched)
    monkeypatch.setattr(growth, "SEARCHES", 5)
    growth.main([data, "--base-tokens", "1000", "--base-words", "5", "--base-vector-size", "4"])
    tokens = trained[0][0]
    assert trained == [
        (tokens, 5, 4),
        (pytest.approx(10 * tokens, rel=0.05), 5, 4),
        (tokens, 50, 4),
        (tokens, 5, 40),
    ]
    assert Counter(row[0] for row in table_rows(capsys))["Ten times the text"] == 7
