import pytest

from tests.dashboard.browsing import running_chromium


@pytest.fixture
def browser():
    with running_chromium() as chromium:
        yield chromium
