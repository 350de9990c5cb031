"""Markdown as the plain text that it shows."""

import re
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from mlnparse.files import MAX_DOCUMENT_BYTES, read_text
from mlnparse.formats.prose import join_paragraphs
from mlnparse.text.document import Document

_YAML_HEADER = re.compile(r"\A---[ \t]*\n[\w-]+:.*\n(?:.*\n){0,100}?(?:---|\.\.\.)[ \t]*\n")
# CommonMark does not see emphasis that touches Japanese punctuation, as in **「制服」**は.
_MISSED_EMPHASIS = re.compile(r"\*\*(?=\S)([^*\n]+)\*\*")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)


def read(path: Path, encoding: str | None = None) -> Document:
    """The text without markup, pictures, comments and YAML header, with a blank line between paragraphs."""
    source = re.sub("\r\n?", "\n", read_text(path, encoding, MAX_DOCUMENT_BYTES))
    source = _COMMENT.sub("", _YAML_HEADER.sub("", source))
    lines = source.split("\n")
    paragraphs, opener, number = [], "", ""
    for token in _parser().parse(source):
        if token.type == "inline":
            # The parser drops the ideographic space that indents a Japanese paragraph.
            indented = opener == "paragraph_open" and token.map and lines[token.map[0]].startswith("\u3000")
            text = _plain(token).strip()
            paragraphs.append((number + ("\u3000" if indented else "") + text, opener == "heading_open"))
            number = ""
        elif token.type == "fence":
            paragraphs.append((token.content.rstrip("\n"), False))
        elif token.type == "list_item_open" and token.info:
            number = f"{token.info}{token.markup} "
        opener = token.type
    return join_paragraphs([paragraph for paragraph in paragraphs if paragraph[0].strip()], "\n\n")


@cache
def _parser() -> MarkdownIt:
    # An indented paragraph is prose here, not code; and "a <b" or a typed tag is the writer's text.
    return MarkdownIt("commonmark", {"html": False}).disable("code")


def _plain(inline: Token) -> str:
    pieces = []
    for token in inline.children or ():
        if token.type in ("text", "code_inline"):
            pieces.append(token.content)
        elif token.type in ("softbreak", "hardbreak"):
            pieces.append("\n")
    return _MISSED_EMPHASIS.sub(r"\1", "".join(pieces))
