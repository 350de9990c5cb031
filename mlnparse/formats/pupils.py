"""Whose work each file is, by the names that Moodle, Canvas and Google Classroom give their downloads."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from mlnparse.formats.source import Source

# Ann Lee_101_assignsubmission_file_/essay.docx, with or without the folder
_MOODLE = re.compile(r"(?:^|/)([^/]+?)_\d+_assignsubmission_")
# leeann_LATE_1234_56789_essay.docx or leeann_1234_text.html, but not essay_2025_0401_a.docx
_CANVAS = re.compile(
    r"([^\W\d_][^_]*)_(?:late_|LATE_)?(?:(?!20\d\d_)\d{3,}_\d{3,}_|\d+_(?:\d+_)?(?:text|link)\.html$)"
)


def with_pupils(sources: Sequence[Source]) -> list[Source]:
    """The sources, each with its pupil where its name gives one."""
    bases = [posixpath.basename(source.name) for source in sources]
    # Classroom's "Ann Lee - Title.docx" is known by a title that several files share.
    titles = Counter(_title(base) for base in set(bases))
    found = []
    for source, base in zip(sources, bases, strict=True):
        match = _MOODLE.search(source.name) or _CANVAS.match(base)
        shared = _title(base) and titles[_title(base)] > 1
        pupil = match[1] if match else base.partition(" - ")[0] if shared else None
        found.append(replace(source, pupil=pupil) if pupil and source.in_folder else source)
    return found


def _title(name: str) -> str:
    return posixpath.splitext(name.partition(" - ")[2])[0]
