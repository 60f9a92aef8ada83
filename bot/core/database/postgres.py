"""Time limits on PostgreSQL connections. Without them, a frozen or vanished machine hangs the other end."""

from contextvars import ContextVar
from typing import Any

from sqlalchemy import Engine, event
from sqlalchemy.exc import InvalidatePoolError

PING_SECONDS = 2
# A machine that loses power closes no connection. With these, the other end notices in about 15 seconds.
CONNECT_ARGUMENTS = {
    "connect_timeout": 3,
    "keepalives_idle": 6,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
# The same on the server's side, which would otherwise keep a dead worker's locks on its chats for hours.
_SERVER_SETTINGS = (
    "SET tcp_keepalives_idle = 6; SET tcp_keepalives_interval = 3; SET tcp_keepalives_count = 3"
)

answer_within: ContextVar[float | None] = ContextVar("answer_within", default=None)
"""Seconds that this thread waits for any one statement. No limit by default: a backup may take long."""


def limit_waiting(engine: Engine) -> None:
    """Apply `answer_within` to the engine's connections, and test each one as it leaves the pool."""
    import psycopg  # here, so that an install on SQLite never loads it

    class TimedConnection(psycopg.Connection[Any]):
        def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
            try:
                return super().wait(gen, interval, answer_within.get() if timeout is None else timeout)
            except psycopg.OperationalError:
                if self.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                    self.pgconn.finish()  # the answer is still owed, so the connection is of no more use
                raise

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: Any, _record: Any, arguments: Any, options: Any) -> TimedConnection:
        connection = TimedConnection.connect(*arguments, **options)
        connection.execute(_SERVER_SETTINGS)
        connection.commit()
        return connection

    @event.listens_for(engine, "checkout")
    def ping(connection: TimedConnection, record: Any, _proxy: Any) -> None:
        """Unlike `pool_pre_ping`, this has a time limit."""
        if not record.info.get("used"):  # it has only just connected
            record.info["used"] = True
            return
        before = answer_within.set(PING_SECONDS)
        try:
            connection.autocommit = True  # one round trip, and no transaction is left open
            connection.execute("")
            connection.autocommit = False
        except psycopg.Error as error:
            raise InvalidatePoolError(str(error)) from error  # the pool's other connections are as stale
        finally:
            answer_within.reset(before)
