"""What earlier imports said, by which a later one knows the same people and sees what has changed."""

from datetime import datetime

from sqlalchemy import ForeignKey, String
from sqlalchemy.orm import Mapped, mapped_column

from business.calendar.tables import Status
from business.db import Owned


class ImportedName(Owned):
    """A name and an address that stood for this customer in a file. The address may be someone else's."""

    __tablename__ = "imported_names"

    customer_id: Mapped[int] = mapped_column(ForeignKey("customers.id", ondelete="CASCADE"), index=True)
    name: Mapped[str]
    """Folded."""
    address: Mapped[str]
    """A phone number or an email address. Empty where the row had neither."""


class ImportedAppointment(Owned):
    """An appointment as the last import left it. Its start then is `Appointment.imported_start`."""

    __tablename__ = "imported_appointments"

    appointment_id: Mapped[int] = mapped_column(
        ForeignKey("appointments.id", ondelete="CASCADE"), unique=True
    )
    reference: Mapped[str]
    """Its id in the other system, if the file gave one."""
    ends_at: Mapped[datetime]
    status: Mapped[Status] = mapped_column(String(16))
    services: Mapped[list[str]]
    people: Mapped[list[str]]
