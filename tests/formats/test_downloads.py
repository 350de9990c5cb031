"""What teachers download: archives, web pages and PDFs."""

import io
import random
import zipfile

import pytest

from mlnparse import InputError, LimitError
from mlnparse.formats import Failure, Inputs, read_documents
from mlnparse.formats import pdf as pdf_reader
from tests.essays import CASES_FOLDER, ENGLISH, JAPANESE
from tests.formats.pdfs import pdf, typeset


def packed(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def items(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    return list(Inputs(tmp_path / name))


@pytest.mark.parametrize(
    ("names", "pupils"),
    [
        (
            ["Ann Lee_1_assignsubmission_file_a.txt", "山田 花子_22_assignsubmission_file/a.txt"],
            ["Ann Lee", "山田 花子"],
        ),
        (["chanbo_LATE_4455_987654_my_essay.txt", "leeann_4456_text.html"], ["chanbo", "leeann"]),
        (["Essay 1/Ann Lee - Lanes.txt", "Essay 1/山田花子 - Lanes.txt"], ["Ann Lee", "山田花子"]),
        (["essay_2025_0401_a.txt", "Lanes - final.txt"], [None, None]),
    ],
    ids=["Moodle", "Canvas", "Classroom", "no platform"],
)
def test_the_pupil_is_named_by_the_file(tmp_path, names, pupils):
    found = items(tmp_path, "a.zip", packed(dict.fromkeys(names, "An essay.")))
    assert [(item.id, item.meta.get("pupil"), item.text) for item in found] == [
        (name, pupil, "An essay.") for name, pupil in zip(names, pupils, strict=True)
    ]


@pytest.mark.parametrize("encoding", ["cp932", "utf-8"])
def test_japanese_names_that_the_archive_does_not_mark(tmp_path, encoding):
    name = "発表/山田太郎.txt"  # in cp932, 表 ends in the byte of a backslash
    stand_in = "x" * len(name.encode(encoding))
    data = packed({stand_in: "An essay."}).replace(stand_in.encode(), name.encode(encoding))
    assert [item.id for item in items(tmp_path, "a.zip", data)] == [name]


def test_an_archive_writes_nothing_wherever_its_names_point(tmp_path):
    (tmp_path / "in").mkdir()
    found = items(tmp_path / "in", "a.zip", packed({"../up.txt": "One.", f"{tmp_path}/abs.txt": "Two."}))
    assert sorted(item.text for item in found) == ["One.", "Two."]
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.zip", "in"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.zip", packed({"b.zip": packed({"c.txt": "One."})}), "unpack it"),
        (
            "a.zip",
            packed({"a_1_link.html": '<meta http-equiv="Refresh" content="0; url=x">Go'}),
            "only a link",
        ),
        ("a.zip", packed({"Ann_1_assignsubmission_file_/": ""}), "no files"),
        ("a.zip", packed({"Ann_1_assignsubmission_file_/talk.mp3": "x"}), "not read"),
        ("a.html", b'<img src="essay.png">', "photo or a scan"),
        ("a.html", b"<a " * 10_000, "damaged"),
        ("a.pdf", pdf([None, None]), "photo or a scan"),
        ("a.pdf", b"%PDF-1.4 and no more", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named_as_what_it_is(tmp_path, name, data, cause):
    (failure,) = items(tmp_path, name, data)
    assert cause in str(failure.error)


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf_reader, "MAX_PAGES", 2)
    for name, data in (
        ("a.zip", packed({"a.txt": b" " * 20 * 2**20})),
        ("a.zip", packed({f"{n}{'x' * 60_000}": "" for n in range(120)})),
        ("a.pdf", pdf([[]] * 3)),
    ):
        (failure,) = items(tmp_path, name, data)
        assert isinstance(failure.error, LimitError)


ESSAY = [f"{paragraph[:-1]} in year {year}." for year in "ABCD" for paragraph in ENGLISH]
FURNITURE = {
    "none": lambda page, count: [],
    "page numbers": lambda page, count: [(300, 40, str(page))],
    "a running header": lambda page, count: [(480, 750, f"Lee {page}")],
    "a header and a footer": lambda page, count: [(72, 750, "Cycle lanes"), (280, 40, f"Page {page} of 3")],
    "line numbers": lambda page, count: [(40, 700 - 20 * at, str(at + 1)) for at in range(count)],
}


@pytest.mark.parametrize("furniture", FURNITURE)
def test_a_pdf_gives_its_paragraphs(tmp_path, furniture):
    (document,) = items(tmp_path, "a.pdf", pdf(typeset(ESSAY, FURNITURE[furniture])))
    assert document.text.split("\n") == ESSAY
    assert ("page_headers" in document.meta) == ("header" in furniture)


def test_a_scanned_page_among_others_is_named(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf([*typeset(ENGLISH), None]))
    notes = []
    (document,) = read_documents(tmp_path / "a.pdf", on_skip=notes.append)
    assert document.meta == {"pages_without_text": "2"} and "page 2 has only pictures" in notes[0]


def test_a_pdf_that_swells_or_takes_too_long_is_refused(tmp_path, monkeypatch):
    (document,) = items(tmp_path, "a.pdf", pdf(typeset(ENGLISH), padding=2**20))
    assert document.text == "\n".join(ENGLISH)
    (failure,) = items(tmp_path, "a.pdf", pdf(typeset(ENGLISH) * 3, padding=6 * 2**20))
    assert isinstance(failure.error, LimitError) and "unpacks to more than 8 MB" in str(failure.error)
    monkeypatch.setattr(pdf_reader, "MAX_SECONDS", -1)
    (failure,) = items(tmp_path, "a.pdf", pdf(typeset(ENGLISH)))
    assert isinstance(failure.error, LimitError) and "seconds to read" in str(failure.error)


@pytest.mark.parametrize("name", ["across.pdf", "down.pdf"])
def test_japanese_printed_by_a_browser_with_ruby_and_page_numbers(name):
    (document,) = read_documents(CASES_FOLDER / name)
    assert document.text.split("\n") == JAPANESE


SOUND = {
    "a.zip": packed({"a_1_assignsubmission_file_/a.txt": ENGLISH[0], "b.html": "<p>One.", "c/": ""}),
    "a.pdf": pdf(typeset(ENGLISH, FURNITURE["line numbers"], 5)),
    "a.html": "<h1>T</h1><p hidden>a<p><ruby>字<rt>じ</ruby>&amp;<![if x]><!-- c --><pre>b".encode(),
}


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at, other = rng.randrange(len(data)), rng.randrange(len(data))
        scrap = rng.choice([rng.randbytes(1), b"\0", b"\xff\xff", b"9", b"-", b"<", data[other : other + 9]])
        data[at : at + rng.choice([len(scrap), len(scrap), 0, 5])] = scrap
    return bytes(data)


def assert_sound(found):
    for item in found:
        assert isinstance(item.error, InputError) if isinstance(item, Failure) else item.text.encode()


@pytest.mark.parametrize("name", SOUND)
def test_a_damaged_download_gives_text_or_our_errors(tmp_path, name):
    rng = random.Random(0)
    for _ in range(400):
        try:
            assert_sound(items(tmp_path, name, damaged(SOUND[name], rng)))
        except InputError as error:
            assert "found no texts" in str(error)


@pytest.mark.parametrize("name", ["symex.docx", "altchunk_part.docx", "vanish_style.docx", "uncached.xlsx"])
def test_a_damaged_part_of_an_office_file_gives_text_or_our_errors(tmp_path, name):
    rng = random.Random(0)
    with zipfile.ZipFile(CASES_FOLDER / name) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    for part in rng.choices(list(parts), k=100):
        found = items(tmp_path, name, packed(parts | {part: damaged(parts[part], rng)}))
        assert found
        assert_sound(found)
