"""Which appointments cannot go ahead, because their person is away."""

from sqlalchemy import exists, select
from sqlalchemy.orm import object_session

from business.calendar.tables import ACTIVE, Absence, Appointment, AppointmentPart

UNDER_ABSENCE = (
    Absence.block_id.is_not(None)
    & Appointment.status.in_(ACTIVE)
    & exists()
    .where(
        AppointmentPart.appointment_id == Appointment.id,
        AppointmentPart.person_id == Absence.person_id,
        AppointmentPart.starts_at < Absence.ends_at,
        AppointmentPart.ends_at > Absence.starts_at,
    )
    .correlate_except(AppointmentPart)
)
"""Joins an absence to its appointments. Nothing is flagged, so a move or an unblock ends it by itself."""

STRANDED = (
    exists().where(Absence.business_id == Appointment.business_id, UNDER_ABSENCE).correlate_except(Absence)
)
"""SQL condition: the appointment falls in an absence."""


def is_stranded(appointment: Appointment) -> bool:
    session = object_session(appointment)
    asking = select(Appointment.id).where(Appointment.id == appointment.id, STRANDED)
    return bool(session and session.scalar(asking))
