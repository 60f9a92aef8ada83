from datetime import timedelta

from sqlalchemy import select

from bot.admin.retention import apply_retention
from bot.agent.trace import Step
from tests.support import add_business


def test_a_migrated_model_call_of_no_question_is_kept_only_while_metrics_may_count_it(app):
    business = add_business(app)
    with app.transaction() as tx:
        for name, hours in (("old", 25), ("recent", 23)):
            at = tx.now - timedelta(hours=hours)
            tx.session.add(
                Step(business_id=business.id, kind="model", name=name, at=at, milliseconds=0, detail={})
            )

    apply_retention(app, business)

    with app.read() as session:
        assert session.scalars(select(Step.name)).all() == ["recent"]
