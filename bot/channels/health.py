"""Whether each channel works. A worker asks the providers; the dashboard reads what it stored."""

import logging
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Literal

from bot.channels.base import Channel, ChannelError, Finding, Variables
from bot.channels.facts import forget, recall, remember
from bot.channels.registry import PROVIDERS, open_channels
from bot.desk import Desk, Job
from business.businesses import Business

log = logging.getLogger(__name__)

CHECK_EVERY = timedelta(minutes=2)
_SCHEDULED = "checks_scheduled"


@dataclass(frozen=True)
class ChannelHealth:
    channel: str
    title: str
    findings: list[Finding]
    """Worst first. Empty for a channel that is not set up."""
    checked_at: datetime | None = None

    @property
    def state(self) -> Literal["off", "ok", "warning", "fault"]:
        return self.findings[0].level if self.findings else "off"

    @property
    def text(self) -> str:
        """The one line to show."""
        return self.findings[0].text if self.findings else "Not set up."


def channel_health(desk: Desk, business: Business) -> list[ChannelHealth]:
    """One entry for each of WhatsApp, Telegram and email. It calls nobody."""
    variables = Variables(desk, business)
    return [_health(kind(desk, business, variables)) for kind in PROVIDERS]


def _health(channel: Channel) -> ChannelHealth:
    if missing := [name for name in channel.required if not channel.variables[name]]:
        return ChannelHealth(channel.name, channel.title, _half_set_up(channel, missing))
    checked = recall(channel.desk, channel.business.id, f"{channel.name}:check")
    findings = [Finding(**each) for each in checked.value["findings"]] if checked else []
    polling = recall(channel.desk, channel.business.id, f"{channel.name}:polling")
    if polling and channel.polled_as and not any(each.level == "fault" for each in findings):
        findings.append(Finding("fault", polling.value["reason"]))
    findings += channel.observations()
    if not checked:
        findings.append(Finding("warning", "Not checked yet. A running worker does that every two minutes."))
    findings.sort(key=lambda finding: ("fault", "warning", "ok").index(finding.level))
    return ChannelHealth(channel.name, channel.title, findings, checked.at if checked else None)


def _half_set_up(channel: Channel, missing: list[str]) -> list[Finding]:
    suffix = "" if channel.variables.shared else "__" + channel.business.slug.upper().replace("-", "_")
    names = ", ".join(name + suffix for name in missing)
    if suffix and any(channel.desk.config.get(name) for name in missing):
        return [Finding("warning", f"With several businesses, variables need a suffix. Set {names}.")]
    return [Finding("fault", f"Set {names} too.")] if len(missing) < len(channel.required) else []


def check_channel(channel: Channel) -> bool:
    """Ask the provider, and store what it says. Returns whether the channel works."""
    try:
        findings = channel.check()
    except ChannelError as error:
        findings = [Finding("fault", error.reason)]
    stored = [asdict(finding) for finding in findings]
    remember(channel.desk, channel.business.id, f"{channel.name}:check", findings=stored)
    return all(finding.level != "fault" for finding in findings)


def check_channels(desk: Desk, business_id: int) -> None:
    """The job: store each channel's health, and catch up with its provider."""
    with desk.read() as session:
        business = session.get(Business, business_id)
    for channel in open_channels(desk, business) if business else []:
        try:
            if check_channel(channel):  # if its webhook points elsewhere, another install may be answering
                channel.catch_up()
        except ChannelError as error:
            log.info("Could not catch up with %s: %s", channel.title, error.code)


def schedule_checks(desk: Desk, business: Business) -> None:
    """The sweep."""
    last = recall(desk, business.id, _SCHEDULED)
    if (not last or desk.clock() - last.at >= CHECK_EVERY) and open_channels(desk, business):
        remember(desk, business.id, _SCHEDULED)
        with desk.change() as change:
            change.enqueue(Job("check_channels", business.id, "chores"))


def note_polling(channel: Channel, error: ChannelError | None) -> None:
    where = (channel.desk, channel.business.id, f"{channel.name}:polling")
    if error:
        remember(*where, reason=error.reason)
    else:
        forget(*where)
