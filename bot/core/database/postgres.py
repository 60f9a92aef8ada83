"""Time limits on PostgreSQL connections. Without them, a frozen or vanished machine hangs the other end."""

from contextvars import ContextVar
from typing import Any

from sqlalchemy import Engine, event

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
    import psycopg  # here, so that an install on SQLite never loads it

    class Impatient(psycopg.Connection[Any]):
        def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
            try:
                return super().wait(gen, interval, answer_within.get() if timeout is None else timeout)
            except psycopg.OperationalError:
                if self.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                    self.pgconn.finish()  # the answer is still owed, so the connection is of no more use
                raise

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: Any, _record: Any, arguments: Any, options: Any) -> Impatient:
        connection = Impatient.connect(*arguments, **options)
        connection.execute(_SERVER_SETTINGS)
        connection.commit()
        return connection

    patient_ping = engine.dialect.do_ping

    def ping(dbapi_connection: Any) -> bool:
        before = answer_within.set(PING_SECONDS)
        try:
            return patient_ping(dbapi_connection)
        finally:
            answer_within.reset(before)

    engine.dialect.do_ping = ping  # type: ignore[method-assign]
