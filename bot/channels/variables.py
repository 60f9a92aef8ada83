"""Which environment variables are a business's own, where an install has several businesses."""

from functools import cached_property

from sqlalchemy import func, select

from bot.core.app import App
from business.businesses import Business

# By the prefix of a channel's variables, those that say which number, bot or mailbox it is.
_IDENTITIES = {
    "TWILIO": ("TWILIO_WHATSAPP_FROM", "TWILIO_ACCOUNT_SID"),  # every account's sandbox has the same number
    "TELEGRAM": ("TELEGRAM_BOT_TOKEN",),
    "EMAIL": ("EMAIL_ADDRESS",),
}
_FIRST_BUSINESS = select(func.min(Business.id))


class Variables:
    """A business's channel variables. Those without a suffix belong to the first business that was loaded."""

    def __init__(self, app: App, business: Business) -> None:
        self._app, self._id, self._slug = app, business.id, business.slug

    @cached_property
    def shared(self) -> bool:
        """Whether the variables without a suffix are this business's."""
        with self._app.read() as session:
            return session.connection().scalar(_FIRST_BUSINESS) == self._id

    def __getitem__(self, name: str) -> str:
        own = self._app.config.get(name, self._slug, shared=False)
        common = "" if own else self._app.config.get(name)
        # Where a provider is, unlike who we are there, is safe to share.
        return common if common and (name.endswith("_BASE_URL") or self._inherits(name)) else own

    def to_set(self, name: str) -> str:
        """The variable's name as this business's owner should write it."""
        return name if self._inherits(name) else f"{name}__{self._slug.upper().replace('-', '_')}"

    def clash(self, name: str) -> str:
        """Name the variable, if any, that gives another business this same number, bot or mailbox."""
        identity = {each: self[each] for each in _identity_names(name)}
        return next(iter(identity)) if self._is_taken(identity) else ""

    def _inherits(self, name: str) -> bool:
        """Whether the unsuffixed variable is this business's. Not if another has the same by suffix."""
        identity = {each: self._app.config.get(each) for each in _identity_names(name)}
        return self.shared and not self._is_taken(identity)

    def _is_taken(self, identity: dict[str, str]) -> bool:
        """Whether another business has these same values under its own suffix."""
        config, suffixed = self._app.config, tuple(f"{name}__" for name in identity)
        if not (all(identity.values()) and any(name.startswith(suffixed) for name in config.variables)):
            return False
        with self._app.read() as session:
            others = session.scalars(select(Business.slug).where(Business.id != self._id)).all()
        return any(
            {name: config.get(name, slug, shared=False) for name in identity} == identity for slug in others
        )


def _identity_names(name: str) -> tuple[str, ...]:
    return _IDENTITIES.get(name.partition("_")[0], ())
