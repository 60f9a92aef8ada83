import pytest
from sqlalchemy.exc import OperationalError

from bot.agent.run import run_turns
from bot.agent.trace import TurnRecord
from tests.chatting import PARKING
from tests.standins.model import call, say
from tests.support import refuse_next_commit


@pytest.mark.on_both_databases
@pytest.mark.parametrize("failing_call", [0, 1])
def test_an_answer_that_comes_while_the_disk_is_full_is_not_paid_for_again(
    model, customer, app, clock, failing_call
):
    steps = [call("find_free_times", services=["Cleaning"], when="friday"), say(PARKING)]
    answer = steps[failing_call]
    steps[failing_call] = lambda _request: refuse_next_commit(app) or answer
    model.script(*steps)
    customer.send("do you have parking?")
    with pytest.raises(OperationalError):
        run_turns(customer.worker, customer.chat_id)
    clock.advance(minutes=5)
    assert PARKING in customer.wait()
    calls = customer.steps("model")
    assert (len(model.requests), len(model.verifications), len(calls)) == (2, 1, 3)
    assert [turn.cost for turn in customer.rows(TurnRecord)] == [sum(each.cost for each in calls)]
