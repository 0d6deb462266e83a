"""The database: JSON records, and a history of edits that holds each record before and after.

Saving and undo are one mechanism. An edit is one transaction, so it is on disk whole or not at all.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from core.errors import DISK_FULL, DRIVE_GONE, READ_ONLY, DamagedProjectError, TleapError
from core.media.names import readable
from core.project.migrations import MIGRATIONS

FORMAT_VERSION = 2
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
_BACKUP_PAGES = 2000
_WAIT_SECONDS = 30
_CAUSES = {
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_READONLY: READ_ONLY,
    sqlite3.SQLITE_PERM: READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: READ_ONLY,
    sqlite3.SQLITE_IOERR: DRIVE_GONE,
    sqlite3.SQLITE_BUSY: "another window or command is still writing to it. Try again when that has finished",
}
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

    def __init__(self, path: Path, create: bool = False, backup_of: Path | None = None) -> None:
        """`backup_of` is the project's folder, if the file is one of its backups. A backup is never changed."""
        self._path, self._backup_of = path, backup_of
        self._title: str | None = None
        self._edit: int | None = None
        self._lost = False
        self._db = self._connect(create)

    def close(self) -> None:
        self._db.close()

    def reconnect(self) -> None:
        self._db, old, self._lost = self._connect(), self._db, False
        old.close()

    def query(self, sql: str, *parameters: object) -> list[Any]:
        if self._lost and not self._db.in_transaction:  # a drive that comes back needs the file opened anew
            self.reconnect()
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
            self._title, self._edit = readable(title), None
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

    def next_size(self, undone: bool) -> int:
        found = self._next(undone)
        return self.query("SELECT count(*) FROM changes WHERE edit = ?", found[0])[0][0] if found else 0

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

    def revision(self) -> tuple[int, int]:
        """Changes with every edit, undo and redo, whoever makes it."""
        return self.query("SELECT (SELECT max(id) FROM edits), (SELECT count(*) FROM edits WHERE undone = 1)")[0]

    def copy_to(self, path: Path) -> None:
        """A sound copy. Others may write meanwhile."""
        with self._named_errors(), closing(sqlite3.connect(path)) as copy:
            self._db.backup(copy, pages=_BACKUP_PAGES)
            if copy.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise self._damaged()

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

    def _connect(self, create: bool = False) -> sqlite3.Connection:
        with self._named_errors(), ExitStack() as unless_sound:
            if not (create or self._path.is_file()):  # SQLite would make an empty one
                raise TleapError(f"{self._path}: {DRIVE_GONE}.")
            db = sqlite3.connect(self._path, isolation_level=None, timeout=_WAIT_SECONDS)
            unless_sound.callback(db.close)
            # The default rollback journal, unlike WAL, also holds on network drives.
            db.executescript("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;" + (_SCHEMA if create else ""))
            if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise self._damaged()
            if _version(db) > FORMAT_VERSION:
                raise TleapError(f"{self._path}: made by a newer T-LEAP Studio. Update the app to open it.")
            if _version(db) < FORMAT_VERSION and (self._backup_of or not self._migrate_in_place(db)):
                return self._migrated_copy(db)
            unless_sound.pop_all()
            return db

    def _migrate_in_place(self, db: sqlite3.Connection) -> bool:
        """False if the file cannot be written."""
        try:
            self._migrate(db)
        except sqlite3.OperationalError as error:
            if _CAUSES.get(error.sqlite_errorcode & 0xFF) not in (READ_ONLY, DISK_FULL):
                raise
            return False
        return True

    def _migrated_copy(self, db: sqlite3.Connection) -> sqlite3.Connection:
        """A temporary one, which refuses edits, since they would be lost with it."""
        with ExitStack() as unless_sound:
            copy = unless_sound.enter_context(closing(sqlite3.connect("", isolation_level=None)))
            db.backup(copy)
            self._migrate(copy)
            copy.execute("PRAGMA query_only = ON")
            unless_sound.pop_all()
            return copy

    def _migrate(self, db: sqlite3.Connection) -> None:
        db.execute("BEGIN IMMEDIATE")
        with db:
            for version in range(_version(db), FORMAT_VERSION):  # another process may have come first
                if version not in MIGRATIONS:
                    raise self._damaged()
                db.execute(f"PRAGMA user_version = {version + 1}")
                MIGRATIONS[version](db, self._backup_of or self._path.parent)

    def _damaged(self) -> DamagedProjectError:
        return DamagedProjectError(f"{self._path}: the file is damaged, or is not a project's database.")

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
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
            if code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self._damaged() from error
            gone = code == sqlite3.SQLITE_READONLY_DBMOVED or not os.path.exists(self._path)  # noqa: PTH110 - never raises
            self._lost = gone or code & 0xFF in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY)
            raise TleapError(f"{self._path}: {DRIVE_GONE if gone else _CAUSES.get(code & 0xFF, error)}.") from error


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
