"""Whatever is in a folder, an archive or a table is parsed, fails by name, or is skipped by name."""

import csv
import random
import re
import zipfile
from collections import Counter

import openpyxl
import pytest

from mlnparse import InputError
from mlnparse.formats import Failure, Inputs
from tests.essays import CASES_FOLDER, ENGLISH, JAPANESE
from tests.formats.pdfs import pdf


def account(path):
    """Every item, and every note of something skipped."""
    notes, items = [], []
    try:
        items.extend(Inputs(path, on_skip=notes.append))
    except InputError as error:
        assert "found no texts" in str(error)
    return items, notes


SUFFIXES = [
    *(
        ".txt",
        ".TXT",
        ".md",
        ".docx",
        ".pdf",
        ".html",
        ".csv",
        ".xlsx",
        ".jsonl",
        ".json",
        ".xml",
        ".rsd",
        ".zip",
    ),
    *(".jpg", ".doc", ".mp3", ".backup-1.txt", "", ". Smith", "/"),
]
CONTENTS = [
    b"",
    ENGLISH[1].encode(),
    JAPANESE[1].encode("cp932"),
    bytes(range(256)),
    b"file,mark\na,3\n",
    b'{"text": "One."}\n',
    pdf([[(72, 700, ENGLISH[3])]]),
    *((CASES_FOLDER / name).read_bytes() for name in ("symex.docx", "jpdate31.xlsx")),
]
PLACES = ["", "3A/", "3A/late/", "山田 花子_7_assignsubmission_file_/"]


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("seed", range(25))
def test_every_file_is_accounted_for(tmp_path, seed, packed):
    rng = random.Random(seed)
    files = {f"{rng.choice(PLACES)}n{n}x{rng.choice(SUFFIXES)}": rng.choice(CONTENTS) for n in range(12)}
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, data in (files | {".DS_Store": b"x", "3A/~$a.docx": b"x"}).items():
            archive.writestr(name, b"" if name.endswith("/") else data)
        archive.extractall(tmp_path / "a")
    items, notes = account(tmp_path / ("a.zip" if packed else "a"))
    said = "\n".join([*(item.id if item.id != "a" else item.text for item in items), *notes])
    said += "\n".join(str(item.error) for item in items if isinstance(item, Failure))
    # A workbook's own ids name its rows, not the file.
    by_own_id = sum(item.id == "a" and not isinstance(item, Failure) for item in items)
    assert len(set(re.findall(r"n\d+x", said))) + by_own_id >= len(files)
    assert "DS_Store" not in said and "~$" not in said


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("seed", range(60))
def test_every_row_and_sheet_is_accounted_for(tmp_path, seed, suffix):
    rng, path = random.Random(seed), tmp_path / f"a{suffix}"
    texts = [*ENGLISH, *JAPANESE, "Yes", "", "I agree. It is cheap.", "Why not? It works."]
    book, expected = openpyxl.Workbook(), []
    for title in ["s0", "s1", "s2"] if suffix == ".xlsx" else ["s0"]:
        header = rng.choice([["name", "essay"], ["氏名", "本文"], ["who", "what"], None])
        rows = rng.sample([["Spring term"], [], ["Class:", "3A"]], rng.randrange(3)) + [header] * bool(header)
        rows += [[f"P{n}", rng.choice(texts)] for n in range(rng.randrange(6))]
        rows += rng.sample([[], header or [], ["Total", 5]], rng.randrange(3))
        sheet = book.create_sheet(title)
        sheet.sheet_state = rng.choice(["visible"] * 4 + ["hidden"])
        for row in rows:
            sheet.append(row)
        expected += [
            (title, n)
            for n, row in enumerate(rows, 1)
            if row and row not in (["name", "essay"], ["氏名", "本文"])
        ]
    if suffix == ".xlsx":
        book.save(path)
    else:
        with path.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows(rows)
    items, notes = account(path)
    if [item.id for item in items] == [path.name]:
        return  # the whole file was refused, with its name
    places = Counter(
        [*(item.id for item in items), *(note.split(": ")[0].rpartition("/")[2] for note in notes)]
    )
    for title, number in expected:
        sheet = f"{path.name}:{title}"
        assert places[sheet] + places[f"{sheet}:{number}"] + places[f"{path.name}:{number}"] >= 1, (
            title,
            number,
        )
    assert max(places.values(), default=1) == 1
