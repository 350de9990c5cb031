"""The text of a rule file: comments, `#include`, statements, and errors that point into it."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from mlnparse.errors import InputError, RuleError
from mlnparse.files import read_text
from mlnparse.logic.syntax import Constant

MAX_CHARACTERS = 50_000_000
MAX_INCLUDES = 1_000

NAME = r"[^\W\d][\w'-]*"
NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
STRING = r'"(?:[^"\\\r\n]|\\.)*"'
CONSTANT = rf"{STRING}|-?\w[\w'-]*"

_COMMENT = re.compile(rf"({STRING})|//[^\r\n]*|/\*.*?\*/|(/\*)", re.DOTALL)
_LINE = re.compile(r"\S[^\r\n]*")
_BREAK = re.compile(r"\r\n?|\n")
_UNFINISHED = re.compile(r"(?:[\^,({\[:]|\sv|=>|:=)$")
_CONTINUES = re.compile(r"[\^,)}\]]|v\s+[^\s=]|<?=>|:=")
_INCLUDE = re.compile(r'#include\s*"([^"\0]+)"')


@dataclass(frozen=True)
class Piece:
    """A run of whole lines from one file."""

    name: str
    text: str
    first_line: int = 1


@dataclass(frozen=True)
class Statement:
    """One statement, with its comments blanked; it stands at `start` in its piece."""

    text: str
    piece: Piece
    start: int

    def place(self, at: int = 0) -> tuple[int, int]:
        """The line and column, from 1, of an offset into the statement."""
        lines = _BREAK.split(self.piece.text[: self.start + at])
        return self.piece.first_line + len(lines) - 1, len(lines[-1]) + 1

    def error(self, message: str, at: int = 0) -> RuleError:
        """An error that gives file, line and column, and shows the line with a caret."""
        line, column = self.place(at)
        position = self.start + at
        before = self.piece.text[position - min(column - 1, 80) : position]
        after = _BREAK.split(self.piece.text[position : position + 80])[0]
        indent = sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in before)
        shown = _printable(before + after)
        heading = _printable(f"{self.piece.name}:{line}:{column}: {message}")
        return RuleError(f"{heading}\n    {shown}\n    {' ' * indent}^")


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\u3000" else " " for c in text)


def nearest(name: object, known: Iterable[object]) -> str:
    """The remedy for a misspelt name."""
    names = [str(other) for other in known]
    lowered = {other.lower(): other for other in names[:5_000]}
    if close := difflib.get_close_matches(str(name).lower(), lowered, n=1):
        return f"did you mean {lowered[close[0]]}?"
    return f"there are {', '.join(names[:12])}{', ...' * (len(names) > 12)}" if names else "there are none"


def read_constant(text: str) -> Constant:
    if text.startswith('"'):
        return re.sub(r"\\(.)", r"\1", text[1:-1])
    return int(text) if re.fullmatch(r"-?\d{1,15}", text) else text


def write_constant(constant: Constant) -> str:
    if not isinstance(constant, str):
        return str(constant)
    if re.fullmatch(NAME, constant) and not constant[0].islower():
        return constant
    return '"' + re.sub(r'(["\\])', r"\\\1", _printable(constant)) + '"'


def write_atom(name: str, args: Iterable[Constant]) -> str:
    """A ground atom as a `.db` file has it."""
    return f"{name}({', '.join(map(write_constant, args))})"


def lines(piece: Piece) -> Iterator[Statement]:
    """Each line that holds more than comments."""
    for match in _LINE.finditer(_without_comments(piece)):
        yield Statement(match[0].rstrip(), piece, match.start())


def statements(piece: Piece) -> list[Statement]:
    """Lines, joined where the break follows or precedes an operator, a comma or a bracket."""
    text = _without_comments(piece)
    spans: list[list[int]] = []
    unfinished = in_braces = False
    for match in _LINE.finditer(text):
        line = match[0].rstrip()
        if spans and (unfinished or in_braces or _CONTINUES.match(line)):
            spans[-1][1] = match.start() + len(line)
        else:
            spans.append([match.start(), match.start() + len(line)])
        unfinished = bool(_UNFINISHED.search(line[-3:]))
        bare = re.sub(STRING, "", line) if '"' in line else line
        in_braces = bare.rfind("{") > bare.rfind("}") or (in_braces and "}" not in bare)
    return [Statement(text[start:end], piece, start) for start, end in spans]


def _without_comments(piece: Piece) -> str:
    def blank(match: re.Match[str]) -> str:
        if match[2]:
            raise Statement("", piece, match.start()).error("this comment is never closed; end it with */")
        return match[1] or re.sub(r"[^\r\n]", " ", match[0])

    return _COMMENT.sub(blank, piece.text)


def with_includes(text: str, name: str) -> list[Piece]:
    """The text with each `#include` replaced by its file, which is looked for beside `name`."""
    pieces: list[Piece] = []
    size = 0

    def add(text: str, name: str, parents: tuple[Path, ...]) -> None:
        nonlocal size
        size += len(text)
        if size > MAX_CHARACTERS:
            raise RuleError(f"{name}: the rules pass the limit of {MAX_CHARACTERS:,} characters")
        done, first_line = 0, 1
        for line in lines(Piece(name, text)) if "#include" in text else ():
            if not (match := _INCLUDE.fullmatch(line.text)):
                continue
            path = Path(name).parent / match[1]
            if path.suffix == ".cpp":
                raise line.error("linked-in C++ functions are not supported; give the values in the .db")
            if not path.is_file():
                raise line.error(f"there is no file {path} to include")
            if path.resolve() in parents:
                raise line.error(f"{path} includes itself; remove this line")
            if len(parents) > 50 or len(pieces) > 2 * MAX_INCLUDES:
                raise line.error(f"more than {MAX_INCLUDES:,} includes, or 50 deep; join the files")
            try:
                included = read_text(path)
            except InputError as error:
                raise line.error(str(error)) from None
            pieces.append(Piece(name, text[done : line.start], first_line))
            add(
                included if included.endswith("\n") else included + "\n",
                str(path),
                (*parents, path.resolve()),
            )
            done, first_line = line.start + len(line.text), line.place()[0]
        pieces.append(Piece(name, text[done:], first_line))

    add(text.removeprefix("\ufeff"), name, ())
    return pieces
