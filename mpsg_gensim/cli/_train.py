"""`mpsg train`."""

from mpsg_gensim.cli import _train_options
from mpsg_gensim.cli._parser import Arguments, Parser


def add_commands(parser: Parser) -> None:
    """Add `train`."""
    command = parser.add_command("train", train)
    command.usage = "%(prog)s CORPUS... -o MODEL [options]"
    command.add_argument(
        "corpus",
        nargs="*",
        metavar="CORPUS",
        help="text with a sentence or paragraph on each line: files, compressed or not, folders, "
        "or the name of a gensim.downloader corpus such as text8",
    )
    command.add_argument(
        "-o", "--output", "-output", required=True, metavar="MODEL", help="where to save the model"
    )
    command.add_argument(
        "--from",
        "-pretrainedVectors",
        dest="source",
        metavar="FILE",
        help="add senses to a trained gensim model, or start from word2vec or GloVe vectors",
    )
    command.add_argument(
        "--paper", action="store_true", help="use the algorithm and settings of Tian et al. (2014)"
    )
    command.add_json()
    _train_options.add_settings(command)


def train(arguments: Arguments) -> None:
    """Learn words and their senses from text."""
    names = _train_options.corpus_names(arguments)
    settings = _train_options.model_settings(arguments)

    from mpsg_gensim.cli._training_run import run_training

    run_training(arguments, names, settings)
