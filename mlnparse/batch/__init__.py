"""Parsing many documents in order, on one core, several or a cluster, into resumable output."""

from mlnparse.batch.output import OUTPUT_FORMATS, open_writer, output_format
from mlnparse.batch.provenance import stamp_of
from mlnparse.batch.stream import parse_all

__all__ = ["OUTPUT_FORMATS", "open_writer", "output_format", "parse_all", "stamp_of"]
