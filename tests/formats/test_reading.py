import io
import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlnparse import Document, InputError, LimitError
from mlnparse.files import MAX_DOCUMENT_BYTES
from mlnparse.formats import Failure, Inputs, read_documents
from tests.essays import JAPANESE

RECORDS = [{"id": "a", "text": JAPANESE[1]}, {"id": "b", "text": "One\u2028line."}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def folder(path, files):
    for name, text in files.items():
        (path / name).parent.mkdir(exist_ok=True)
        (path / name).write_text(text, "utf-8")
    return path


def test_a_folder_is_read_in_natural_order_without_its_clutter(tmp_path):
    clutter = ["~$10.docx", ".hidden.txt", ".git/a.txt", "__MACOSX/a.txt", "Thumbs.db"]
    files = dict.fromkeys(["10.txt", "2.TXT", "3A/1.md", "J. Smith", *clutter], "An essay.")
    others = {
        "marks.csv": "file,mark\n10.txt,3\n",
        "README.md": "Notes.",
        "run.py": "pass",
        "2.backup-1.txt": "Old.",
    }
    notes = []
    inputs = Inputs(folder(tmp_path, files | others), on_skip=notes.append)
    assert [item.id for item in inputs] == ["2.TXT", "3A/1.md", "10.txt", "J. Smith"]
    assert {note.split(": ")[0] for note in notes} == {str(tmp_path / name) for name in others}


def test_a_file_that_may_hold_an_essay_is_never_passed_over(tmp_path):
    files = {"a.rtf": "{", "b.txt": " \n", "c.txt": "An essay.", "d.JPG": "x"}
    first, second, third, fourth = Inputs(folder(tmp_path, files))
    assert "save it as .docx" in str(first.error) and "empty" in str(second.error)
    assert third.text == "An essay." and "photo or a scan" in str(fourth.error)


def test_files_of_one_name_get_ids_of_their_own(tmp_path):
    folder(tmp_path, {"3A/1.txt": "One.", "3B/1.txt": "Two."})
    assert len({document.id for document in read_documents([tmp_path / "3A", tmp_path / "3B"])}) == 2


def test_a_brat_pair_is_one_document_but_its_text_alone_is_raw(tmp_path):
    folder(tmp_path, {"a.txt": "We stay. It rains.", "a.ann": "T1\tClaim 0 7\tWe stay\n"})
    for paths, spans in ((tmp_path, 1), (sorted(tmp_path.iterdir()), 1), (tmp_path / "a.txt", 0)):
        assert [len(document.units) for document in read_documents(paths)] == [spans]


def test_missing_paths_and_empty_folders_are_refused_at_once(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        Inputs(tmp_path / "a.txt")
    with pytest.raises(InputError, match="no files to read"):
        Inputs(tmp_path)


def test_an_oversized_document_is_refused(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a" * (MAX_DOCUMENT_BYTES + 1))
    with pytest.raises(LimitError, match="16 MB"):
        list(read_documents(tmp_path / "a.txt"))


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(
    "data",
    [
        LINES.encode(),
        LINES.encode("utf-16"),
        ("\n" + LINES.replace("\n", "\r\n\r\n")).encode("utf-8-sig"),
        LINES.replace("\u2028", "\\u2028").encode("cp932"),
        json.dumps(RECORDS, indent=2).encode(),
    ],
    ids=["UTF-8", "UTF-16", "blank lines", "Shift_JIS", "an array"],
)
def test_forms_of_records(tmp_path, monkeypatch, data, piped):
    (tmp_path / "a.jsonl").write_bytes(data)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    found = read_documents("-" if piped else tmp_path / "a.jsonl")
    assert [{"id": document.id, "text": document.text} for document in found] == RECORDS


def test_standard_input_may_hold_a_text_or_a_table(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(JAPANESE[1].encode("cp932"))))
    assert list(Inputs("-")) == [Document(JAPANESE[1], "stdin")]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"id,body\nx,An essay.\n")))
    assert list(Inputs("-", text_column="body")) == [Document("An essay.", "x")]


@pytest.mark.parametrize(
    "line",
    ["{oops", "[1]", '{"id": "x"}', '{"text": " "}', "[" * 5000, '{"text": "a", "n": ' + "9" * 5000 + "}"],
)
def test_a_bad_record_spoils_no_other(tmp_path, line):
    (tmp_path / "a.jsonl").write_text(f'{{"text": "One."}}\n{line}\n{{"text": "Two."}}\n')
    first, failure, last = Inputs(tmp_path / "a.jsonl")
    assert (first.id, last.id) == ("a.jsonl:1", "a.jsonl:3")
    assert isinstance(failure, Failure) and "a.jsonl:2: " in str(failure.error)


SOUND = {
    ".rsd": "# newdoc id = d\n1\tWe stay .\t0\t_\t_\tsid=1|para=para\t0\tROOT\t_\t_\n"
    "2\tIt rains\t0\t_\t_\tsid=2\t1\tcausal-cause_r\t3:causal:0\t_\n"
    "3\tand snows .\t1\t_\t_\tsid=2\t2\tjoint_m\t_\t_\n",
    ".rs3": '<rst><header><rel name="list" type="multinuc"/></header><body><segment id="1">We stay.</segment>'
    '<segment id="2" parent="4" relname="list">It rains.</segment><segment id="3" parent="4" relname="list">'
    'It snows.</segment><group id="4" type="multinuc" parent="1" relname="cause"/></body></rst>',
    ".jsonl": '{"id": 1, "text": "We stay. It rains.", "units": [{"start": 0, "end": 8}]}\n{"text": "Go."}\n',
    ".csv": 'Essays\nid,mark,text\n1,3,"We stay. It rains."\n2,4,"We go, since it is ""fine""."\n',
}
SCRAPS = [*'0123459\t\n\r",;:|<>/{} \0é', "", "span", "-1", "heading", "sep="]


@pytest.mark.parametrize("suffix", SOUND)
@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 300), st.integers(0, 9), st.sampled_from(SCRAPS)), max_size=4))
def test_a_damaged_file_gives_sound_documents_or_our_errors(tmp_path_factory, suffix, edits):
    text, path = SOUND[suffix], tmp_path_factory.getbasetemp() / f"damaged{suffix}"
    for place, length, scrap in edits:
        place %= len(text)
        text = text[:place] + scrap + text[place + length :]
    path.write_bytes(text.encode())
    for item in Inputs(path):
        if isinstance(item, Failure):
            assert isinstance(item.error, InputError) and edits
        else:
            assert Document.from_dict(item.to_dict()).edges == item.edges
