"""Commands that connect a business to its channels."""

from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.common import Slug, start_for, tell
from business.errors import Mistake

if TYPE_CHECKING:
    from bot.channels.email.channel import Email
    from bot.channels.telegram.channel import Telegram
    from bot.channels.whatsapp.channel import WhatsApp

commands = typer.Typer()


@commands.command()
def connect(
    slug: Slug,
    replace: Annotated[
        bool, typer.Option("--replace", help="Delete the Telegram bot's webhook, so that it can be polled.")
    ] = False,
) -> None:
    """Register Telegram's webhook, start on the mailbox, and print what to paste into Twilio."""
    from bot.channels.base import ChannelError
    from bot.channels.email.channel import Email
    from bot.channels.health import channel_health, check_channel
    from bot.channels.registry import open_channels
    from bot.channels.telegram.channel import Telegram
    from bot.channels.whatsapp.channel import WhatsApp

    desk, business = start_for(slug)
    channels = {channel.name: channel for channel in open_channels(desk, business)}
    problems = [
        f"{health.title}: {health.text}"
        for health in channel_health(desk, business)
        if health.findings and health.channel not in channels
    ]
    if not channels and not problems:
        raise Mistake(
            "No channel is set up. Put TELEGRAM_BOT_TOKEN, the TWILIO_ variables or the EMAIL_ variables "
            "in .env, as docs/telegram.md, docs/whatsapp.md and docs/email.md describe."
        )
    for channel in channels.values():
        try:
            match channel:
                case WhatsApp():
                    typer.echo(_connect_whatsapp(channel))
                case Telegram():
                    typer.echo(_connect_telegram(channel, replace))
                case Email():
                    typer.echo(_connect_email(channel))
        except (ChannelError, Mistake) as error:  # the other channels still get their turn
            problems.append(f"{channel.title}: {error}")
        check_channel(channel)
    if problems:
        raise Mistake("\n".join(problems))


def _connect_whatsapp(channel: "WhatsApp") -> str:
    from bot.channels.whatsapp.channel import RETRY_FRAGMENT

    if not channel.public_url:
        raise Mistake("Twilio needs an address to call. Set PUBLIC_URL, like https://desk.example.com.")
    channel.connect()
    return (
        "WhatsApp: in Twilio's console, open the sender (or the sandbox's settings) and paste, as POST:\n"
        f"  Webhook for incoming messages  {channel.webhook_url}{RETRY_FRAGMENT}\n"
        f"  Status callback                {channel.webhook_url}/status{RETRY_FRAGMENT}\n"
        "  Keep the part after #: without it, Twilio does not retry a webhook that fails.\n"
        f"  Then, for reminders: frontdesk templates {channel.business.slug} --submit"
    )


def _connect_telegram(channel: "Telegram", replace: bool) -> str:
    name = channel.connect(replace=replace)
    if channel.webhook_url:
        return f"Telegram: {name} now sends its messages to {channel.webhook_url}"
    return f"Telegram: {name} is polled while Frontdesk runs, as PUBLIC_URL is not set."


def _connect_email(channel: "Email") -> str:
    channel.connect()
    return f"Email: new mail to {channel.address} will be answered. What is there already is left alone."


@commands.command()
def templates(
    slug: Slug,
    submit: Annotated[
        bool, typer.Option("--submit", help="Send Meta the ones that it has not seen.")
    ] = False,
) -> None:
    """Show whether WhatsApp has approved the templates for messages outside its 24-hour window."""
    from bot.channels.base import ChannelError
    from bot.channels.whatsapp import templates as shipped
    from bot.channels.whatsapp.channel import WhatsApp

    desk, business = start_for(slug)
    if not (channel := WhatsApp.open(desk, business)):
        raise Mistake(f"WhatsApp is not set up. Set {', '.join(WhatsApp.required)}.")
    languages = business.settings.languages
    try:
        if submit:
            shipped.submit(channel.client, languages, business.settings.name)
        states = channel.refresh_templates()
    except ChannelError as error:
        raise Mistake(error.reason) from None

    statuses = set()
    for template in shipped.templates_in(languages):
        state = states.get(template.name, {})
        statuses.add(status := state.get("status", shipped.NOT_SUBMITTED))
        typer.echo(
            f"{template.purpose:<22} {template.language}  {status}  {state.get('reason', '')}".rstrip()
        )
    if shipped.NOT_SUBMITTED in statuses:
        tell(f"To submit them: frontdesk templates {slug} --submit")
    elif statuses & {"received", "pending"}:
        tell("Meta is reviewing them. Frontdesk starts to use each one once it is approved.")
    if "rejected" in statuses:
        tell("To try a rejected one again, delete it in Twilio's Content Template Builder and submit again.")
