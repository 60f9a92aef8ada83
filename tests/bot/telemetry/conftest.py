import pytest

from tests.bot.agent.conftest import clinic, customer  # noqa: F401
from tests.standins.otlp import OtlpStandin


@pytest.fixture
def langfuse(environment):
    with OtlpStandin("pk-lf-test", "sk-lf-test") as standin:
        keys = {"LANGFUSE_PUBLIC_KEY": "pk-lf-test", "LANGFUSE_SECRET_KEY": "sk-lf-test"}
        environment.update(keys, LANGFUSE_HOST=standin.url)
        yield standin
    assert not standin.refused


@pytest.fixture
def collector(environment):
    with OtlpStandin() as standin:
        environment.update(OTEL_EXPORTER_OTLP_ENDPOINT=standin.url)
        yield standin
    assert not standin.refused
