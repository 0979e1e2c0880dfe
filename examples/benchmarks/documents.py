"""Check the offsets of `annotate`, the speed of training from tables, and `annotate`'s memory.

    python examples/benchmarks/documents.py DATA [--parts speed memory record offsets]

Times are the process's CPU time, and the formats take turns. Memory is read from Linux's /proc.
"""

import argparse
import bz2
import csv
import json
import re
import tempfile
from itertools import cycle
from pathlib import Path
from statistics import median
from time import process_time

import numpy as np
from measuring import in_new_process

from mpsg_gensim import Documents, MultiPrototypeWord2Vec, cli

PARTS = ("speed", "memory", "record", "offsets")
TOKENS = 1_000_000


def paragraphs(data: Path) -> list[str]:
    lines, tokens = [], 0
    with bz2.open(data / "wikipedia/wiki-1.txt.bz2", "rt", encoding="utf-8") as file:
        while tokens < TOKENS:
            lines.append(next(file).strip())
            tokens += len(lines[-1].split())
    return lines


def write(path: Path, texts: list[str]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
        elif path.suffix == ".jsonl":
            file.writelines(json.dumps({"id": n, "text": t}) + "\n" for n, t in enumerate(texts))
        else:
            file.writelines(text + "\n" for text in texts)
    return path


def train(path: Path) -> MultiPrototypeWord2Vec:
    return MultiPrototypeWord2Vec(Documents(path), tokenizer="prose", epochs=1, workers=1)


def speed(texts: list[str], folder: Path, rounds: int) -> MultiPrototypeWord2Vec:
    paths = [write(folder / f"text.{ending}", texts) for ending in ("txt", "jsonl", "csv")]
    seconds: dict[Path, list[float]] = {path: [] for path in paths}
    models = {}
    for path in paths * rounds:
        started = process_time()
        models[path] = train(path)
        seconds[path].append(process_time() - started)
    lines = models[paths[0]]
    for path, model in models.items():
        same = model.wv.index_to_key == lines.wv.index_to_key and all(
            np.array_equal(getattr(model.wv, name), getattr(lines.wv, name))
            for name in ("vectors", "sense_vectors", "sense_priors")
        )
        ratio = median(seconds[paths[0]]) / median(seconds[path])
        times = ", ".join(f"{time:.2f}" for time in seconds[path])
        print(f"{path.suffix}: {ratio:.2f} of the speed of lines ({times} s); same model: {same}")
    return lines


def annotate(model: str, text: str, output: str) -> tuple[float, float, int]:
    """For a new process: the seconds and peak megabytes of `mpsg annotate`, and its records."""
    started = process_time()
    assert cli.main(["annotate", model, text, "-o", output]) == 0
    seconds = process_time() - started
    [peak] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return seconds, int(peak) / 1024, Path(output).read_bytes().count(b"\n") - 1


def memory(model: Path, texts: list[str], folder: Path) -> None:
    for times in 1, 10:
        table = write(folder / "table.jsonl", texts[: len(texts) // 10] * times)
        _, peak, records = in_new_process(annotate, model, table, folder / "uses.csv")
        print(f"annotate at {times}x: {records:,} records, a peak of {peak:.0f} MB")


def record(model: Path, texts: list[str], folder: Path, megabytes: float) -> None:
    """The same text as lines, and as the one record of a table."""
    lines, room, paragraphs = [], megabytes * 1e6, cycle(texts)
    while room > 0:
        lines.append(next(paragraphs))
        room -= len(lines[-1].encode()) + 1
    files = [write(folder / "lines.txt", lines)]
    files += [write(folder / f"record.{ending}", [" ".join(lines)]) for ending in ("jsonl", "csv")]
    runs = [in_new_process(annotate, model, file, folder / "uses.csv") for file in files]
    for file, (seconds, peak, records) in zip(files, runs, strict=True):
        print(
            f"{file.name}: {records:,} uses; {seconds:.1f} s, {seconds / runs[0][0]:.2f}x; "
            f"a peak of {peak:.0f} MB, {peak / runs[0][1]:.2f}x"
        )


def offsets(model: MultiPrototypeWord2Vec, data: Path) -> None:
    """The originals are read without the package, and a use must be a whole word in them."""
    with open(table := data / "banking77/train.csv", encoding="utf-8", newline="") as file:
        questions = dict(enumerate(row["text"] for row in csv.DictReader(file)))
    speeches = {str(path): path.read_bytes().decode() for path in (data / "sotu").iterdir()}
    for name, documents, originals in (
        ("banking77", Documents(table), questions),
        ("sotu", Documents(data / "sotu", unwrap=True), speeches),
    ):
        uses = right = 0
        for use in model.annotate(documents):
            text = originals[use.id]
            neighbours = text[use.start - 1 : use.start] + text[use.end : use.end + 1]
            is_whole = not any(map(str.isalnum, neighbours))
            right += is_whole and text[use.start : use.end].lower() == use.word
            uses += 1
        print(f"{name}: {right:,} of {uses:,} offsets point at their word")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="the folder with wikipedia/, banking77/ and sotu/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=3, help="of timing (default: 3)")
    parser.add_argument("--record-mb", type=float, default=20, help="its size (default: 20)")
    arguments = parser.parse_args()
    texts = paragraphs(arguments.data)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "speed" in arguments.parts:
            model = speed(texts, folder, arguments.rounds)
        else:
            model = train(write(folder / "text.txt", texts))
        model.save(saved := folder / "model")
        if "memory" in arguments.parts:
            memory(saved, texts, folder)
        if "record" in arguments.parts:
            record(saved, texts, folder, arguments.record_mb)
        if "offsets" in arguments.parts:
            offsets(model, arguments.data)


if __name__ == "__main__":
    main()
