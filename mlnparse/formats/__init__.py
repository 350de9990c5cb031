"""One module a file format, behind one way to read documents and one to write them."""

from mlnparse.formats.inputs import input_files, refuse_overwrite
from mlnparse.formats.output import OUTPUT_FORMATS, open_writer, output_format
from mlnparse.formats.reading import read_documents
from mlnparse.formats.writers import Writer

__all__ = [
    "OUTPUT_FORMATS",
    "Writer",
    "input_files",
    "open_writer",
    "output_format",
    "read_documents",
    "refuse_overwrite",
]
