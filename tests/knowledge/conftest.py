import pytest

from tests.knowledge.site import serving


@pytest.fixture
def site(monkeypatch):
    with serving(monkeypatch) as site:
        yield site
