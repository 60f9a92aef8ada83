"""What each row would do, given who and what is stored already. It is all worked out in memory."""

from collections.abc import Callable
from dataclasses import replace

from bot.admin.importer.choices import Choices
from bot.admin.importer.lines import Line, RowPlan
from bot.admin.importer.people import match_people, missing_lines
from bot.admin.importer.placement import Calendar
from bot.admin.importer.stored import KnownPerson, State, load_customers
from bot.admin.importer.visits import VisitMatcher
from bot.core.app import App
from business.businesses import Business


def plan_lines(
    app: App, business: Business, read: list[Line], choices: Choices, describe: Callable[[State], str]
) -> list[Line]:
    """Copies of the lines, each with its plan or its problem."""
    lines = [replace(line, notices=[*line.notices], options=[*line.options]) for line in read]
    with app.read() as session:
        contacts, calendar = load_customers(session, business), Calendar(session, business, app.clock())
    match_people(contacts, lines, choices)
    VisitMatcher(business.settings, contacts, app.clock(), describe).match(lines, choices)
    calendar.place(lines)
    for line in lines:
        if line.plan and line.plan.repeats and line.plan.repeats.problem:
            line.problem = line.plan.repeats.problem
        if line.problem:
            line.plan = None
    seen: set[KnownPerson] = set()
    planned = [(line, line.plan) for line in writing_order(lines) if line.plan]
    for line, plan in planned:
        _add_to_customers(line, plan, seen)
    for line, plan in planned:
        _add_to_visit(line, plan)
    return lines


def writing_order(lines: list[Line]) -> list[Line]:
    """The lines with changed appointments first, as they may free the times that later rows take."""
    return sorted(lines, key=lambda line: not changes_a_visit(line))


def changes_a_visit(line: Line) -> bool:
    return bool(line.plan and line.plan.visit and line.plan.target)


def _add_to_customers(line: Line, plan: RowPlan, seen: set[KnownPerson]) -> None:
    """Plan what the row adds to its customers. Each is saved with the first of their rows."""
    for contact in dict.fromkeys((plan.account, plan.person)):
        gains = list(filter(None, (contact.new_name, *contact.new_addresses)))
        if contact not in seen and gains:
            plan.saves.append(contact)
            plan.new_customers += not contact.id
            if contact.id:
                line.tell("gains", value=", ".join(gains))
        seen.add(contact)
    plan.customer_notes = missing_lines(plan.person.note, line.customer_note)
    plan.person.note = "\n".join([plan.person.note, *plan.customer_notes])
    if plan.customer_notes and not plan.new_customers:
        line.tell("new_note", value=" ".join(plan.customer_notes))


def _add_to_visit(line: Line, plan: RowPlan) -> None:
    """Plan the visit's new notes. Under a relative it gets the person's own note, or staff would miss it."""
    first = plan.repeats.plan if plan.repeats else plan
    assert first
    is_under_another = plan.visit.for_name if plan.visit else plan.account is not plan.person
    note = f"{line.note}\n{plan.person.note}" if is_under_another else line.note
    stored = "\n".join([first.visit.note if first.visit else "", *first.visit_notes])
    added = list(dict.fromkeys(missing_lines(stored, note)))
    first.visit_notes += added
    if added and first.visit:
        line.tell("new_note", value=" ".join(added))
