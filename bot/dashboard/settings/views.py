"""The settings that a business has one of, its channels, and its download."""

from tempfile import TemporaryFile
from typing import Any

from flask import Blueprint, render_template, request, send_file
from flask.typing import ResponseReturnValue

from bot.admin.dump import write_zip
from bot.admin.setup.edit_settings import values_of
from bot.channels.health import channel_health
from bot.channels.registry import CHANNELS
from bot.dashboard.context import audit, current_application, current_business, owner_only
from bot.dashboard.formats import current_translator
from bot.dashboard.settings import business_forms
from bot.dashboard.settings.forms import BoundForm, Form
from bot.llm.choose import DEFAULT_MODEL, is_set_up
from business.businesses import lock_business

pages = owner_only(Blueprint("settings", __name__, url_prefix="/settings"))


@pages.app_template_filter()
def weekday_name(number: int) -> str:
    return current_translator().weekday(number).capitalize()


@pages.route("", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    return _page(business_forms.DETAILS)


@pages.route("/hours", methods=["GET", "POST"])
def hours() -> ResponseReturnValue:
    return _page(business_forms.OPENING_HOURS)


@pages.route("/booking", methods=["GET", "POST"])
def booking() -> ResponseReturnValue:
    return _page(business_forms.BOOKING)


@pages.route("/assistant", methods=["GET", "POST"])
def assistant() -> ResponseReturnValue:
    business = current_business()
    model = business.settings.assistant.model or DEFAULT_MODEL
    return _page(
        business_forms.ASSISTANT,
        "settings/assistant.html",
        model=model if is_set_up(current_application().config, business.slug, model) else None,
        missing_key=f"{model.partition(':')[0].upper()}_API_KEY" if model != "none" else None,
    )


@pages.route("/handoff", methods=["GET", "POST"])
def handoff() -> ResponseReturnValue:
    return _page(business_forms.HANDOFF)


@pages.route("/emergencies", methods=["GET", "POST"])
def emergencies() -> ResponseReturnValue:
    return _page(business_forms.EMERGENCY)


@pages.route("/privacy", methods=["GET", "POST"])
def privacy() -> ResponseReturnValue:
    return _page(business_forms.PRIVACY)


def _page(form: Form, template: str = "settings/form.html", **extra: Any) -> ResponseReturnValue:
    business = current_business()
    if request.method != "POST":
        bound = BoundForm(form, business.settings, values_of(business.settings))
        return render_template(template, bound=bound, **extra)
    with current_application().transaction() as tx:
        business = lock_business(tx.session, business.id)
        bound = BoundForm(form, business.settings, values_of(business.settings))
        if bound.save(tx, business, bound.receive()):
            return bound.next_page(request.path)
    return render_template(template, bound=bound, **extra), 422


@pages.get("/channels")
def channels() -> str:
    health = channel_health(current_application(), current_business())
    return render_template("settings/channels.html", health=health, kinds=CHANNELS)


@pages.route("/download", methods=["GET", "POST"])
def download() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("settings/download.html")
    archive = TemporaryFile()  # noqa: SIM115 - it is closed once it has been sent
    with current_application().read() as session:
        write_zip(session, current_business(), archive)
    with current_application().transaction() as tx:
        audit(tx, "Downloaded the business")
    archive.seek(0)
    return send_file(archive, as_attachment=True, download_name=f"{current_business().slug}.zip")
