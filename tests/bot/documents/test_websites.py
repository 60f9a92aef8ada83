import pytest

from bot.admin.setup.websites import add_website, remove_website
from bot.core.jobs.job import Job
from bot.documents.reviews import choose_columns
from bot.documents.websites import refresh_websites, watch_websites
from business.businesses import lock_business
from business.documents import list_documents, list_websites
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
def business(app, site):
    return add_business(app, knowledge={"websites": [site.url]})


@pytest.fixture
def refresh(app, business, clock):
    def a_day_later():
        clock.advance(days=1)
        return refresh_websites(app, business.id)

    return a_day_later


@pytest.mark.on_both_databases
def test_pages_follow_the_site(refresh, site, quoted, load):
    page = f"{site.url}/parking"
    assert page in refresh().added
    load()
    assert quoted("parking?")[0] == "Parking is free."
    site.pages["/parking"] = "Parking costs $5."
    assert refresh().changed == [page]
    assert quoted("parking?")[0] == "Parking costs $5."
    del site.pages["/parking"]
    assert refresh().removed == [page]
    assert not any("Parking" in text for text in quoted("parking?"))


@pytest.mark.parametrize("path", ["/", "/parking"])
def test_a_failed_crawl_keeps_the_old_pages(refresh, site, quoted, path):
    refresh()
    site.pages[path] = 503
    assert refresh().failures
    assert quoted("parking?")[0] == "Parking is free."


def test_a_website_taken_out_of_the_settings_is_forgotten(refresh, app, business, quoted):
    refresh()
    watch_websites(app, add_business(app))
    assert list(app.queue.jobs) == [Job("refresh_websites", business.id)]
    refresh()
    assert quoted("parking?") == []


def test_a_withheld_column_stays_withheld_when_a_website_is_removed_and_added_again(
    refresh, app, business, site, quoted
):
    rows = "<tr><th>Service<th>Price<th>Room<tr><td>Cleaning<td>$90<td>Attic<tr><td>Filling<td>$120<td>Attic"
    site.pages = {"/": f"<table>{rows}</table>"}
    refresh()
    assert "Attic" in quoted("cleaning?")[0]
    with app.transaction() as tx:
        (page,) = list_documents(tx.session, business.id)
        choose_columns(tx, page, {page.tables[0]["key"]: {"room": False}})
    with app.transaction() as tx:
        remove_website(tx, lock_business(tx.session, business.id), site.url)
    assert quoted("cleaning?") == []
    with app.transaction() as tx:
        add_website(tx, lock_business(tx.session, business.id), site.url)
    refresh()
    assert quoted("cleaning?")[0] == "Service: Cleaning\nPrice: $90"


def test_a_private_address_needs_the_operators_leave(refresh, app, environment, business, site):
    del environment["FRONTDESK_ALLOW_PRIVATE_URLS"]
    refresh()
    with app.read() as session:
        assert "private" in list_websites(session, business.id)[0].error
    assert site.received == []


def test_a_website_is_read_daily_and_one_that_failed_hourly(app, clock, site):
    site.pages["/down"] = 503
    business = add_business(app, knowledge={"websites": [site.url, f"{site.url}/down"]})

    def asked_for(**later):
        clock.advance(**later)
        site.received.clear()
        refresh_websites(app, business.id)
        return {request.path for request in site.received} & {"/", "/down"}

    assert asked_for() == {"/", "/down"}
    assert asked_for(minutes=59) == set()
    assert asked_for(minutes=1) == {"/down"}
    assert asked_for(hours=23) == {"/", "/down"}
