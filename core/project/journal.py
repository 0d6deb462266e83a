"""The database: JSON records, and a history of edits that holds each record before and after.

Saving and undo are one mechanism. An edit is one transaction, so it is on disk whole or not at all.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from core.errors import TleapError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"TLEP")
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE records (
    kind TEXT NOT NULL, name TEXT NOT NULL, frame INTEGER NOT NULL, value TEXT NOT NULL,
    mark INTEGER GENERATED ALWAYS AS (json_extract(value, '$.mark')) STORED,
    PRIMARY KEY (kind, name, frame)
);
CREATE INDEX marks ON records (kind, name, frame, mark);
CREATE TABLE edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL,
    made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, undone INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX history ON edits (undone, id);
CREATE TABLE changes (
    edit INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
    kind TEXT NOT NULL, name TEXT NOT NULL, frame INTEGER NOT NULL, before TEXT, after TEXT,
    PRIMARY KEY (edit, kind, name, frame)
);
CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT NOT NULL);
COMMIT;
"""
_ON_REPEAT = "ON CONFLICT DO UPDATE SET after = excluded.after"


class Key(NamedTuple):
    kind: str
    name: str = ""
    frame: int = 0


@dataclass(frozen=True)
class Edit:
    title: str
    keys: tuple[Key, ...]


class Journal:
    """One connection, for one thread."""

    def __init__(self, path: Path, create: bool = False) -> None:
        self._path = path
        self._title: str | None = None
        self._edit: int | None = None
        with self._named_errors():
            self._db = sqlite3.connect(path, isolation_level=None, timeout=30)
            try:
                # The default rollback journal, unlike WAL, also holds on network drives.
                self._db.executescript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;")
                if create:
                    self._db.executescript(_SCHEMA)
                self._check_format()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._db.close()

    def query(self, sql: str, *parameters: object) -> list[Any]:
        with self._named_errors():
            return self._db.execute(sql, parameters).fetchall()

    def get(self, key: Key) -> str | None:
        rows = self.query("SELECT value FROM records WHERE kind = ? AND name = ? AND frame = ?", *key)
        return rows[0][0] if rows else None

    @contextmanager
    def edit(self, title: str) -> Iterator[None]:
        """Make every `put` inside one undo step. An edit inside another joins it."""
        if self._title is not None:
            yield
            return
        with self._transaction():
            self._title, self._edit = title, None
            try:
                yield
            finally:
                self._title = None

    def put(self, key: Key, value: str | None) -> None:
        """Set a record, or delete it with None."""
        before = self.get(key)
        if before != value:
            self.query(
                f"INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?) {_ON_REPEAT}", self._begun(), *key, before, value
            )
            self._write(key, value)

    def add(self, kind: str, name: str, values: Iterable[tuple[int, str]]) -> None:
        """`put` for many frames that have no record yet, several times as fast."""
        (last,) = self.query("SELECT coalesce(max(rowid), 0) FROM records")[0]
        with self._named_errors():
            rows = ((kind, name, frame, value) for frame, value in values)
            added = self._db.executemany("INSERT INTO records VALUES (?, ?, ?, ?)", rows).rowcount
        if added > 0:
            new = "SELECT ?, kind, name, frame, NULL, value FROM records WHERE rowid > ?"
            self.query(f"INSERT INTO changes {new} {_ON_REPEAT}", self._begun(), last)

    def put_for_good(self, records: Mapping[Key, str]) -> None:
        """Set records outside the history, where undo cannot take them back."""
        with self._transaction():
            for key, value in records.items():
                self._write(key, value)

    def next_title(self, undone: bool) -> str | None:
        """What undo would take back, or with `undone` what redo would bring back."""
        found = self._next(undone)
        return found[1] if found else None

    def step(self, undone: bool) -> Edit | None:
        """Undo the last edit, or with `undone` redo the first that was undone."""
        with self._transaction():
            found = self._next(undone)
            if not found:
                return None
            rows = self.query("SELECT kind, name, frame, before, after FROM changes WHERE edit = ?", found[0])
            for *key, before, after in rows:
                self._write(Key(*key), after if undone else before)
            self.query("UPDATE edits SET undone = ? WHERE id = ?", not undone, found[0])
            return Edit(found[1], tuple(Key(*row[:3]) for row in rows))

    def state(self, name: str) -> str | None:
        """A value outside the undo history."""
        rows = self.query("SELECT value FROM state WHERE name = ?", name)
        return rows[0][0] if rows else None

    def set_state(self, name: str, value: str) -> None:
        self.query("INSERT OR REPLACE INTO state VALUES (?, ?)", name, value)

    def _begun(self) -> int:
        """The open edit's id. It gets one with its first change, so one that changes nothing leaves no trace."""
        assert self._title is not None, "records change only inside an edit"
        if self._edit is None:
            self.query("DELETE FROM edits WHERE undone = 1")
            self._edit = self.query("INSERT INTO edits (title) VALUES (?) RETURNING id", self._title)[0][0]
        return self._edit

    def _next(self, undone: bool) -> tuple[int, str] | None:
        order = "ASC" if undone else "DESC"
        rows = self.query(f"SELECT id, title FROM edits WHERE undone = ? ORDER BY id {order} LIMIT 1", undone)
        return rows[0] if rows else None

    def _write(self, key: Key, value: str | None) -> None:
        if value is None:
            self.query("DELETE FROM records WHERE kind = ? AND name = ? AND frame = ?", *key)
        else:
            self.query("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", *key, value)

    def _check_format(self) -> None:
        if self.query("PRAGMA application_id")[0][0] != _APPLICATION_ID:
            raise TleapError(f"{self._path}: not a T-LEAP Studio project file.")
        if self.query("PRAGMA user_version")[0][0] > FORMAT_VERSION:
            raise TleapError(f"{self._path}: made by a newer T-LEAP Studio. Update the app to open it.")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self.query("BEGIN IMMEDIATE")
        with self._named_errors(), self._db:  # commits, or rolls back on any error
            yield

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise TleapError(f"{self._path}: {error}.") from error
