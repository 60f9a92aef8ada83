"""What the calendar's pages share: reading their forms' fields, and flashing what happened."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any

from flask import flash, request
from flask_babel import gettext as _
from sqlalchemy.orm import Session

from bot.appointments.news import Done
from bot.appointments.staff import StaffActions
from bot.core.app import Transaction
from bot.dashboard.context import asked_text, current_application, current_business, current_user, owned
from bot.dashboard.formats import current_translator, today
from bot.dashboard.languages import N_
from business.calendar.visits import Visit, wanted_parts
from business.customers import Customer
from business.dependants import Dependant, dependants_of
from business.errors import UserError
from business.hours import Days
from business.settings.schema import Class

USUAL_SERVICES, MAX_SERVICES = 3, 10
MAX_NAME, MAX_TEXT = 120, 2000
UNREACHABLE = {
    "no_address": N_("They have no phone number or address."),
    "not_connected": N_("Their channel is not set up."),
    "opted_out": N_("They have asked not to get messages."),
}


def week_of(day: date) -> Days:
    first = day - timedelta(days=(day.weekday() - current_translator().locale.first_week_day) % 7)
    return Days(first, first + timedelta(days=6))


def asked_day(name: str = "day", default: date | None = None) -> date:
    if not (typed := request.values.get(name, "")):
        return default or today()
    with suppress(ValueError):
        if 1990 <= (day := date.fromisoformat(typed)).year <= 2100:
            return day
    raise UserError(N_("That is not a date. Choose one from the calendar."))


def asked_moment(day: date, typed: str) -> datetime:
    try:
        at = time.fromisoformat(typed).replace(second=0, microsecond=0)
    except ValueError:
        raise UserError(N_("Choose a time.")) from None
    return datetime.combine(day, at, current_business().settings.zone)


def asked_span() -> tuple[datetime, datetime]:
    """The start and end in the fields of `span_fields` in calendar/parts.html."""
    form, first = request.form, asked_day()
    last = asked_day("last_day", first)
    end = asked_moment(last, form["end"]) if form.get("end") else asked_moment(last + timedelta(1), "00:00")
    return asked_moment(first, form.get("start") or "00:00"), end


def asked_services() -> list[str]:
    """The chosen services or, with none yet, the first that the chosen person does."""
    settings = current_business().settings
    person = settings.person(request.values.get("person", ""))
    usual = [service.key for service in settings.offered if not person or person.offers(service)]
    return [key for key in request.values.getlist("service") if key][:MAX_SERVICES] or usual[:1]


def asked_variants(known: Mapping[str, str]) -> dict[str, str]:
    """By each service's key, the variant that is chosen, or else the one that is `known`."""
    return {
        service.key: variant.key if (variant := service.variant(typed)) else ""
        for service in current_business().settings.services
        if (typed := request.values.get(f"variant:{service.key}", known.get(service.key, "")))
    }


def asked_visit(dependant: Dependant | None = None) -> Visit:
    """`dependant` stands in for what the request does not say."""
    settings, services, variants = current_business().settings, asked_services(), _variants_for(dependant)
    parts = wanted_parts(
        settings, services, request.values.get("person", ""), [variants.get(key, "") for key in services]
    )
    for_name, for_kind, others = (request.values.get(key, "") for key in ("for_name", "for_kind", "also_for"))
    also_for = filter(None, map(_tidy_name, others[:MAX_TEXT].split(",")))
    return Visit(
        parts,
        request.values.get("customer", type=int),
        _tidy_name(for_name) or (dependant.name if dependant else ""),
        by_staff=True,
        for_kind=_tidy_name(for_kind),
        also_for=tuple(also_for) if isinstance(parts[0].service, Class) else (),
    )


def asked_dependant(session: Session) -> Dependant | None:
    """The one whose Book button on the customer's page led here."""
    dependant_id = request.args.get("dependant", type=int)
    return owned(session, Dependant, dependant_id) if dependant_id else None


def usual_variants(dependant: Dependant | None) -> dict[str, str]:
    return {
        service.key: variant.key
        for service in current_business().settings.services
        if dependant and (variant := dependant.variant_of(service))
    }


def _variants_for(dependant: Dependant | None) -> dict[str, str]:
    return asked_variants(usual_variants(dependant))


def _tidy_name(typed: str) -> str:
    return " ".join("".join(one if one.isprintable() else " " for one in typed).split())[:MAX_NAME]


def asked_answers(visit: Visit) -> dict[str, str]:
    typed = {question: asked_text(name, MAX_TEXT) for question, name in answer_fields().items()}
    return {question: typed[question] for question in visit.questions if typed[question]}


def asked_note() -> str:
    return asked_text("note", MAX_TEXT)


def answer_fields() -> dict[str, str]:
    """The name of the field for each question that any service asks."""
    services = current_business().settings.offered
    questions = dict.fromkeys(question.ask for service in services for question in service.questions)
    return {question: f"answer-{at}" for at, question in enumerate(questions)}


def visit_context(session: Session) -> dict[str, Any]:
    services, dependant = asked_services(), asked_dependant(session)
    customer_id = request.values.get("customer", type=int)
    known = dependants_of(session, owned(session, Customer, customer_id).id) if customer_id else []
    return {
        "dependant": dependant,
        "dependants": [(one, usual_variants(one)) for one in known],
        "variants": _variants_for(dependant),
        "services": services,
        "service_fields": max(USUAL_SERVICES, len(services)),
        "answer_fields": answer_fields(),
    }


def staff_actions(within: Transaction | None = None) -> StaffActions:
    tell = "tell" in request.form
    return StaffActions(current_application(), current_business(), current_user(), tell=tell, within=within)


def announce(done: Done, news: str) -> None:
    if done.told in UNREACHABLE:
        flash(" ".join([news, _("The customer could not be told."), _(UNREACHABLE[done.told])]), "warning")
    elif done.told == "held":
        flash(" ".join([news, *_held(done)]), "warning")
    elif done.reads:
        words = _("They have not written in 24 hours, so it goes in the words of an approved template.")
        flash(" ".join([news, _("The customer is being told."), words, f"“{done.reads}”"]))
    else:
        flash(" ".join([news, _("The customer is being told.")]) if done.told == "told" else news)


def _held(done: Done) -> list[str]:
    why = _("They have not written in 24 hours, so WhatsApp holds the message until they do.")
    if not done.reads:
        return [_("The customer has not been told. Ring them."), why]
    rest = _("Ring the customer to tell them the rest.")
    return [why, _("For now they get only this:"), f"“{done.reads}”", rest]
