"""Which of a customer's photos a model is sent, and in what form."""

import base64
import json
from io import BytesIO

import pytest
from PIL import Image

from bot.agent.trace import Step
from bot.conversations.receive import IncomingFile
from tests.standins.model import fact, question, reply, say
from tests.standins.openai import OpenAIStandin


def send_photo(customer, text="", data=None):
    if data is None:
        exif = Image.Exif()
        exif[0x010F] = "A camera"
        Image.new("RGB", (3000, 2000), "red").save(saved := BytesIO(), "JPEG", exif=exif, comment=b"At home")
        data = saved.getvalue()
    return customer.say(text, kind="media", files=[IncomingFile("image/jpeg", data=data)])


def images_in(request):
    blocks = request["messages"][-1]["content"]
    return [base64.b64decode(block["source"]["data"]) for block in blocks if block["type"] == "image"]


def test_a_photo_reaches_the_model_small_and_without_metadata_and_no_trace_keeps_it(customer, model):
    model.script(reply(fact("I can see something red.", "customer")), reply(question("Shall I book you in?")))
    assert send_photo(customer).endswith("I can see something red.")
    customer.say("what do you think?")
    [sent], [again], [verified] = map(images_in, [*model.requests, model.verifications[0]])
    picture = Image.open(BytesIO(sent))
    assert (picture.size, dict(picture.getexif())) == ((1024, 683), {}) and sent == again == verified
    assert b"At home" not in sent
    assert base64.b64encode(sent).decode()[:60] not in json.dumps(
        [step.detail for step in customer.rows(Step)]
    )


@pytest.mark.parametrize(("assistant", "data"), [({"photos": "off"}, None), ({}, b"not a picture")])
def test_a_photo_that_may_not_or_cannot_be_sent_costs_no_call(customer_of, model, assistant, data):
    assert "I can't see photos" in send_photo(customer_of(assistant=assistant), data=data)
    assert model.requests == []


@pytest.mark.parametrize(
    ("name", "photos", "is_sent"),
    [
        ("gpt-6-sol", "auto", True),
        ("gpt-6-astra", "auto", True),
        ("llama", "auto", False),
        ("llava", "on", True),
    ],
)
def test_photos_go_only_to_a_model_that_takes_them(customer_of, environment, name, photos, is_sent):
    with OpenAIStandin(key=None).script(say("Thanks.")) as server:
        environment.update(server.environment)
        customer = customer_of(assistant={"model": f"openai:{name}", "photos": photos})
        assert send_photo(customer, "look at this").endswith("Thanks.")
    assert ("data:image/jpeg;base64," in json.dumps(server.requests)) == is_sent
