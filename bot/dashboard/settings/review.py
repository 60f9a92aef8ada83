"""Showing an owner the appointments that a change of settings affects, before it is saved."""

from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from flask import flash
from flask_babel import ngettext
from sqlalchemy.orm import Session

from business.businesses import Business
from business.calendar.conflicts import Checker, Conflict, Reason, affected_by, shows_another_time
from business.settings.schema import Settings


@dataclass(frozen=True)
class SettingsReview:
    old: Settings
    new: Settings
    affected: list[Conflict]
    earlier: set[tuple[int, Reason]]
    """The conflicts that those appointments had before the change."""

    @classmethod
    def of(cls, session: Session, business: Business, new: Settings, now: datetime) -> "SettingsReview":
        affected = affected_by(session, business, new, now)
        return cls(business.settings, new, affected, _conflicts(session, business, affected, now))

    @property
    def digest(self) -> str:
        """A fingerprint of the affected appointments, so that the owner's yes covers only those shown."""
        shown = [(one.appointment.id, one.reasons) for one in self.affected]
        return sha256(repr((self.new.timezone, shown)).encode()).hexdigest()[:16]

    @property
    def changes_times(self) -> bool:
        return any(shows_another_time(one.appointment.starts_at, self.old, self.new) for one in self.affected)

    def in_new_zone(self, moment: datetime) -> datetime:
        """The time that the new zone's clock shows then, put in the old zone for the page's filters."""
        return moment.astimezone(self.new.zone).replace(tzinfo=self.old.zone)

    def warn_of_conflicts(self, session: Session, business: Business, now: datetime) -> bool:
        """After saving, flash how many conflicts the change has made. Return whether there are any."""
        for one in self.affected if self.changes_times else []:
            session.expire(one.appointment)
            for part in one.appointment.parts:
                session.expire(part)
        made = _conflicts(session, business, self.affected, now) - self.earlier
        count = len({appointment_id for appointment_id, _ in made})
        if count:
            flash(
                ngettext(
                    "%(num)s upcoming appointment no longer fits the settings. It stays booked.",
                    "%(num)s upcoming appointments no longer fit the settings. They stay booked.",
                    count,
                ),
                "warning",
            )
        return bool(count)


def _conflicts(
    session: Session, business: Business, among: list[Conflict], now: datetime
) -> set[tuple[int, Reason]]:
    found = Checker(session, business).conflicts((one.appointment for one in among), now)
    return {(one.appointment.id, reason) for one in found for reason in one.reasons}
