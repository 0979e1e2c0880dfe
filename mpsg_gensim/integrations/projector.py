"""Export for TensorBoard's embedding projector. Writing it needs no extra."""

import os
from collections.abc import Iterator

from mpsg_gensim._base.revision import snapshot
from mpsg_gensim._io.atomic import StrPath, local_path
from mpsg_gensim._io.outputs import check_output, earlier_start
from mpsg_gensim._vectors.formats import write_together
from mpsg_gensim.keyedvectors import MultiKeyedVectors

__all__ = ["write_projector"]

_VECTORS, _METADATA, _CONFIG = "vectors.tsv", "metadata.tsv", "projector_config.pbtxt"
_CONFIG_TEXT = f"""\
embeddings {{
  tensor_name: "senses"
  tensor_path: "{_VECTORS}"
  metadata_path: "{_METADATA}"
}}
""".encode()
# The projector's format has no quoting, so these would shift every later label.
_SEPARATORS = str.maketrans({"\t": r"\t", "\n": r"\n", "\r": r"\r"})


def write_projector(
    wv: MultiKeyedVectors,
    folder: StrPath,
    *,
    restrict_vocab: int | None = None,
    labels: bool = False,
) -> None:
    """Write every sense as a point, for `tensorboard --logdir FOLDER`.

    Args:
        wv: The vectors, such as `model.wv`.
        folder: Created if need be, or a smart_open URI. An earlier export in it is replaced.
        restrict_vocab: Export only the senses of this many words from the start.
        labels: Name the points `bank#river`, and not `bank#1`.

    Raises:
        FileExistsError: The folder has projector files that this function did not write.
    """
    if not isinstance(wv, MultiKeyedVectors):
        raise TypeError(f"wv must be MultiKeyedVectors, such as model.wv, not {type(wv).__name__}")
    if restrict_vocab is not None and restrict_vocab < 1:
        raise ValueError(f"restrict_vocab must be at least 1, not {restrict_vocab}")
    if not len(wv := snapshot(wv)):
        raise ValueError("there are no vectors to export; train the model first")
    local = local_path(folder)
    prefix = f"{os.fspath(folder).rstrip('/')}/" if local is None else os.path.join(local, "")
    if local is not None:
        local.mkdir(parents=True, exist_ok=True)
    check_output(prefix + _CONFIG)
    _refuse_foreign_files(prefix)

    words, counts = wv.index_to_key[:restrict_vocab], wv.expandos.get("count")

    def metadata() -> Iterator[bytes]:
        yield b"sense\tword\tprior\tcount\tsenses\tlabel\n"
        for index, word in enumerate(words):
            for sense in (senses := wv.senses(word)):
                count = 0 if counts is None else round(counts[index] * sense.prior)
                name = sense.labelled_key if len(senses) > 1 else word
                key = sense.labelled_key if labels else sense.key
                fields = key, word, f"{sense.prior:.4g}", count, len(senses), name
                line = "\t".join(str(field).translate(_SEPARATORS) for field in fields)
                yield f"{line}\n".encode(errors="backslashreplace")

    row = b"\t".join([b"%.9g"] * wv.vector_size) + b"\n"
    vectors = (row % tuple(sense.vector.tolist()) for word in words for sense in wv.senses(word))
    files = (_VECTORS, vectors), (_METADATA, metadata()), (_CONFIG, [_CONFIG_TEXT])
    write_together(((prefix + name, rows) for name, rows in files), append=False)


def _refuse_foreign_files(prefix: str) -> None:
    if earlier_start(prefix + _CONFIG, len(_CONFIG_TEXT) + 1)[1] != _CONFIG_TEXT:
        for path in (prefix + name for name in (_CONFIG, _VECTORS, _METADATA)):
            if os.path.exists(path) or earlier_start(path, 1)[0]:
                raise FileExistsError(
                    f"{path} is not from an earlier export of senses; choose another folder"
                )
