"""The one SQLite file that holds all the work. Every change is a transaction, committed before it is shown.

An essay's `revision` counts a person's changes. A write names the revision that it started from and fails if
that is no longer the latest, so neither a second tab nor the background analysis overwrites anything.
"""

import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from mlnparse.errors import InputError, LimitError, MlnparseError
from mlnparse.formats import jsonl
from mlnparse.report.overview import table_row
from mlnparse.report.wording import Wording
from mlnparse.text.document import Document
from mlnparse.text.names import name_of

MOST_ESSAYS = 20_000

_APPLICATION = int.from_bytes(b"mlnp")
# Item n takes a file from version n to n + 1. Add to the list; never change what is in it.
_MIGRATIONS = (
    """
    CREATE TABLE classes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, task TEXT NOT NULL, question TEXT NOT NULL,
        rules TEXT, revision INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE essays (
        id INTEGER PRIMARY KEY AUTOINCREMENT, class INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
        revision INTEGER NOT NULL DEFAULT 0, waiting INTEGER NOT NULL, error TEXT, name TEXT NOT NULL,
        mark REAL, digest TEXT NOT NULL, summary TEXT, record TEXT NOT NULL, UNIQUE (class, digest)
    );
    CREATE INDEX waiting ON essays (id) WHERE waiting;
    CREATE TABLE history (
        id INTEGER PRIMARY KEY, essay INTEGER NOT NULL REFERENCES essays ON DELETE CASCADE,
        record TEXT NOT NULL
    );
    CREATE INDEX history_of ON history (essay);
    CREATE TABLE skipped (class INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE, note TEXT NOT NULL);
    CREATE TABLE graders (
        class INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE, language TEXT NOT NULL,
        model TEXT NOT NULL, verdict TEXT NOT NULL, description TEXT NOT NULL, arrays BLOB NOT NULL,
        PRIMARY KEY (class, language)
    );
    CREATE TABLE seen (digest TEXT PRIMARY KEY);
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    """,
)
VERSION = len(_MIGRATIONS)


class StaleError(MlnparseError):
    """What was to be changed has been changed elsewhere since it was read."""


class MissingError(MlnparseError):
    """There is no such class or essay."""


@dataclass(frozen=True)
class Essay:
    """It is `waiting` until it has been analysed under its class's latest question and score."""

    id: int
    class_id: int
    revision: int
    waiting: bool
    error: str | None
    document: Document

    @property
    def is_analysed(self) -> bool:
        return self.document.inference is not None and not self.error


def digest_of(*parts: str) -> str:
    return sha256(json.dumps(parts).encode()).hexdigest()


