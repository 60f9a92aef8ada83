"""The first-run checklist."""

from flask import Blueprint, render_template

from bot.admin.setup.progress import steps_done
from bot.dashboard.context import current_application, current_business, owner_only

pages = owner_only(Blueprint("start", __name__))


@pages.get("/start")
def index() -> str:
    return render_template("start/checklist.html", done=steps_done(current_application(), current_business()))
