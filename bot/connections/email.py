"""Connecting a mailbox with a password."""

from urllib.parse import quote

from bot.channels.base import Finding
from bot.channels.email.channel import Email
from bot.channels.email.mailbox import note_disconnected
from bot.connections.base import Field
from bot.connections.channel import ChannelConnection
from bot.core.translatable import Translatable

ADDRESS = Field(
    "EMAIL_ADDRESS", Translatable("Email address"), example="desk@example.com", pattern=r"[^\s@<>]+@[^\s@<>]+"
)
FOLDER = Field(
    "EMAIL_FOLDER",
    Translatable("Folder"),
    Translatable("Leave it empty to answer the inbox."),
    required=False,
)


class MailboxConnection(ChannelConnection):
    """What all ways into a mailbox share."""

    heading = Translatable("Email")
    kind = Email
    channel: Email

    @property
    def _is_chosen(self) -> bool:
        """Whether this is the way in that the variables describe."""
        raise NotImplementedError

    @property
    def is_set_up(self) -> bool:
        return self._is_chosen and all(self.variables[name] for name in self.channel.required)

    def stop(self) -> None:
        successor = Email.open(self.app, self.business)  # which may be another way into the same mailbox
        if not successor or successor.polled_as != self.channel.polled_as:
            note_disconnected(self.app, self.business.id, self.channel.polled_as)

    def findings(self) -> list[Finding]:
        return super().findings() if self._is_chosen else []

    @property
    def identity(self) -> str:
        return self.channel.address

    def customer_link(self) -> str:
        return f"mailto:{quote(self.channel.address, safe='@')}"


class PasswordConnection(MailboxConnection):
    name = "email"
    title = Translatable("Email with a password")
    summary = Translatable("Any mailbox with IMAP and SMTP, but not Microsoft 365.")
    steps = (
        Translatable(
            "Use an address that only customers write to. Mail that is there already is left alone."
        ),
        Translatable(
            "If the account has two-step verification, make an app password. Gmail always needs one."
        ),
        Translatable("Look up its IMAP and SMTP servers in your mail provider's help."),
    )
    fields = (
        ADDRESS,
        Field("EMAIL_PASSWORD", Translatable("Password")),
        Field("EMAIL_IMAP_URL", Translatable("IMAP server"), example="imap.gmail.com"),
        Field(
            "EMAIL_SMTP_URL",
            Translatable("SMTP server"),
            Translatable("If your provider names port 587, add :587 at the end."),
            example="smtp.gmail.com",
        ),
        Field(
            "EMAIL_USERNAME",
            Translatable("Username"),
            Translatable("Only if it is not the email address."),
            required=False,
        ),
        FOLDER,
    )

    @property
    def _is_chosen(self) -> bool:
        """Also for a mistyped EMAIL_PROVIDER, so that some connection names that fault."""
        return not self.channel.account.provider.startswith(("microsoft", "google"))
