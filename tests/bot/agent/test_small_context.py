"""An answer to a prompt that the model's server has cut is never used, and the owner is told why."""

import pytest

from bot.core.config import Config
from bot.llm.choose import Environment, choose_model
from bot.llm.messages import ModelError, Request, UserMessage
from tests.bot.agent.support import WORDED, owners_page
from tests.chatting import PARKING
from tests.standins.model import fail, garbage, say
from tests.standins.ollama import OllamaStandin
from tests.waiting import PATIENCE


@pytest.fixture
def ollama():
    with OllamaStandin().respond_with(lambda _: say(WORDED)) as standin:
        yield standin


def ask(ollama, system, on_text=None):
    model = choose_model(Environment(Config(ollama.environment)), "openai:llama")
    return model.complete(Request(system, (UserMessage("Ready?"),)), PATIENCE, on_text)


@pytest.mark.parametrize("is_behind_a_proxy", [False, True])
def test_customers_are_answered_without_the_model_until_its_context_is_raised(
    customer_of, environment, ollama, is_behind_a_proxy
):
    environment.update(ollama.environment)
    ollama.is_behind_a_proxy = is_behind_a_proxy
    customer = customer_of(assistant={"model": "openai:llama"})
    reply = customer.say("do you have parking?")
    assert PARKING in reply and WORDED not in reply and len(ollama.requests) == 1
    assert "OLLAMA_CONTEXT_LENGTH" in owners_page(customer.app, customer.business)
    ollama.context = 32768
    assert WORDED in customer.say("do you have parking?")


@pytest.mark.parametrize("on_text", [None, [].append])
@pytest.mark.parametrize(
    ("context", "system"), [(4096, "Be brief."), (16384, "Unquestionably. " * 4200)], ids=["test", "long"]
)
def test_a_context_that_is_too_small_is_noticed_whatever_the_count(ollama, context, system, on_text):
    ollama.context = context
    with pytest.raises(ModelError, match="context is too small"):
        ask(ollama, system, on_text)
    ollama.context = 32768
    assert ask(ollama, system, on_text).message.text == WORDED


def test_a_server_that_refuses_a_long_prompt_gives_the_same_cause(ollama):
    ollama.script(fail(400, message="the request exceeds the available context size"))
    with pytest.raises(ModelError, match="context is too small"):
        ask(ollama, "Be brief.")


def test_a_low_count_alone_is_not_taken_for_a_cut(ollama):
    answer = {"choices": [{"message": {"content": "Yes"}}], "usage": {"prompt_tokens": 1500}}
    assert ask(ollama.script(garbage(answer)), "Be brief. " * 3000).message.text == "Yes"
