"""Check the offsets of `annotate`, the speed of training from tables, and `annotate`'s memory.

    python examples/benchmarks/documents.py DATA [--parts speed memory offsets]

Times are the process's CPU time, and the formats take turns. Memory is read from Linux's /proc.
"""

import argparse
import bz2
import csv
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import process_time

import numpy as np

from mpsg_gensim import Documents, MultiPrototypeWord2Vec

PARTS = ("speed", "memory", "offsets")
TOKENS = 1_000_000
ANNOTATE = """
import sys
from mpsg_gensim.cli import main
assert main(["annotate", *sys.argv[1:]]) == 0
print(open("/proc/self/status").read())
"""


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


def memory(model: MultiPrototypeWord2Vec, texts: list[str], folder: Path) -> None:
    model.save(folder / "model")
    for times in 1, 10:
        table = write(folder / "table.jsonl", texts[: len(texts) // 10] * times)
        command = [sys.executable, "-c", ANNOTATE, folder / "model", table, "-o", folder / "u.csv"]
        [peak] = re.findall(r"VmHWM:\s*(\d+)", subprocess.check_output(command, text=True))
        records = (folder / "u.csv").read_bytes().count(b"\n") - 1
        print(f"annotate at {times}x: {records:,} records, a peak of {int(peak) / 1024:.0f} MB")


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
    arguments = parser.parse_args()
    texts = paragraphs(arguments.data)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "speed" in arguments.parts:
            model = speed(texts, folder, arguments.rounds)
        else:
            model = train(write(folder / "text.txt", texts))
        if "memory" in arguments.parts:
            memory(model, texts, folder)
        if "offsets" in arguments.parts:
            offsets(model, arguments.data)


if __name__ == "__main__":
    main()
