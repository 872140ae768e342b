"""Transactions on SQLite or PostgreSQL, so that the ledger's SQL is written once."""

import os
import re
import socket
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.sqlite import open_for_writing
from defenseclaw_engine.model.vocabulary import POSTGRES_SCHEMES

Result = TypeVar("Result")
# Runs one statement with `?` placeholders, and returns its rows.
Sql = Callable[..., list[Any]]

MEMORY = ":memory:"
_SECONDS = 3
# A client that dies in a transaction must not keep everyone else's account locked. The limits are set in each
# transaction, because PgBouncer refuses them as start-up options and may give each transaction another session.
_BEGIN_POSTGRES = (
    f"BEGIN; SET LOCAL statement_timeout = '{_SECONDS}s'; SET LOCAL idle_in_transaction_session_timeout = '{_SECONDS}s'"
)
# The SQLSTATE classes for bad data, a broken constraint and an oversized value.
_BAD_VALUE_CLASSES = ("22", "23", "54")


class LedgerUnavailable(DefenseClawError):
    pass


class LedgerRefused(LedgerUnavailable):
    """The database works, but will never take these values."""


class Database:
    """One connection, opened on first use and again after a failure. Threads take turns."""

    def __init__(self, location: str, prepare: Callable[[Sql], None]) -> None:
        self._location, self._prepare, self._is_postgres = location, prepare, location.startswith(POSTGRES_SCHEMES)
        self._connection: Any = None
        self._turn = threading.Lock()
        self._errors: tuple[type[Exception], ...] = (sqlite3.Error, OSError)

    def transact(self, work: Callable[[Sql], Result]) -> Result:
        with self._turn:
            try:
                if self._connection is not None and self._is_postgres:
                    started = time.monotonic()
                    try:
                        return self._run(work)
                    except self._errors:
                        # The server may have dropped an idle connection. One that hangs is not waited for twice.
                        if time.monotonic() - started >= _SECONDS:
                            raise
                if self._connection is None:
                    self._connection = self._connect_postgres() if self._is_postgres else self._connect_sqlite()
                    self._run(self._prepare_alone)
                return self._run(work)
            except self._errors as error:
                self.close()
                failure = LedgerRefused if _is_bad_value(error) else LedgerUnavailable
                raise failure(f"the budget ledger cannot be used: {self._without_password(error)}") from None

    def close(self) -> None:
        if self._connection is not None and self._location != MEMORY:
            self._connection.close()
            self._connection = None

    def _run(self, work: Callable[[Sql], Result]) -> Result:
        with _deadline(self._connection.fileno()) if self._is_postgres else nullcontext():
            try:
                self._sql(_BEGIN_POSTGRES if self._is_postgres else "BEGIN IMMEDIATE")
                result = work(self._sql)
                self._sql("COMMIT")
            except BaseException:
                with suppress(*self._errors):
                    self._sql("ROLLBACK")
                self.close()
                raise
        return result

    def _sql(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        cursor = self._connection.execute(statement.replace("?", "%s") if self._is_postgres else statement, values)
        return cursor.fetchall() if cursor.description else []

    def _prepare_alone(self, sql: Sql) -> None:
        if self._is_postgres:
            sql("SELECT pg_advisory_xact_lock(18970)")
        self._prepare(sql)

    def _connect_sqlite(self) -> sqlite3.Connection:
        if self._location == MEMORY:
            return sqlite3.connect(MEMORY, isolation_level=None, check_same_thread=False)
        return open_for_writing(Path(self._location), 10 * _SECONDS)

    def _connect_postgres(self) -> Any:
        try:
            import psycopg
        except ImportError:
            raise LedgerUnavailable("a PostgreSQL ledger needs this package's `postgres` extra; install that") from None
        self._errors = (psycopg.Error, OSError)
        # A prepared statement belongs to one session, so it would not survive PgBouncer's transaction pooling.
        return psycopg.connect(self._location, autocommit=True, connect_timeout=_SECONDS, prepare_threshold=None)

    def _without_password(self, error: Exception) -> str:
        message = str(error).partition("\n")[0]
        secrets = re.findall(r"://[^:/@]*:(.+)@|password=([^&]+)", self._location)
        for secret in (secret for found in secrets for secret in found if secret):
            message = message.replace(secret, "…")
        return message


def _is_bad_value(error: Exception) -> bool:
    return type(error).__name__ == "DataError" or (getattr(error, "sqlstate", "") or "").startswith(_BAD_VALUE_CLASSES)


@contextmanager
def _deadline(descriptor: int) -> Iterator[None]:
    """Cuts the connection if the block overruns, since a frozen server enforces no time limit of its own."""

    def cut() -> None:
        with suppress(OSError):
            link.shutdown(socket.SHUT_RDWR)

    with socket.socket(fileno=os.dup(descriptor)) as link:
        (timer := threading.Timer(_SECONDS + 1, cut)).start()
        try:
            yield
        finally:
            timer.cancel()
