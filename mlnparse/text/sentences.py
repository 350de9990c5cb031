"""A text's sentences: all of them, or those of the essay in it."""

from mlnparse.text.front_matter import essay_body
from mlnparse.text.splitter import split_sentences

__all__ = ["essay_body", "split_sentences"]
