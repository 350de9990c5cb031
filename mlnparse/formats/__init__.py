"""One module a file format, behind one way to read documents and one to write them."""

from mlnparse.formats.inputs import refuse_overwrite
from mlnparse.formats.reading import Inputs, read_documents
from mlnparse.formats.source import Failure, Item
from mlnparse.formats.writers import Writer

__all__ = ["Failure", "Inputs", "Item", "Writer", "read_documents", "refuse_overwrite"]
