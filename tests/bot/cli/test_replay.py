import json
import shutil

import pytest

from bot.cli.run import SAMPLE
from bot.replay.files import read_scenarios
from bot.web import create_app
from business.settings.schema import Settings
from business.settings.write import write_settings
from tests.chatting import FAQ, PARKING, Customer, open_clinic
from tests.dashboard.support import add_login, signed_in_client
from tests.standins.anthropic import AnthropicStandin
from tests.standins.model import say
from tests.support import CLINIC

BOOKING = ["book a cleaning tomorrow at 3pm with Ana", "yes"]


def write_folder(folder, faq=FAQ, **settings):
    (folder / "knowledge").mkdir(parents=True)
    (folder / "business.toml").write_text(write_settings(Settings.model_validate(CLINIC | settings)))
    (folder / "knowledge" / "faq.csv").write_text(faq)


@pytest.fixture
def replay(frontdesk, tmp_path, monkeypatch, sqlite_template):
    """With a copy of a migrated database. The sample business's test migrates its own."""
    monkeypatch.setattr("bot.replay.run.migrate", lambda new: shutil.copy(sqlite_template, new.url.database))
    write_folder(tmp_path / "all" / "aurora")

    def run(name, text, *options):
        (tmp_path / name).write_text(text)
        return frontdesk("replay", "all", name, *options)

    return run


def test_each_conversation_is_a_new_customer_with_an_empty_calendar_in_its_own_business(replay, tmp_path):
    write_folder(
        tmp_path / "all" / "other",
        "id,question,answer\nstreet,Do you have parking?,Only on the street.\n",
        slug="other",
    )
    now = "2027-03-01T09:00:00"
    lines = [
        {"id": "a", "business": "aurora", "now": now, "turns": ["do you have parking?", *BOOKING]},
        {"id": 2, "business": "aurora", "now": now, "turns": [*BOOKING, "I want a person", "hello?"]},
        {"id": "c", "business": "other", "turns": ["do you have parking?"]},
    ]
    first, second, third = map(
        json.loads, replay("talks.jsonl", "\n".join(map(json.dumps, lines))).out.splitlines()
    )
    booked = [
        {"service": "Cleaning", "staff": "Ana", "start": "2027-03-02T15:00:00-05:00", "status": "booked"}
    ]
    assert (first["id"], first["handoff"], first["appointments"]) == ("a", None, booked)
    assert (second["id"], second["handoff"], second["appointments"]) == (2, "customer_request", booked)
    asked, card, _ = first["turns"]
    assert (asked["outcome"], asked["sources"], asked["retrieved"][0], asked["model_calls"]) == (
        "answered",
        ["parking"],
        "parking",
        0,
    )
    assert card["choices"] == ["Confirm", "No, change it"] and card["retrieved"] == []
    assert (second["turns"][-1]["outcome"], second["turns"][-1]["reply"]) == ("silent", "")
    assert third["turns"][0]["retrieved"] == ["street"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.jsonl", '{"turns": ["hi"]}\n{"turns": "hi"}', "line 2: turns"),
        ("a.jsonl", "turns: hi", "line 1: it is not JSON"),
        ("a.jsonl", '{"id": 1, "business": "nobody", "turns": []}', '"nobody"'),
        ("a.yaml", "tests:\n  - turns: [hi\n", "line 3"),
        ("a.yaml", "tests:\n  - name: Hello\n    turns: [hi]\n    sais: Hello\n", 'Did you mean "says"?'),
        ("a.yaml", "- turns:\n  - where is ticket #1042\n", 'line 2: "#1042" would be read as a comment'),
        ("a.yaml", "- turns: [hi]\n  says: a\n  says: b\n", 'line 3: "says" is there twice'),
        ("a.yaml", "- turns:\n  - book at 3: please\n", "needs quotes"),
        ("a.yaml", "- turns: [hi]\n  now: 1500\n", "like 2027-03-01 09:00"),
        ("a.yaml", "- turns: [hi]\n  handoff: yes\n", "handoff: Input should be"),
        ("a.jsonl", '{"turns": [], "now": "02/03/2027"}', "with its year first"),
        ("a.jsonl", '[{"turns": []}]', "line 1: it needs names and values"),
        ("a.yaml", "", "holds no tests"),
    ],
)
def test_a_mistake_in_the_file_is_named_before_anything_runs(replay, name, text, cause):
    failed = replay(name, text)
    assert (failed.code, failed.out) == (2, "") and cause in failed.err


def test_the_report_keeps_completion_and_correctness_apart_and_exits_1(replay):
    ran = replay(
        "tests.yaml",
        """
        now: 2027-03-01 9:00  # as people write it
        tests:
          - name: Passes
            turns: [book a cleaning tomorrow, 3:30, yes]
            appointments: [{start: 2027-03-02 15:30}]
          - name: Never finishes
            turns: [book a cleaning tomorrow]
            appointments: [{service: Cleaning}]
          - name: Says the wrong thing
            turns: [{customer: "do you have parking?", says: valet, never_says: FREE}]
        """,
    )
    assert ran.code == 1
    for line in ("ok   Passes", "FAIL Never finishes", 'should say "valet"', 'should not say "FREE"'):
        assert line in ran.out
    assert "1 of 3 tests passed. Completed: 2 of 3 runs. Correct: 1 of those 2." in ran.out


def test_responders_are_compared_and_a_test_must_pass_every_time(replay, environment):
    test = "- turns: [{customer: 'do you have parking?', says: free}]"
    assert "has no language model" in replay("tests.yaml", test, "--responder", "agent").err
    with AnthropicStandin() as model:
        environment.update(model.environment)
        model.script(say(PARKING), say("Yes, we do.")).respond_with(lambda _: say("I am not sure."))
        options = [part for name in ("agent", "guided", "bare") for part in ("--responder", name)]
        ran = replay("tests.yaml", test, "--repeat", "2", *options)
    assert ran.code == 1 and "FAIL Test 1 (1 of 2)" in ran.out
    for summary in ("agent: 0 of 1 tests passed every time (pass^2 0%)", "guided: 1 of 1", "bare: 0 of 1"):
        assert summary in ran.out
    assert [bool(request.get("tools")) for request in model.requests] == [True, True, False, False]


def test_a_conversation_saved_from_the_dashboard_passes_as_a_test(replay, app, worker):
    customer = Customer(worker, open_clinic(app))
    customer.say("do you have parking?", BOOKING[0])
    customer.tap("Confirm")
    customer.say("I want a person", "hello?")
    staff = signed_in_client(create_app(app), add_login(app, customer.business, "staff@example.com"))
    saved = staff.get(f"/chats/{customer.chat_id}/test.yaml").text
    for expectation in ("source: parking", "handoff: customer_request", "2027-03-02 15:00"):
        assert expectation in saved
    assert replay("saved.yaml", saved).code == 0


def test_the_sample_businesss_scenarios_pass_with_the_guided_responder(frontdesk):
    assert len(read_scenarios(SAMPLE / "tests.yaml")) >= 60
    ran = frontdesk("replay", SAMPLE, SAMPLE / "tests.yaml", "--responder", "guided")
    assert ran.code == 0, ran.out
