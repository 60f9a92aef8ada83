"""Adding, renaming and removing services, staff and rooms, so that what refers to them stays right."""

from collections.abc import Collection, Sequence

from sqlalchemy.orm import Session

from bot.admin.setup.edit_settings import Values, values_of
from business.businesses import Business, CatalogEntry, Kind, catalog
from business.settings.schema import Named, Settings
from business.text import fold, slugify
from business.text.folding import free_slug

SECTIONS: dict[Kind, str] = {"service": "services", "person": "staff", "room": "rooms"}
# Services are named by staff, and rooms by services.
_REFERRERS: dict[Kind, str] = {"service": "staff", "room": "services"}


def listed(settings: Settings, kind: Kind) -> Sequence[Named]:
    entries: Sequence[Named] = getattr(settings, SECTIONS[kind])
    return entries


def find_listed(settings: Settings, entry: CatalogEntry) -> Named | None:
    return next((named for named in listed(settings, entry.kind) if named.key == entry.key), None)


def with_entry(session: Session, business: Business, kind: Kind, old: Named | None, new: Values) -> Values:
    """The settings with `new` in the place of `old`, or at the end."""
    settings, name = business.settings, new["name"]
    values = values_of(settings)
    entries, before = values[SECTIONS[kind]], listed(settings, kind)
    ever = {key: entry for (of, key), entry in catalog(session, business).items() if of == kind}
    if old:
        entries[before.index(old)] = new | {"id": old.id if name == old.name else old.key}
        if name == old.name:
            return values
    else:
        # The same name brings an archived entry back. Any other must not inherit its appointments.
        holder = ever.get(slugify(name) or name)
        is_free = not holder or fold(holder.name) == fold(name)
        entries.append(new | {"id": "" if is_free else free_slug(name, ever)})

    for entry, other in zip(entries, before, strict=False):
        # One that was renamed still answers to its old name, through its id.
        if other != old and other.is_called(name) and fold(other.name) != fold(name):
            entry["id"] = free_slug(other.name, [*ever, entries[-1]["id"]])
            _repoint(values, kind, other, other.name)
    if old:
        _repoint(values, kind, old, name, unless=[other.name for other in before if other != old])
    return values


def without_entry(settings: Settings, kind: Kind, old: Named) -> Values:
    values, before = values_of(settings), listed(settings, kind)
    del values[SECTIONS[kind]][before.index(old)]
    _repoint(values, kind, old, None, unless=[other.name for other in before if other != old])
    return values


def _repoint(values: Values, kind: Kind, old: Named, name: str | None, unless: Collection[str] = ()) -> None:
    for referrer in values[_REFERRERS[kind]] if kind in _REFERRERS else []:
        if names := referrer[SECTIONS[kind]]:
            renamed = (name if old.is_called(each) and each not in unless else each for each in names)
            referrer[SECTIONS[kind]] = list(dict.fromkeys(filter(None, renamed)))
