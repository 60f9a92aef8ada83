"""Favouring a customer's usual person and time of day. It only chooses among times that are free."""

from dataclasses import replace
from datetime import datetime, timedelta

from business.calendar.search import free_times
from business.calendar.visits import Visit
from business.preferences import Usual, time_of_day, usual_for
from business.when import When
from tools.host import ToolContext

LONGEST_WAIT = timedelta(days=3)
"""If their person's first time is so much later than a colleague's, everyone's times are offered."""


def preferring(context: ToolContext, visit: Visit) -> Visit:
    """The visit with their usual person preferred, if that person and at least one other could do it."""
    person = _habits(context, visit).person
    has_choice = any(len(part.people) > 1 for part in visit.parts)
    if person and has_choice and all(person in part.people for part in visit.parts):
        return replace(visit, prefer=person.key)
    return visit


def with_their_person(
    context: ToolContext, visit: Visit, when: When, starts: list[datetime]
) -> list[datetime]:
    """The starts at which the preferred person is free, or none if that would mean a long wait."""
    if not visit.prefer or when.earliest or not starts:
        return []
    theirs = visit.with_people([visit.prefer] * len(visit.parts))
    days = replace(when, day=starts[0].date(), last_day=starts[-1].date())
    free = set(free_times(context.session, context.business, theirs, days, context.now))
    found = [start for start in starts if start in free]
    return found if found and found[0] - starts[0] <= LONGEST_WAIT else []


def at_their_time_of_day(
    context: ToolContext, visit: Visit, when: When, starts: list[datetime]
) -> list[datetime]:
    """The starts at their usual time of day, or none if they have said anything about the time."""
    liked = None if when.has_time or when.earliest else _habits(context, visit).time_of_day
    return [start for start in starts if time_of_day(start.time()) == liked]


def _habits(context: ToolContext, visit: Visit) -> Usual:
    if visit.for_name or visit.replaces:  # someone else's visit, or one that has its person already
        return Usual()
    return usual_for(context.session, context.business.settings, context.customer_id, context.now)
