"""Helpers for tests in a browser."""

import shutil
from contextlib import contextmanager
from datetime import timedelta

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import Clock
from tests.waiting import PATIENCE

DISABLED_FEATURES = (
    # Every new window would load two hidden pages for its address bar, which cost nearly as much as a test's.
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
    # This list replaces Playwright's, so it repeats those that change navigation or call Google.
    "AimEnabled",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
)


@contextmanager
def running_chromium():
    """Until it ends, this thread can start no other event loop."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        pytest.skip("Chromium is not on PATH")
    flags = ["--disable-gpu", f"--disable-features={','.join(DISABLED_FEATURES)}"]
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags, timeout=PATIENCE * 1000)


class TickingClock(Clock):
    """Live updates go by when a chat changed, so no two moments may be the same."""

    def __call__(self):
        self.now += timedelta(milliseconds=1)
        return super().__call__()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)
