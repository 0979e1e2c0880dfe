"""`mpsg train`."""

from mpsg_gensim.cli import _train_options
from mpsg_gensim.cli._parser import Arguments, NotedFlag, Parser, UsageError


def add_commands(parser: Parser) -> None:
    """Add `train`."""
    command = parser.add_command("train", train)
    command.usage = "%(prog)s CORPUS... -o MODEL [options]"
    command.add_argument(
        "corpus",
        nargs="*",
        metavar="CORPUS",
        help="files, compressed or not, with a passage on each line or in each row of a table; "
        "folders; or the name of a gensim.downloader corpus such as text8",
    )
    command.add_argument(
        "-o",
        "--output",
        "-output",
        action=NotedFlag,
        required=True,
        metavar="MODEL",
        help="where to save the model",
    )
    command.add_argument(
        "--from",
        "-pretrainedVectors",
        dest="source",
        metavar="FILE",
        help="add senses to a trained gensim model, or start from word2vec or GloVe vectors",
    )
    command.add_unicode_errors()
    command.add_argument(
        "--paper", action="store_true", help="use the algorithm and settings of Tian et al. (2014)"
    )
    command.add_json()
    command.add_document_options()
    _train_options.add_settings(command)
    long_runs = command.add_argument_group("long runs")
    long_runs.add_argument(
        "--checkpoint",
        metavar="DIR",
        help="save the state of training in this folder, and go on from there if it was stopped",
    )
    long_runs.add_argument(
        "--checkpoint-minutes",
        type=float,
        metavar="X",
        help="save this often, and after each epoch (default: 15)",
    )
    long_runs.add_argument(
        "--mpi", action="store_true", help="share the work among the ranks that mpiexec started"
    )


def train(arguments: Arguments) -> None:
    """Learn words and their senses from text."""
    names = _train_options.corpus_names(arguments)
    settings = _train_options.model_settings(arguments) | _checkpoint_settings(arguments)
    if arguments.mpi and arguments.source:
        raise UsageError("--mpi trains a new model; leave out --from, or --mpi")

    from mpsg_gensim.cli._training_run import run_on_ranks, run_training

    (run_on_ranks if arguments.mpi else run_training)(arguments, names, settings)


def _checkpoint_settings(arguments: Arguments) -> dict[str, object]:
    given = {name: vars(arguments)[name] for name in ("checkpoint", "checkpoint_minutes")}
    if arguments.checkpoint is None and arguments.checkpoint_minutes is not None:
        raise UsageError("--checkpoint-minutes needs a folder; add --checkpoint DIR")
    return {name: value for name, value in given.items() if value is not None}
