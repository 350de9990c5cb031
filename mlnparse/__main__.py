"""`python -m mlnparse`."""

from mlnparse.cli import run

if __name__ == "__main__":
    run()
