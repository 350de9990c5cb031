import random

import pytest

from mlnparse import Document, InputError
from mlnparse.formats import brat, read_documents
from mlnparse.text.document import Edge, Unit

TEXT = "Cars 🚗\n\nWe should ban cars.\nThey pollute, but buses are slow.\n"
ANNOTATIONS = """T3\tPremise 46 60\tbuses are slow
T1\tClaim 8 26\tWe should ban cars
A1\tStance T1 For
T2\tPremise 28 40\tThey pollute
#1\tAnnotatorNotes T2\tcheck this
R1\tsupports Arg1:T2 Arg2:T1\t
R2\tPartial-Attack Arg1:T3 Arg2:T1
"""
QUOTES = ["We should ban cars", "They pollute", "buses are slow"]


def read(folder, annotations=ANNOTATIONS, text=TEXT, encoding="utf-8"):
    (folder / "a.txt").write_bytes(text.encode(encoding))
    (folder / "a.ann").write_bytes(annotations.encode(encoding))
    return brat.read(folder / "a.ann")


def test_spans_come_in_text_order_with_their_links(tmp_path):
    document = read(tmp_path)
    assert document.units == (
        Unit(8, 26, 1, "Claim", "for"),
        Unit(28, 40, 2, "Premise"),
        Unit(46, 60, 2, "Premise"),
    )
    assert document.edges == (Edge(1, 0, "support"), Edge(2, 0, "Partial-Attack"))
    assert list(read_documents(tmp_path)) == [document]


@pytest.mark.parametrize(
    ("annotations", "text", "encoding"),
    [
        (ANNOTATIONS.replace("\n", "\r\n"), TEXT.replace("\n", "\r\n"), "utf-8"),
        (ANNOTATIONS.replace("\t", "    "), TEXT, "utf-8-sig"),
        (ANNOTATIONS, TEXT, "utf-16"),
    ],
)
def test_files_saved_again_give_the_same_graph(tmp_path, annotations, text, encoding):
    document = read(tmp_path, annotations, text, encoding)
    assert [document.quote(unit) for unit in document.units] == QUOTES
    assert len(document.edges) == 2


@pytest.mark.parametrize("start", [9, 10, 11], ids=["utf-16", "crlf", "crlf and utf-16"])
def test_offsets_may_be_counted_as_other_tools_count(tmp_path, start):
    document = read(tmp_path, f"T1\tClaim {start} {start + 18}\tWe should ban cars")
    assert (document.units[0].start, document.units[0].end) == (8, 26)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("They pollute", "They pollinate", r"a\.ann, line 4: .*'They pollinate'.*'They pollute'"),
        ("46 60", "46 600", r"a\.ann, line 1"),
        ("T2\t", "T1\t", "line 4: T1 is already defined"),
        ("Arg1:T2", "Arg1:T9", "line 6: 'T9' is no span"),
        ("Arg1:T2", "Arg1:T1", "line 6: .* itself"),
        ("8 26", "8", "line 2: .* no brat annotation"),
    ],
)
def test_a_mistake_names_its_file_and_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, ANNOTATIONS.replace(old, new))


def test_the_text_must_be_there(tmp_path):
    (tmp_path / "a.ann").write_text(ANNOTATIONS, "utf-8")
    with pytest.raises(InputError, match=r"a\.txt, is missing"):
        brat.read(tmp_path / "a.ann")


def test_what_is_written_reads_back(tmp_path):
    text = "車は\r\n禁止すべきだ。空気を\t汚すからだ。"
    units = (Unit(0, 10, 0, "主張", "against"), Unit(11, 17, 0, "Premise"))
    written = brat.render(Document(text, units=units, edges=(Edge(1, 0, "attack"),)))
    assert "T1\t主張 0 2;4 10\t車は 禁止すべきだ\n" in written
    document = read(tmp_path, written, text)
    assert [(u.start, u.end, u.label, u.stance) for u in document.units] == [
        (u.start, u.end, u.label, u.stance) for u in units
    ]
    assert document.edges == (Edge(1, 0, "attack"),)


def test_damaged_files_raise_only_our_errors(tmp_path):
    generator, outcomes = random.Random(0), set()
    pieces = [*"\t\n\r ;:-09TRAM#*E\x00\u2028²٣", "9" * 30, "Arg2:T1", "0 0", "26 8", "T1\tX 0 0\t", ""]
    (tmp_path / "a.txt").write_text(TEXT, "utf-8")
    for _ in range(1000):
        annotations = ANNOTATIONS
        for _ in range(generator.randint(1, 3)):
            start = generator.randrange(len(annotations))
            end = start + generator.choice([0, 1, 1, 4, 20])
            annotations = annotations[:start] + generator.choice(pieces) + annotations[end:]
        (tmp_path / "a.ann").write_bytes(annotations.encode())
        try:
            document = brat.read(tmp_path / "a.ann", "utf-8")
        except InputError as error:
            assert "a.ann" in str(error)
            outcomes.add("refused")
        else:
            assert all(document.quote(unit).strip() for unit in document.units)
            brat.render(document)
            outcomes.add("read")
    assert outcomes == {"read", "refused"}
