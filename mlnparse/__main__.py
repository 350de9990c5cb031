"""`python -m mlnparse`."""

import sys

from mlnparse.cli import main

if __name__ == "__main__":
    sys.exit(main())
