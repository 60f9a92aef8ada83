"""Oldest first, when more chats wait than a worker has room for.

DBOS picks among them at random, and has no setting for it. Under a lasting rush, some customer would then
wait many times as long as the rest, and a dead worker's jobs would wait behind newer ones. So this changes
the order in that one query. It decides only who goes next: the claim that follows is the engine's own.
"""

from typing import Any, get_args

from sqlalchemy import Engine, event

from bot.core.jobs.job import Lane

_AT_RANDOM = "ORDER BY random()"
# SQLite uses the engine's partial index only if the query repeats its condition, hence the IN.
_OLDEST_FIRST = """ORDER BY (
    SELECT min(waiting.{arrival}) FROM {table} AS waiting
    WHERE waiting.queue_name = '{lane}' AND waiting.queue_partition_key = partitions.pk
    AND waiting.status = 'ENQUEUED' AND waiting.status IN ('ENQUEUED', 'PENDING')
)"""


def serve_oldest_first(engine: Engine) -> None:
    """`engine` is the one that DBOS polls with."""
    if engine.dialect.name == "postgresql":
        names = {"table": "dbos.workflow_status", "arrival": "created_at"}
    else:  # where the engine's times can be whole seconds
        names = {"table": "workflow_status", "arrival": "rowid"}

    @event.listens_for(engine, "before_cursor_execute", retval=True)
    def reorder(
        _connection: Any, _cursor: Any, statement: str, parameters: Any, context: Any, _many: bool
    ) -> tuple[str, Any]:
        if _AT_RANDOM in statement:
            lane = context.compiled_parameters[0].get("queue_name_1")
            if lane in get_args(Lane):
                statement = statement.replace(_AT_RANDOM, _OLDEST_FIRST.format(lane=lane, **names))
        return statement, parameters
