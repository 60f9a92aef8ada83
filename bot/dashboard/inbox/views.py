"""The inbox's pages."""

from flask import Blueprint, render_template

pages = Blueprint("inbox", __name__)


@pages.get("/")
def index() -> str:
    return render_template("base.html")
