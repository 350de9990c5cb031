import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

import mlnparse
from mlnparse import InputError, LimitError
from mlnparse.formats import read_documents
from mlnparse.text.normalise import model_copy
from tests.essays import CASES_FOLDER, JAPANESE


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


def field(code):
    return f"<w:r><w:fldChar/></w:r><w:r><w:instrText>{code}</w:instrText></w:r><w:r><w:fldChar/></w:r>"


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
        (field(r"eq \o\ac(○,1)"), "1"),
        (field(r"eq \o(\s\up 6(株式),\s\do 2(会社))"), "株式会社"),
        (field("PAGE") + run("2"), "2"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F082"/></w:r>', "②"),
    ],
    ids=[
        "tracked changes",
        "ruby",
        "a form field",
        "a link",
        "hidden text",
        "a line break",
        "a circled digit",
        "combined characters",
        "another field",
        "a symbol",
    ],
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


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("ruby-eq", "　町の図書館は、夜九時まで開館すべきである。\n"),
        ("symex", "理由①は費用だ。\n"),
        ("altchunk_part", "First paragraph.\nThe essay is here. It has reasons.\nLast paragraph.\n"),
        ("movefrom_mark", "It starts and ends.\n"),
        ("vanish_style", "Shown. \n"),
    ],
)
def test_reported_word_files(name, start):
    assert (read(CASES_FOLDER / f"{name}.docx").text + "\n").startswith(start)


def seen(path):
    return model_copy(mlnparse.load("discourse-fast")(read(path)))[0]


def test_vertical_manuscript_paper_is_read_by_columns_from_the_right():
    assert seen(CASES_FOLDER / "genko-vertical.docx") == seen(CASES_FOLDER / "ruby-eq.docx")


def test_horizontal_manuscript_paper_is_read_by_rows(tmp_path):
    lines = [f"　{p}"[at : at + 20] for p in JAPANESE for at in range(0, len(p) + 1, 20)]
    word = docx.Document()
    for row, line in zip(word.add_table(len(lines), 20).rows, lines, strict=True):
        for cell, character in zip(row.cells, line, strict=False):
            cell.text = character.strip()
    word.save(tmp_path / "a.docx")
    assert read(tmp_path / "a.docx").text == "\n".join(lines)


def test_a_heading_that_reads_as_a_sentence_is_known_by_its_style(tmp_path):
    first, *rest = JAPANESE
    (tmp_path / "a.md").write_text("\n\n".join([first, "## 場所が足りない。", *rest]), "utf-8")
    (tmp_path / "a.html").write_text("<p>".join([first + "<h2>場所が足りない。</h2>", *rest]), "utf-8")
    (tmp_path / "a.txt").write_text("\n".join(JAPANESE), "utf-8")
    assert seen(tmp_path / "a.md") == seen(tmp_path / "a.html") == seen(tmp_path / "a.txt")


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        (
            "<title>T</title><style>p{}</style><p>We <b>need</b>\n lanes.<script>a<b</script><p>2 &lt; 3",
            "We need lanes.\n2 < 3",
        ),
        ("One.<br><br>Two.<div>&nbsp;</div><ul><li>Three.<li>Four.</ul>", "One.\nTwo.\nThree.\nFour."),
        ("<p>　町の<ruby>図書館<rp>(<rt>としょかん<rp>)</ruby>は\n近い。", "　町の図書館は近い。"),
        ('A<div style="display: none">x<div>y</div>z</div>B<del>c</del>', "A\nB"),
        ("<p hidden>x<p>Shown.", "Shown."),
        ("<span hidden>Never closed.", "Never closed."),
        ("<pre>One.\nTwo.</pre>", "One.\nTwo."),
        ("<![if !supportLists]>1. <![endif]>One.<![odd]>", "1. One."),
    ],
)
def test_a_web_page_is_the_text_that_it_shows(tmp_path, page, shown):
    (tmp_path / "a.html").write_text(page, "utf-8")
    assert read(tmp_path / "a.html").text == shown
