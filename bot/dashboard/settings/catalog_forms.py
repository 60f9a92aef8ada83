"""The forms for one service, one member of staff and one room."""

from collections.abc import Sequence

from bot.admin.setup.edit_settings import Values, values_of
from bot.dashboard.languages import N_
from bot.dashboard.settings import options
from bot.dashboard.settings.business_forms import MINUTES, number, week
from bot.dashboard.settings.fields import Field, Options
from bot.dashboard.settings.forms import Form, Group
from business.settings.schema import Named, Settings

NAME = Field("name", N_("Name"))
ALIASES = Field("aliases", N_("Also called"), "lines", N_("Other words that customers use, one a line."))
NOT_ONE_AMOUNT = N_("For a starting price or a range, write the lowest and tick “This is a starting price”.")


def _choices(entries: Sequence[Named]) -> Options:
    return [(entry.key, entry.name) for entry in entries]


# A form refers to others by key, so that it stays right if one is renamed while it is open.
def _keys(names: list[str], entries: Sequence[Named]) -> list[str]:
    return [entry.key for entry in entries if any(map(entry.is_called, names))]


def _names(keys: list[str], entries: Sequence[Named]) -> list[str]:
    return [entry.name for entry in entries if entry.key in keys]


def _unfold_service(values: Values, settings: Settings) -> None:
    values["rooms"] = _keys(values["rooms"], settings.rooms)


def _fold_service(values: Values, settings: Settings) -> None:
    values["rooms"] = _names(values["rooms"], settings.rooms)


def _unfold_person(values: Values, settings: Settings) -> None:
    values["offering"] = "all" if values["services"] is None else "some"
    values["services"] = _keys(values["services"] or [], settings.services)
    values["schedule"] = "business" if values["hours"] is None else "own"
    values["hours"] = values_of(settings)["hours"] if values["hours"] is None else values["hours"]


def _fold_person(values: Values, settings: Settings) -> None:
    offers_all = values.pop("offering") == "all"
    values["services"] = None if offers_all else _names(values["services"], settings.services)
    values["hours"] = None if values.pop("schedule") == "business" else values["hours"]


SERVICE = Form(
    N_("New service"),
    "",
    N_("Saved a service"),
    Group(
        N_("What customers are told"),
        NAME,
        number("minutes", N_("Length"), MINUTES),
        Field(
            "price",
            N_("Price"),
            "price",
            N_("Leave it empty to quote none."),
            invalid=NOT_ONE_AMOUNT,
            narrow=True,
        ),
        Field("price_from", N_("This is a starting price"), "switch"),
        Field("description", N_("Description"), "textarea"),
        ALIASES,
    ),
    Group(
        N_("Booking it"),
        Field("access", N_("Who can book it"), "radios", options=options.ACCESS),
        Field("questions", N_("Ask before booking"), "lines", N_("One question a line.")),
        Field("preparation", N_("How to prepare"), "textarea", N_("Sent to the customer once it is booked.")),
    ),
    Group(
        N_("In the calendar"),
        number("buffer_before", N_("Keep free before"), MINUTES),
        number("buffer_after", N_("Keep free after"), MINUTES),
        Field(
            "rooms",
            N_("Rooms"),
            "checks",
            N_("It needs any one of the rooms that you tick."),
            options=lambda settings: _choices(settings.rooms),
        ),
    ),
    unfold=_unfold_service,
    fold=_fold_service,
)

PERSON = Form(
    N_("New member of staff"),
    "",
    N_("Saved a member of staff"),
    Group(N_("Details"), NAME, ALIASES),
    Group(
        N_("Services"),
        Field("offering", N_("Can be booked for"), "radios", options=options.OFFERINGS),
        Field(
            "services",
            N_("Services"),
            "checks",
            options=lambda settings: _choices(settings.services),
            shown_if="offering=some",
        ),
    ),
    Group(
        N_("Working hours"),
        Field("schedule", N_("Works"), "radios", options=options.SCHEDULES),
        *week(shown_if="schedule=own"),
        Field("breaks", N_("Daily breaks"), "spans"),
        Field("time_off", N_("Time off"), "days", N_("For a single day, leave the last day empty.")),
        lead=N_("Only the part inside the business's opening hours can be booked."),
    ),
    Group(
        N_("Their own calendars"),
        Field(
            "calendars",
            N_("Calendar addresses"),
            "lines",
            N_("The secret iCal (ICS) address from Google, Outlook or Apple, one a line."),
        ),
        lead=N_("Events in these make them busy here."),
    ),
    unfold=_unfold_person,
    fold=_fold_person,
)

ROOM = Form(N_("New room"), "", N_("Saved a room"), Group(N_("Details"), NAME, ALIASES))
