"""The workbench: a local page on which to correct analyses, mark essays and hand them back."""
