"""Commands that talk to the assistant without a channel."""

import json
import sys
import threading
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.common import Slug, start_for, tell
from business.errors import UserError

commands = typer.Typer()


class ResponderOption(StrEnum):
    agent = "agent"
    guided = "guided"
    bare = "bare"


@commands.command()
def chat(slug: Slug) -> None:
    """Talk to the assistant as a new customer. Its bookings and handoffs are real."""
    from bot.agent.worker_context import WorkerContext
    from bot.core.jobs.memory import MemoryQueue
    from bot.handlers import HANDLERS
    from bot.plugins import PLUGINS
    from bot.replay.local_chat import LocalChat

    app, business = start_for(slug)
    app.queue = queue = MemoryQueue()  # no worker need be running
    with closing(WorkerContext(app, PLUGINS)) as worker:
        worker.warm_up()
        tell(f"You are a customer of {business.settings.name}. Type a message; end with Ctrl+D.")
        customer = LocalChat(worker, business, "Terminal")
        showing, ended = threading.Lock(), threading.Event()

        def show_replies() -> None:
            for reply in customer.new_replies():
                choices = "".join(f"\n  {n}. {choice.label}" for n, choice in enumerate(reply.choices, 1))
                typer.echo(f"\n{reply.text}{choices}\n")

        def show_staff_replies() -> None:
            while not ended.wait(1):
                with showing:
                    show_replies()

        threading.Thread(target=show_staff_replies, daemon=True).start()
        for line in filter(str.strip, sys.stdin):
            with showing:
                customer.say(line.strip())
                show_replies()
            while queue.jobs:
                job = queue.jobs.popleft()
                HANDLERS[job.name](worker, job.subject)
        with showing:
            ended.set()


@commands.command()
def replay(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A business folder, or a folder of them.")],
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Conversations as JSON Lines, or tests as YAML.")
    ],
    repeat: Annotated[
        int, typer.Option(min=1, help="Run each test this often. It must pass every time.")
    ] = 1,
    responder: Annotated[
        list[ResponderOption] | None,
        typer.Option(
            help="Who answers. Give it more than once to compare. Left out, as the business is set up."
        ),
    ] = None,
) -> None:
    """Run scripted conversations in throwaway storage, and print what happened. Nothing is sent."""
    from bot.core.config import Config
    from bot.replay.files import read_conversations, read_scenarios
    from bot.replay.report import report
    from bot.replay.responders import run_with
    from bot.telemetry.logs import configure_logging

    config = Config.from_environment()
    configure_logging(config)
    responders = [one.value for one in responder] if responder else [""]
    if file.suffix.lower() in (".yaml", ".yml"):
        passed = report(folder, read_scenarios(file), config, responders, repeat, typer.echo)
        raise typer.Exit(0 if passed else 1)
    if repeat > 1 or len(responders) > 1:
        raise UserError("Repeating and comparing need tests with expectations, in a .yaml file.")
    for result in run_with(responders[0], folder, read_conversations(file), config):
        typer.echo(json.dumps(result))
