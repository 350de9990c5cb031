"""Bytes to text: how many of 40 real essays of each kind come back whole, by the library that decides."""

import argparse
import json
import random
from collections.abc import Callable
from pathlib import Path

import chardet
import chardetng_py
import charset_normalizer

from mlnparse import InputError
from mlnparse.files import ENCODINGS, decode, named_codec

FAMILY = ["山田", "佐藤", "鈴木", "高橋", "田中", "伊藤", "渡辺", "中村", "林", "森", "吉田", "清水"]
GIVEN = ["太郎", "花子", "蓮", "陽菜", "さくら", "大翔", "結衣", "湊", "葵", "ゆうと"]

DECODERS: dict[str, Callable[[bytes], str]] = {
    "mlnparse": lambda data: decode(data, "essay"),
    "chardet, whole file": lambda data: data.decode(
        chardet.detect(data, include_encodings=ENCODINGS, no_match_encoding="cp932")["encoding"] or "ascii"
    ),
    "charset-normalizer": lambda data: str(
        charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS).best()
    ),
    "chardetng": lambda data: data.decode(named_codec(chardetng_py.detect(data, allow_utf8=True))),
}


def essays(path: Path, encoding: str, rng: random.Random) -> list[str]:
    texts = [json.loads(line)["text"] for line in path.read_bytes().splitlines()]
    return [text.encode(encoding, "ignore").decode(encoding) for text in rng.sample(texts, 40)]


def is_whole(decoder: Callable[[bytes], str], text: str, encoding: str) -> bool:
    try:
        return decoder(text.encode(encoding)) == text
    except (UnicodeError, InputError):
        return False


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    data, rng = options.parse_args().data, random.Random(1)
    english = essays(data / "persuade" / "dev.jsonl", "ascii", rng)
    japanese = essays(data / "ja-learners" / "essays.jsonl", "cp932", rng)
    names = [rng.choice(FAMILY) + rng.choice(["", " ", "　"]) + rng.choice(GIVEN) for _ in english]
    kinds = {
        "English under a Japanese name, cp932": (map("\n".join, zip(names, english, strict=True)), "cp932"),
        "the name on the essay's first line": (map(" ".join, zip(names, english, strict=True)), "cp932"),
        "English with a curly quote, cp1252": ((f"{text} It’s so." for text in english), "cp1252"),
        **{f"Japanese, {encoding}": (japanese, encoding) for encoding in ("cp932", "utf-8", "utf-16")},
    }
    print(f"| Text | {' | '.join(DECODERS)} |\n{'|---' * (len(DECODERS) + 1)}|")
    for kind, (texts, encoding) in kinds.items():
        own = list(texts)
        counts = (sum(is_whole(decoder, text, encoding) for text in own) for decoder in DECODERS.values())
        print(f"| {kind} | {' | '.join(map(str, counts))} |")


if __name__ == "__main__":
    main()
