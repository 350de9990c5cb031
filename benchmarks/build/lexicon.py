"""The words that count as correctly spelt: python -m benchmarks.build.lexicon [--dict DIR]

They are SCOWL's, from Debian's wamerican-large and wbritish-large 2020.12.07. Stored models depend on the
shipped file, so other words need a new feature set.
"""

import argparse
from pathlib import Path
from unicodedata import normalize

import numpy as np
from safetensors.numpy import save_file

from mlnparse.text.spelling import LEXICON, SHORTEST, hashed

LISTS = ("american-english-large", "british-english-large")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--dict", type=Path, default=Path("/usr/share/dict"))
    folder = options.parse_args().dict
    words = {word.lower() for name in LISTS for word in (folder / name).read_text("utf-8").split()}
    unaccented = {normalize("NFKD", word).encode("ascii", "ignore").decode() for word in words}
    kept = [word for word in unaccented if word.isalpha() and len(word) >= SHORTEST]
    save_file({"keys": np.unique(hashed(kept))}, LEXICON)
    print(len(kept), "words")


if __name__ == "__main__":
    main()
