"""Commands that talk to the assistant without a channel."""

import json
import sys
import threading
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.common import Slug, start_for, tell

if TYPE_CHECKING:
    from bot.local_chat import LocalChat

commands = typer.Typer()


@commands.command()
def chat(slug: Slug) -> None:
    """Talk to the assistant as a new customer. Its bookings and handoffs are real."""
    from bot.handlers import HANDLERS
    from bot.jobs.memory import MemoryQueue
    from bot.local_chat import LocalChat
    from bot.workbench import Workbench

    desk, business = start_for(slug)
    desk.queue = queue = MemoryQueue()  # no worker need be running
    with closing(Workbench(desk)) as bench:
        bench.warm_up()
        tell(f"You are a customer of {business.settings.name}. Type a message; end with Ctrl+D.")
        customer, showing, ended = LocalChat(bench, business, "Terminal"), threading.Lock(), threading.Event()

        def show_staff_replies() -> None:
            while not ended.wait(1):
                with showing:
                    _show(customer)

        threading.Thread(target=show_staff_replies, daemon=True).start()
        for line in filter(str.strip, sys.stdin):
            with showing:
                customer.say(line.strip())
                _show(customer)
            while queue.jobs:
                job = queue.jobs.popleft()
                HANDLERS[job.name](bench, job.subject)
        with showing:
            ended.set()


@commands.command()
def replay(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A business folder, or a folder of them.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Conversations, as JSON Lines.")],
) -> None:
    """Run scripted conversations in throwaway storage, and print what happened. Nothing is sent."""
    from bot import replay as replaying
    from bot.config import Config
    from bot.startup import configure_logging

    config = Config.from_environment()
    configure_logging(config)
    for result in replaying.replay(folder, replaying.read_conversations(file), config):
        typer.echo(json.dumps(result))


def _show(customer: "LocalChat") -> None:
    for reply in customer.new_replies():
        choices = "".join(
            f"\n  {number}. {choice.label}" for number, choice in enumerate(reply.choices, start=1)
        )
        typer.echo(f"\n{reply.text}{choices}\n")
