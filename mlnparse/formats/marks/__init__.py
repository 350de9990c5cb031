"""Raters' marks as teachers keep them: cells, scales, and sheets matched to essays."""
