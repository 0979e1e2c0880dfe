"""GloVe (Pennington, Socher and Manning 2014), trained by its authors' programs."""

from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import Path

from gensim.models import KeyedVectors

WINDOW = 5  # as in the other rows
ITERATIONS, X_MAX = 15, 10  # as in the authors' demo


def glove(
    programs: Path, corpus_file: str, vector_size: int, min_count: int, workers: int, seed: int
) -> KeyedVectors:
    """Return the sums of word and context vectors. `programs` is the folder that `make` fills."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(command: str, reads: str | Path, writes: str) -> None:
            program, *options = command.split()
            with open(reads, "rb") as source, open(folder / writes, "wb") as target:
                arguments = [programs.resolve() / program, *options, "-verbose", "0"]
                subprocess.run(arguments, stdin=source, stdout=target, cwd=folder, check=True)

        run(f"vocab_count -min-count {min_count}", corpus_file, "words")
        run(f"cooccur -vocab-file words -window-size {WINDOW} -memory 1", corpus_file, "pairs")
        run(f"shuffle -seed {seed} -memory 1", folder / "pairs", "shuffled")
        run(
            f"glove -input-file shuffled -vocab-file words -save-file vectors -write-header 1 "
            f"-vector-size {vector_size} -iter {ITERATIONS} -x-max {X_MAX} -threads {workers} "
            f"-seed {seed}",
            os.devnull,
            "log",
        )
        return KeyedVectors.load_word2vec_format(folder / "vectors.txt")
