"""Which of the routines' rows are old enough to delete."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, select

from bot.routines.follow_up import BETWEEN_QUESTIONS
from bot.routines.tables import RoutineContact, Run
from business.db import Owned


def expired_history(cutoff: datetime, now: datetime) -> Iterator[tuple[type[Owned], Select[Any]]]:
    """Yield the runs and contacts to delete. A contact stays for as long as it prevents a repeat."""
    yield Run, select(Run.id).where(Run.finished_at < cutoff)
    is_recent = RoutineContact.at > now - BETWEEN_QUESTIONS - timedelta(days=1)
    stops_a_repeat = (RoutineContact.outcome == "messaged") & ((RoutineContact.kind == "recall") | is_recent)
    old = select(RoutineContact.id).where(RoutineContact.at < cutoff, RoutineContact.run_id.is_(None))
    yield RoutineContact, old.where(~stops_a_repeat)
