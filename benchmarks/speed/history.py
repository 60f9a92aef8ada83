"""Whether a long history slows a turn. Two installs run side by side and are asked by turns."""

from contextlib import ExitStack
from datetime import timedelta
from statistics import mean, median

from sqlalchemy import insert, literal, select, text

from benchmarks.speed.outside import Customer, Outside, outside_world
from benchmarks.speed.questions import Questions
from benchmarks.speed.systems import System, database, frontdesk
from benchmarks.speed.tables import print_heading, print_row
from bot.agent.trace import Step, TurnRecord
from bot.channels.delivery.parts import MessagePart
from bot.conversations.chats import Chat
from bot.conversations.messages import Message
from bot.core.app import App
from bot.core.config import Config
from bot.startup import open_app
from business.customers import Address
from business.customers import Customer as StoredCustomer

SIZES = (100_000, 1_000_000)
TALKING = 12
"""These chats are the ones that ask. Their own history grows tenfold too, from 100 messages."""
ROUNDS = 10
MESSAGES_A_CHAT = 20
LINES = [
    ("in", "customer", "text", "handled", "Hello, is there somewhere to leave a bicycle?"),
    ("out", "assistant", "reply", "delivered", "There is a rack beside the main door."),
]


def measure() -> None:
    sizes = [f"{size:,} messages, median / mean" for size in SIZES]
    print_heading("Stored history", "", *sizes, "Slower by, in the median")
    for name in ("SQLite", "PostgreSQL"):
        with ExitStack() as stack:
            worlds = [_open(stack, name, size) for size in SIZES]
            small, large = _ask_by_turns(worlds)
        cells = [f"{median(times):.0f} / {mean(times):.0f} ms" for times in (small, large)]
        print_row([name, *cells, f"{median(large) / median(small) - 1:.0%}"])


def _open(stack: ExitStack, name: str, size: int) -> Outside:
    outside = stack.enter_context(outside_world(0))  # a model that takes no time, which would hide the rest
    variables = stack.enter_context(database(name))
    system = stack.enter_context(frontdesk(outside, burst_seconds=0, **variables))
    _fill(system, outside, size)
    system.start()
    return outside


def _ask_by_turns(worlds: list[Outside]) -> list[list[float]]:
    questions, times = Questions(), [[] for _ in worlds]
    asked = [questions.of_customer(number) for number in range(TALKING)]
    for _ in range(ROUNDS):
        for number in range(TALKING):
            question = next(asked[number])
            for outside, found in zip(worlds, times, strict=True):
                found.append(Customer(outside.telegram, number).ask(question).seconds * 1000)
    return times


def _fill(system: System, outside: Outside, size: int) -> None:
    app = open_app(Config(system.variables))
    lengths = [size // 1000] * TALKING
    lengths += [MESSAGES_A_CHAT] * ((size - sum(lengths)) // MESSAGES_A_CHAT)
    _add_chats(app, [outside.telegram.address(number) for number in range(len(lengths))])
    _add_messages(app, lengths)
    _add_traces(app)
    if app.engine.dialect.name == "postgresql":  # as autovacuum would have, over the years
        with app.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(text("VACUUM ANALYZE"))
    app.engine.dispose()


def _add_chats(app: App, addresses: list[str]) -> None:
    ours, at = {"business_id": 1}, app.clock() - timedelta(days=2)
    times = dict.fromkeys(("last_inbound_at", "last_message_at", "updated_at", "created_at"), at)
    ids = range(1, len(addresses) + 1)
    rows = {
        StoredCustomer: [ours | {"created_at": at} for _ in ids],
        Address: [
            ours | {"customer_id": number, "channel": "telegram", "address": address}
            for number, address in zip(ids, addresses, strict=True)
        ],
        Chat: [ours | times | {"address_id": number, "language": "en"} for number in ids],
    }
    with app.transaction() as tx:
        for table, listed in rows.items():
            tx.session.execute(insert(table.__table__), listed)


def _add_messages(app: App, lengths: list[int]) -> None:
    """A round at a time over all chats, so that a chat's messages lie scattered, as they would."""
    for position in range(max(lengths)):
        direction, author, kind, status, said = LINES[position % 2]
        at = app.clock() - timedelta(days=2, hours=max(lengths) - position)
        line = {"direction": direction, "author": author, "kind": kind, "status": status, "text": said}
        longer = sum(length > position for length in lengths)  # the long chats come first
        key = literal(f"telegram:{position}:").concat(Chat.id) if direction == "in" else None
        line |= {"at": at, "business_id": 1, "chat_id": Chat.id, "inbound_key": key}
        _copy(app, Message, line, Chat.id <= longer)


def _add_traces(app: App) -> None:
    ours = {"business_id": 1}
    turn = {"chat_id": Message.chat_id, "message_id": Message.id, "outcome": "answered"}
    turn |= {"started_at": Message.at, "ended_at": Message.at}
    _copy(app, TurnRecord, ours | turn, Message.direction == "in")
    for kind in ("triage", "retrieve", "model", "check"):
        step = {"turn_id": TurnRecord.id, "at": TurnRecord.ended_at, "milliseconds": 9, "detail": {}}
        _copy(app, Step, ours | step | {"kind": kind, "purpose": "reply" if kind == "model" else None})
    part = {"message_id": Message.id, "provider_id": literal("old:").concat(Message.id), "at": Message.at}
    _copy(app, MessagePart, ours | part, Message.direction == "out")


def _copy(app: App, table: type, values: dict, *where: object) -> None:
    """One new row for each row of the table that the values name."""
    columns = table.__table__.columns
    selected = [
        value if hasattr(value, "label") else literal(value, columns[name].type)
        for name, value in values.items()
    ]
    labelled = select(*(value.label(name) for name, value in zip(values, selected, strict=True)))
    with app.transaction() as tx:
        tx.session.execute(insert(table.__table__).from_select(list(values), labelled.where(*where)))
