"""`python -m mpsg_gensim` is the `mpsg` command."""

import sys

from mpsg_gensim.cli import main

if __name__ == "__main__":
    sys.exit(main())
