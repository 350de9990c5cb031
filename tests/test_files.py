import pytest

from mlnparse import InputError, LimitError
from mlnparse.files import decode, read_lines, read_text, read_xml
from tests.essays import CASES_FOLDER, ENGLISH, JAPANESE

ESSAY = "\r\n".join(JAPANESE)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((ESSAY, encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp932")),
        ("\ufeff" + ESSAY, "utf-16-be"),
        (JAPANESE[0], "euc_jp"),
        (JAPANESE[0], "iso2022_jp"),
        (ENGLISH[0] + " It’s a “café” idea – really.", "cp1252"),
        (ENGLISH[0] + " It’s a “good” idea.", "cp932"),
        (ENGLISH[0], "utf-16-le"),
        ("Red \x1b[31mtext\x1b[0m.", "ascii"),
    ],
)
def test_encodings_are_detected(text, encoding):
    assert decode(text.encode(encoding), "essay") == text.removeprefix("\ufeff")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_unmarked_utf_16_is_never_misread(encoding):
    with pytest.raises(InputError, match="--encoding"):
        decode(ESSAY.encode(encoding), "essay")
    assert decode(ESSAY.encode(encoding), "essay", encoding) == ESSAY


def test_shift_jis_means_what_windows_writes():
    assert decode("①髙".encode("cp932"), "essay", "Shift_JIS") == "①髙"


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), None, "binary"),
        (ESSAY.encode("cp932"), "utf-8", "at byte 0"),
        (ESSAY.encode()[:-1], None, "damaged"),
        (b"text", "klingon", "not the name of an encoding"),
    ],
)
def test_bad_bytes_are_refused(data, encoding, message):
    with pytest.raises(InputError, match=message):
        decode(data, "essay", encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "cp932"])
def test_the_encoding_may_show_only_late_in_a_file(tmp_path, encoding):
    lines = ["plain words\n"] * 30_000 + [JAPANESE[1]]
    (tmp_path / "a").write_bytes("".join(lines).encode(encoding))
    assert list(read_lines(tmp_path / "a")) == lines


def test_missing_and_oversized_files(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_text(tmp_path / "a")
    (tmp_path / "a").write_text("four")
    with pytest.raises(LimitError):
        read_text(tmp_path / "a", limit=3)


def test_xml_entities_are_refused(tmp_path):
    (tmp_path / "a").write_text('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>')
    with pytest.raises(InputError, match="entities"):
        read_xml(tmp_path / "a")


@pytest.mark.parametrize("top", ["山田太郎", "Name: 林 蓮", "3年2組　佐藤さくら", "José García", "Zoë"])
def test_a_name_above_a_long_english_essay(top):
    text = "\r\n".join([top, *ENGLISH * 5])
    assert decode(text.encode("cp1252" if max(top) < "\u0100" else "cp932"), "essay") == text


def test_the_reported_name_in_cp932():
    assert read_text(CASES_FOLDER / "name_cp932.txt").startswith("山田太郎")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_whose_bytes_look_like_plain_lines(encoding):
    text = "上あい上かき上く" * 9
    assert decode(("\ufeff" + text).encode(encoding), "essay") == text
