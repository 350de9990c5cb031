"""The document made of a file's paragraphs, for the formats that mark them."""

from itertools import accumulate

from mlnparse.text.document import Document, LeftOut

# Its text, and whether the file marks it as a heading.
Paragraph = tuple[str, bool]

_LONGEST_TITLE = 150


def join_paragraphs(paragraphs: list[Paragraph], separator: str) -> Document:
    """The text, with its headings in `left_out`. A title at the top that ends in a stop is `meta.title`."""
    filled = [index for index, (text, _) in enumerate(paragraphs) if text.strip()]
    # Some writers set a whole essay in a heading's style.
    if 2 * sum(len(text) for text, marked in paragraphs if marked) > sum(len(text) for text, _ in paragraphs):
        paragraphs = [(text, False) for text, _ in paragraphs]
    paragraphs = [(text, marked and 0 < len(text.strip()) <= _LONGEST_TITLE) for text, marked in paragraphs]
    meta = {}
    if len(filled) > 1:
        text, is_heading = paragraphs[filled[0]]
        if is_heading and text.rstrip().endswith(tuple(".!?。．！？")):
            paragraphs, meta = paragraphs[filled[1] :], {"title": text.strip()}
    starts = accumulate((len(text) + len(separator) for text, _ in paragraphs), initial=0)
    headings = tuple(
        LeftOut(start, start + len(text), "heading")
        for start, (text, is_heading) in zip(starts, paragraphs, strict=False)
        if is_heading
    )
    return Document(separator.join(text for text, _ in paragraphs), meta=meta, left_out=headings)
