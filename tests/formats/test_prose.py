import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from mlnparse import InputError, LimitError
from mlnparse.formats import read_documents
from tests.essays import JAPANESE


def read(path):
    (document,) = read_documents(path)
    return document


def test_a_word_file_is_its_body(tmp_path):
    word = docx.Document()
    word.sections[0].header.paragraphs[0].text = "三年二組"
    word.add_heading("図書室を開けよう。", 0)
    for paragraph in JAPANESE:
        word.add_paragraph(paragraph[:5]).add_run(paragraph[5:]).bold = True
    word.save(tmp_path / "a.docx")
    document = read(tmp_path / "a.docx")
    assert (document.text, document.meta) == ("\n".join(JAPANESE), {"title": "図書室を開けよう。"})


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


@pytest.mark.parametrize(
    ("inner", "shown"),
    [
        (f"<w:ins>{run('賛成')}</w:ins><w:del><w:r><w:delText>反対</w:delText></w:r></w:del>", "賛成"),
        (
            f"<w:r><w:ruby><w:rt>{run('さんせい')}</w:rt><w:rubyBase>{run('賛成')}</w:rubyBase></w:ruby></w:r>",
            "賛成",
        ),
        (f"<w:sdt><w:sdtContent>{run('賛成')}</w:sdtContent></w:sdt>", "賛成"),
        (f"<w:hyperlink>{run('賛成')}</w:hyperlink>", "賛成"),
        ("<w:r><w:rPr><w:vanish/></w:rPr><w:t>隠れた</w:t></w:r>", ""),
        ("<w:r><w:br/></w:r>", "\n"),
    ],
    ids=["tracked changes", "ruby", "a form field", "a link", "hidden text", "a line break"],
)
def test_a_word_file_reads_as_it_is_shown(tmp_path, inner, shown):
    word = docx.Document()
    word.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{run('私は')}{inner}{run('だ。')}</w:p>"))
    word.save(tmp_path / "a.docx")
    assert read(tmp_path / "a.docx").text == f"私は{shown}だ。"


def test_an_essay_in_a_word_table(tmp_path):
    word = docx.Document()
    word.add_table(1, 1).cell(0, 0).text = JAPANESE[1]
    word.save(tmp_path / "a.docx")
    assert read(tmp_path / "a.docx").text == JAPANESE[1]


@pytest.mark.parametrize(
    ("data", "message"), [(b"", "empty"), (b"plain text", "damaged"), (b"\xd0\xcf\x11\xe0rest", "password")]
)
def test_files_that_are_not_word_files(tmp_path, data, message):
    (tmp_path / "a.docx").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.docx")


def test_a_small_file_that_swells_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 20 * 2**20)
    with pytest.raises(LimitError, match="unpacks to 20 MB"):
        read(tmp_path / "a.docx")


def test_markdown_is_the_text_that_it_shows(tmp_path):
    (tmp_path / "a.md").write_text(
        "---\nauthor: Ann\n---\n# Lanes\n\nWe *need* [lanes](lanes.html).<!-- draft -->\n\n"
        "    2 < 3 &amp; so on.\n\n**「制服」**は要る。\n\n1. First.\n",
        "utf-8",
        newline="\r\n",
    )
    expected = ["Lanes", "We need lanes.", "2 < 3 & so on.", "「制服」は要る。", "1. First."]
    assert read(tmp_path / "a.md").text.split("\n\n") == expected
