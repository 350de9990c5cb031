"""Text measured and broken in terminal cells. `textwrap` counts characters; Rich breaks only at spaces."""

import re
import unicodedata
from functools import lru_cache

_WIDE = "\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff9f\U0001f300-\U0003ffff"
_OPENING = "「『（［｛〈《【〔"
_CLOSING = "、。，．・：；？！ー々」』）］｝〉》】〕ぁぃぅぇぉっゃゅょァィゥェォッャュョ"
_JOINING = "\u0300-\u036f\u3099\u309a\ufe00-\ufe0f\U0001f3fb-\U0001f3ff\U000e0100-\U000e01ef"
# What stays on one line: a wide character or a word, with the marks that may not start or end a line.
_PIECE = re.compile(
    f"[{_OPENING}]*(?:[^ {_WIDE}]+|[{_WIDE}](?:\u200d[{_WIDE}])*)[{_CLOSING}{_JOINING}]* *| +"
)


@lru_cache(maxsize=8192)
def _character_cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def cells(text: str) -> int:
    """The width of a line of text in a terminal."""
    return len(text) if text.isascii() else sum(map(_character_cells, text))


def wrap(text: str, width: int) -> list[str]:
    """Lines of at most `width` cells, of which there is at least one. Only spaces at a break are dropped."""
    if cells(text) <= width:
        return [text]
    lines, line, used = [], "", 0
    for piece in _PIECE.findall(text):
        for part in piece if 2 * len(piece) > width and cells(piece.rstrip(" ")) > width else (piece,):
            size = cells(part)
            if used + size > width and line and used + cells(part.rstrip(" ")) > width:
                if part == " ":
                    continue
                lines.append(line.rstrip(" "))
                line, used = "", 0
            line += part
            used += size
    return [*lines, line.rstrip(" ")]
