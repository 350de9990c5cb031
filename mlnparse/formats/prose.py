"""The document made of a file's paragraphs, for the formats that mark them."""

from mlnparse.text.document import Document

_LONGEST_TITLE = 150


def join_paragraphs(paragraphs: list[tuple[str, bool]], separator: str) -> Document:
    """Join paragraphs, each given with whether it is marked as a heading.

    A heading at the top that ends like a sentence goes to `meta.title`, since as plain text nothing would
    tell it from the essay's first sentence.
    """
    filled = [index for index, (text, _) in enumerate(paragraphs) if text.strip()]
    texts, meta = [text for text, _ in paragraphs], {}
    if len(filled) > 1:
        text, is_heading = paragraphs[filled[0]]
        if is_heading and len(text) <= _LONGEST_TITLE and text.rstrip().endswith(tuple(".!?。．！？")):
            texts, meta = texts[filled[1] :], {"title": text.strip()}
    return Document(separator.join(texts), meta=meta)
