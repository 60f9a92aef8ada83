import pytest

from bot.desk import Job
from bot.library.websites import refresh_websites, watch_websites, websites_due
from business.documents import list_websites
from tests.standins.server import HttpResponse, Standin
from tests.support import add_business


class Site(Standin):
    def __init__(self):
        super().__init__()
        self.pages = {"/": "We sell floss. <a href='/parking'>More</a>", "/parking": "Parking is free."}

    def handle(self, request):
        page = self.pages.get(request.path, 404)
        if isinstance(page, int):
            return HttpResponse(page)
        return HttpResponse(
            body=f"<html><body><p>{page}</p></body></html>".encode(), content_type="text/html"
        )


@pytest.fixture
def site(environment):
    environment["FRONTDESK_ALLOW_PRIVATE_URLS"] = "1"
    with Site() as site:
        yield site


@pytest.fixture
def business(desk, site):
    return add_business(desk, knowledge={"websites": [site.url]})


@pytest.mark.on_both_databases
def test_pages_follow_the_site(desk, business, site, quoted, load):
    page = f"{site.url}/parking"
    assert page in refresh_websites(desk, business.id).added
    load()
    assert quoted("parking?")[0] == "Parking is free."
    site.pages["/parking"] = "Parking costs $5."
    assert refresh_websites(desk, business.id).changed == [page]
    assert quoted("parking?")[0] == "Parking costs $5."
    del site.pages["/parking"]
    assert refresh_websites(desk, business.id).removed == [page]
    assert not any("Parking" in text for text in quoted("parking?"))


@pytest.mark.parametrize("path", ["/", "/parking"])
def test_a_failed_crawl_keeps_the_old_pages(desk, business, site, quoted, path):
    refresh_websites(desk, business.id)
    site.pages[path] = 503
    assert refresh_websites(desk, business.id).failures
    assert quoted("parking?")[0] == "Parking is free."


def test_a_website_taken_out_of_the_settings_is_forgotten(desk, business, quoted):
    refresh_websites(desk, business.id)
    watch_websites(desk, add_business(desk))
    assert list(desk.queue.jobs) == [Job("refresh_websites", business.id, "chores")]
    refresh_websites(desk, business.id, only_if_due=True)
    assert quoted("parking?") == []


def test_a_private_address_needs_the_operators_leave(desk, environment, business, site):
    del environment["FRONTDESK_ALLOW_PRIVATE_URLS"]
    refresh_websites(desk, business.id)
    with desk.read() as session:
        assert "private" in list_websites(session, business.id)[0].error
    assert site.received == []


@pytest.mark.parametrize(("status", "hours"), [(None, 24), (503, 1)])
def test_a_website_is_due_daily_or_an_hour_after_a_failure(desk, clock, business, site, status, hours):
    def due():
        with desk.read() as session:
            return websites_due(session, business, clock())

    site.pages["/"] = status or site.pages["/"]
    assert due()
    refresh_websites(desk, business.id)
    clock.advance(hours=hours, minutes=-1)
    assert not due()
    clock.advance(minutes=1)
    assert due()
