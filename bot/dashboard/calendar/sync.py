"""What staff's linked calendars need from them: changes to approve, clashes, and faults."""

from flask import Blueprint, render_template, request
from flask_babel import gettext as _
from werkzeug import Response

from bot.appointments.news import Done
from bot.appointments.outside_changes import approve_change, reject_change
from bot.calendar_sync.review import changes_in, clashes_in
from bot.calendar_sync.tables import Copy, links_of
from bot.calendar_sync.wanted import wanted_events
from bot.dashboard.calendar.classes import announce_class
from bot.dashboard.calendar.forms import announce, staff_actions
from bot.dashboard.context import current_application, current_business, load_owned
from bot.dashboard.responses import flashing_errors, redirect_to

pages = Blueprint("sync", __name__, url_prefix="/calendar/sync")


@pages.get("")
def index() -> str:
    app, business = current_application(), current_business()
    changes, clashes, now = [], [], app.clock()
    with app.read() as session:
        links = links_of(session, business.id)
        for link in links:
            wanted = wanted_events(session, business, link.person, now)
            changes += changes_in(session, link, wanted, now)
            clashes += [(link.person, entry) for entry in clashes_in(session, link, wanted, now)]
        # A person with two linked calendars has the same clashes in both.
        clashes = list({(person.id, entry.key): (person, entry) for person, entry in clashes}.values())
        return render_template("calendar/sync.html", links=links, changes=changes, clashes=clashes)


@pages.post("/<int:copy_id>/approve")
def approve(copy_id: int) -> Response:
    is_move = load_owned(Copy, copy_id).change == "moved"
    with flashing_errors():
        done = approve_change(staff_actions(), copy_id, request.form.get("seen", ""))
        if isinstance(done, Done):
            announce(done, _("The appointment is moved.") if is_move else _("The appointment is cancelled."))
        else:
            announce_class(done, _("Saved.") if is_move else _("This date is called off."))
    return redirect_to(".index")


@pages.post("/<int:copy_id>/reject")
def reject(copy_id: int) -> Response:
    load_owned(Copy, copy_id)
    with flashing_errors():
        reject_change(staff_actions(), copy_id, request.form.get("seen", ""))
        return redirect_to(".index", _("Nothing changes here, and their calendar gets it back as it was."))
    return redirect_to(".index")
