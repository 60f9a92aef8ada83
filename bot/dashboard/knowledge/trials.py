"""Trying a question. The page asks again until a worker has the result."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from bot.dashboard.context import current_application, current_business, owned, owner_only
from bot.dashboard.responses import redirect_to
from bot.documents.trials import Trial, ask
from business.documents import list_documents

pages = owner_only(Blueprint("trials", __name__, url_prefix="/knowledge/try"))

RECENT_TRIALS = 6


@pages.get("")
@pages.get("/<int:trial_id>")
def index(trial_id: int | None = None) -> str:
    app, business_id = current_application(), current_business().id
    latest = select(Trial.question).filter_by(business_id=business_id).order_by(Trial.id.desc())
    with app.read() as session:
        return render_template(
            "knowledge/trial.html",
            trial=None if trial_id is None else owned(session, Trial, trial_id),
            recent=list(dict.fromkeys(session.scalars(latest.limit(5 * RECENT_TRIALS))))[:RECENT_TRIALS],
            documents={found.name: found for found in list_documents(session, business_id)},
        )


@pages.post("")
def try_one() -> ResponseReturnValue:
    with current_application().transaction() as tx:
        trial = ask(tx, current_business(), request.form.get("question", ""))
    return redirect_to(".index", trial_id=trial.id)
