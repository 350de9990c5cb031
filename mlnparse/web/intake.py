"""From uploads, pasted text or a folder to the essays of a class, with every file accounted for."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from werkzeug.datastructures import FileStorage

from mlnparse.errors import InputError, LimitError
from mlnparse.formats import Failure, Inputs
from mlnparse.formats.columns import find_column
from mlnparse.formats.inputs import CLUTTER
from mlnparse.text.document import Document
from mlnparse.text.plain import visible
from mlnparse.web.edits import mark_from
from mlnparse.web.store import MOST_ESSAYS, Store, digest_of

# The start of the name of each folder that holds files for the length of one request.
SCRATCH = ".mlnparse-scratch-"
MOST_CHARACTERS = 100_000_000

_UNSAFE = re.compile(
    r'[\x00-\x1f<>:"|?*\ud800-\udfff]|^\.+$|(?i:^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)))'
)
_DEEPEST, _LONGEST_NAME = 8, 80


@dataclass
class Intake:
    """Each essay, with its error if it could not be read; and a note on all else."""

    essays: list[tuple[Document, str | None]] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def read(self, path: Path, root: Path, options: Mapping[str, str]) -> None:
        """Read a file or folder as `parse` does. Messages give paths from `root`."""

        def plain(message: object) -> str:
            return visible(str(message).replace(f"{root}{os.sep}", "").replace(f"{root}: ", ""))

        def skip(note: object) -> None:
            self.skipped.append(plain(note))

        given = {name: options.get(name) or None for name in ("text_column", "sheet", "encoding")}
        characters = 0
        try:
            for item in Inputs(path, on_skip=skip, **given):
                if isinstance(item, Failure):
                    self.essays.append((Document("", item.id, meta=item.meta or {}), plain(item.error)))
                    continue
                self.essays.append((item, None))
                characters += len(item.text)
                if len(self.essays) > MOST_ESSAYS or characters > MOST_CHARACTERS:
                    raise LimitError(f"up to {MOST_ESSAYS:,} texts can be kept together; split them up")
        except LimitError:
            raise
        except InputError as error:  # nothing in it is an essay
            skip(error)

    def read_uploads(self, uploads: Iterable[FileStorage], folder: Path, options: Mapping[str, str]) -> None:
        with TemporaryDirectory(prefix=SCRATCH, dir=folder) as scratch:
            root, saved = Path(scratch), []
            for upload in uploads:
                parts = [_safe(part) for part in re.split(r"[/\\]", upload.filename or "") if part]
                if any(map(CLUTTER.match, parts)):
                    self.skipped.append(f"{'/'.join(parts)}: a hidden or system file")
                elif parts:
                    upload.save(path := _free_path(root, parts[-_DEEPEST:]))
                    saved.append(path)
            tops = list(root.iterdir())
            if saved:
                # A lone file is read whatever it looks like, as one named on the command line is.
                self.read(tops[0] if len(tops) == 1 else root, root, options)

    def take_marks(self, column: str) -> None:
        """Make a table's column the teacher's marks."""
        columns = list(dict.fromkeys(name for document, _ in self.essays for name in document.meta))
        name = find_column(column, columns, "the marks")
        for place, (document, error) in enumerate(self.essays):
            try:
                mark = mark_from(document.meta.get(name))
            except InputError as fault:
                raise InputError(f"{document.id}: {fault}") from None
            if mark is not None:
                corrections = replace(document.corrections, mark=mark)
                self.essays[place] = replace(document, corrections=corrections), error

    def add_to(self, store: Store, class_id: int) -> list[int]:
        """Save the essays, as yet unanalysed, under the class's question unless they state their own."""
        question, essays = store.class_(class_id)["question"], []
        for document, error in self.essays:
            lacks = question and not document.meta.get("question")
            meta = {**document.meta, "question": question} if lacks else document.meta
            essays.append((replace(document, meta=meta, inference=None), error))
        with store.transaction():
            added = store.add_essays(class_id, essays, self.skipped)
            twice = [document.id for (document, _), own in zip(essays, added, strict=True) if own is None]
            store.add_essays(class_id, (), [f"{name}: it was added already" for name in twice])
        return [own for own in added if own is not None]


def read_folder(store: Store, task: str) -> None:
    """Add what is new in the folder of the work to a class of its name. What was deleted stays so."""
    folder, intake = store.path.parent, Intake()
    if all(CLUTTER.match(path.name) for path in folder.iterdir()):
        return
    intake.read(folder, folder, {})
    with store.transaction():
        intake.essays = [(d, e) for d, e in intake.essays if store.is_new(digest_of(d.id or "", d.text))]
        intake.skipped = [note for note in intake.skipped if store.is_new(digest_of(note))]
        known = store.value("SELECT id FROM classes WHERE id = ?", store.setting(f"folder for {task}"))
        if intake.essays or intake.skipped:
            class_id = known or store.add_class(visible(folder.name), task, "")
            store.set(f"folder for {task}", str(class_id))
            intake.add_to(store, class_id)


def _safe(name: str) -> str:
    """One part of a path, which stays in its folder on every system."""
    stem, suffix = os.path.splitext(_UNSAFE.sub("_", name))
    return stem.encode()[: 2 * _LONGEST_NAME].decode(errors="ignore") + suffix[:10]


def _free_path(root: Path, parts: list[str]) -> Path:
    """Two uploads may have one name."""
    path = root
    for depth, part in enumerate(parts, 1):
        stem, suffix = os.path.splitext(part)
        own, copy = path / part, 1
        while own.exists() and (depth == len(parts) or not own.is_dir()):
            copy += 1
            own = path / f"{stem} ({copy}){suffix}"
        path = own
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