class Store:
    """Threads share it, one at a time."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.RLock()
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        self._database = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
        self._database.row_factory = sqlite3.Row
        try:
            self._open()
        except sqlite3.DatabaseError as error:
            self.close()
            raise InputError(f"{path}: cannot open the work ({error}); serve another folder") from None
        path.chmod(0o600)  # SQLite gives its journal the same

    def _open(self) -> None:
        version = self.value("PRAGMA user_version")
        if self.value("PRAGMA application_id") != _APPLICATION and self.rows("SELECT 1 FROM sqlite_master"):
            raise sqlite3.DatabaseError("it is another program's database")
        if version > VERSION:
            raise sqlite3.DatabaseError(f"it has version {version}, newer than {VERSION}: upgrade mlnparse")
        # With secure_delete, what is deleted is overwritten in the file.
        self._database.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
        for done, script in enumerate(_MIGRATIONS[version:], version + 1):
            marks = f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {done}"
            self._database.executescript(f"BEGIN; {script}; {marks}; COMMIT")

    def close(self) -> None:
        with self._lock:
            self._database.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            if self._database.in_transaction:
                yield
                return
            with self._database:
                self._database.execute("BEGIN IMMEDIATE")
                yield

    def rows(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        with self._lock:
            return self._database.execute(statement, values).fetchall()

    def value(self, statement: str, *values: Any) -> Any:
        return next((row[0] for row in self.rows(statement, *values)), None)

    def setting(self, name: str) -> str | None:
        return self.value("SELECT value FROM settings WHERE name = ?", name)

    def set(self, name: str, value: str) -> None:
        self.rows("REPLACE INTO settings VALUES (?, ?)", name, value)

    def is_new(self, digest: str) -> bool:
        """True the first time that it is asked about a digest."""
        return bool(self.rows("INSERT OR IGNORE INTO seen VALUES (?) RETURNING 1", digest))

    # Classes

    def classes(self) -> list[sqlite3.Row]:
        count = "SELECT count(*) FROM essays WHERE class = classes.id"
        return self.rows(f"SELECT id, name, task, ({count}) AS essays FROM classes ORDER BY id DESC")

    def class_(self, class_id: int) -> sqlite3.Row:
        if not (rows := self.rows("SELECT * FROM classes WHERE id = ?", class_id)):
            raise MissingError
        return rows[0]

    def add_class(self, name: str, task: str, question: str) -> int:
        statement = "INSERT INTO classes (name, task, question) VALUES (?, ?, ?) RETURNING id"
        return self.value(statement, name, task, question)

    def change_class(self, class_id: int, revision: int, **changes: str) -> None:
        """Set its `name`, `question` or `rules`. Essays that had its old question get the new one."""
        with self.transaction():
            old = dict(self.class_(class_id))
            if old["revision"] != revision:
                raise StaleError
            new = old | changes
            statement = "UPDATE classes SET name = ?, question = ?, rules = ?, revision = ? WHERE id = ?"
            self.rows(statement, new["name"], new["question"], new["rules"], revision + 1, class_id)
            for essay in self.essays(class_id) if new["question"] != old["question"] else ():
                meta = dict(essay.document.meta)
                if (meta.pop("question", None) or "") == old["question"]:
                    meta |= {"question": new["question"]} if new["question"] else {}
                    record = jsonl.render(replace(essay.document, meta=meta))
                    statement = "UPDATE essays SET record = ?, waiting = ?, revision = ? WHERE id = ?"
                    self.rows(statement, record, bool(essay.document.text), essay.revision + 1, essay.id)

    def delete_class(self, class_id: int) -> None:
        self.rows("DELETE FROM classes WHERE id = ?", class_id)

    def progress(self, class_id: int) -> dict[str, int]:
        counts = (
            "count(*) AS essays, total(waiting) AS waiting, count(error) AS failed, count(mark) AS marked"
        )
        row = self.rows(f"SELECT {counts} FROM essays WHERE class = ?", class_id)[0]
        return {name: int(count) for name, count in dict(row).items()}

    def summaries(self, class_id: int) -> list[sqlite3.Row]:
        """What the class's table shows, with no record read."""
        columns = "id, revision, waiting, error, name, mark, summary"
        return self.rows(f"SELECT {columns} FROM essays WHERE class = ? ORDER BY id", class_id)

    def skipped(self, class_id: int) -> list[str]:
        return [row[0] for row in self.rows("SELECT note FROM skipped WHERE class = ?", class_id)]

    # Essays

    def add_essays(
        self, class_id: int, essays: Iterable[tuple[Document, str | None]], skipped: Iterable[str]
    ) -> list[int | None]:
        """Add each document, with the error if it could not be read. One that is there already gives None."""
        statement = (
            "INSERT OR IGNORE INTO essays (class, waiting, error, name, mark, digest, record) "
            "VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id"
        )
        added = []
        with self.transaction():
            self.class_(class_id)
            for document, error in essays:
                digest = digest_of(document.id or "", document.text, error or "")
                about = name_of(document), document.corrections.mark, digest, jsonl.render(document)
                added.append(self.value(statement, class_id, error is None, error, *about))
            for note in skipped:
                self.rows("INSERT INTO skipped VALUES (?, ?)", class_id, note)
            if self.progress(class_id)["essays"] > MOST_ESSAYS:
                raise LimitError(f"up to {MOST_ESSAYS:,} texts can be kept together; split them up")
        return added

    def essay(self, essay_id: int) -> Essay:
        if not (rows := self.rows("SELECT * FROM essays WHERE id = ?", essay_id)):
            raise MissingError
        return _essay(rows[0])

    def essays(self, class_id: int, chosen: Sequence[int] | None = None) -> list[Essay]:
        """All of a class's, or those chosen in that order."""
        rows = {row["id"]: row for row in self.rows("SELECT * FROM essays WHERE class = ?", class_id)}
        return [_essay(rows[key]) for key in (sorted(rows) if chosen is None else chosen) if key in rows]

    def next_waiting(self, task: str) -> Essay | None:
        own = "SELECT id FROM classes WHERE task = ?"
        rows = self.rows(
            f"SELECT * FROM essays WHERE waiting AND +class IN ({own}) ORDER BY id LIMIT 1", task
        )
        return _essay(rows[0]) if rows else None

    def save_analysis(self, essay: Essay, document: Document, error: str | None = None) -> None:
        """Keep the model's own work, unless a person has changed the essay meanwhile."""
        with self.transaction():
            self._write(replace(essay, waiting=False, error=error, document=document), essay.revision)

    def save_change(self, changed: Essay, is_undo: bool = False) -> Essay:
        """Keep a person's change to the essay as it was at `changed.revision`."""
        with self.transaction():
            if is_undo:
                last = "SELECT max(id) FROM history WHERE essay = ?"
                self.rows(f"DELETE FROM history WHERE id = ({last})", changed.id)
            else:
                statement = "INSERT INTO history (essay, record) SELECT id, record FROM essays WHERE id = ?"
                self.rows(statement, changed.id)
            saved = replace(changed, revision=changed.revision + 1)
            if not self._write(saved, changed.revision):
                raise StaleError
        return saved

    def earlier(self, essay_id: int) -> Document | None:
        """The essay before its last change."""
        record = self.value("SELECT record FROM history WHERE essay = ? ORDER BY id DESC LIMIT 1", essay_id)
        return None if record is None else Document.from_dict(json.loads(record))

    def delete_essay(self, essay_id: int) -> None:
        self.rows("DELETE FROM essays WHERE id = ?", essay_id)

    def _write(self, essay: Essay, expected: int) -> bool:
        document = essay.document
        summary = json.dumps(table_row(Wording(document)), default=float) if essay.is_analysed else None
        statement = (
            "UPDATE essays SET revision = ?, waiting = ?, error = ?, name = ?, mark = ?, summary = ?, "
            "record = ? WHERE id = ? AND revision = ? RETURNING 1"
        )
        about = name_of(document), document.corrections.mark, summary, jsonl.render(document)
        return bool(
            self.rows(statement, essay.revision, essay.waiting, essay.error, *about, essay.id, expected)
        )

    # Calibrated scores

    def graders(self, class_id: int) -> list[sqlite3.Row]:
        return self.rows("SELECT * FROM graders WHERE class = ? ORDER BY language", class_id)

    def set_graders(self, class_id: int, graders: Iterable[Sequence[Any]]) -> None:
        """Each is (language, model, verdict, description, arrays). The class is then scored afresh."""
        with self.transaction():
            self.class_(class_id)
            self.rows("DELETE FROM graders WHERE class = ?", class_id)
            for grader in graders:
                self.rows("INSERT INTO graders VALUES (?, ?, ?, ?, ?, ?)", class_id, *grader)
            self.rows("UPDATE essays SET waiting = 1 WHERE class = ? AND error IS NULL", class_id)


def _essay(row: sqlite3.Row) -> Essay:
    document = Document.from_dict(json.loads(row["record"]))
    return Essay(row["id"], row["class"], row["revision"], bool(row["waiting"]), row["error"], document)
