"""What an operator can set: the environment, and a `.env` file beneath it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from dotenv import dotenv_values

from business.errors import UserError


@dataclass(frozen=True)
class Config:
    variables: Mapping[str, str] = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        from_file = dotenv_values(".env", encoding="utf-8-sig")
        return cls({name: value for name, value in from_file.items() if value} | dict(os.environ))

    def get(self, name: str, slug: str = "", *, shared: bool = True) -> str:
        """The variable as set for one business, or else, if `shared`, as set for all."""
        own = self.variables.get(f"{name}__{slug.upper().replace('-', '_')}", "") if slug else ""
        return (own or (self.variables.get(name, "") if shared else "")).strip()

    def flag(self, name: str, slug: str = "") -> bool:
        return self.get(name, slug).lower() in ("1", "true", "yes", "on")

    def without(self, *prefixes: str) -> Self:
        return type(self)(
            {name: one for name, one in self.variables.items() if not name.startswith(prefixes)}
        )

    @property
    def data(self) -> Path:
        return Path(self.get("FRONTDESK_DATA") or "frontdesk-data").expanduser().resolve()

    @property
    def database_url(self) -> str:
        url = self.get("DATABASE_URL") or f"sqlite:///{self.data / 'frontdesk.db'}"
        scheme, _, rest = url.partition("://")
        if scheme in ("postgres", "postgresql", "postgresql+psycopg"):
            return f"postgresql+psycopg://{rest}"
        if scheme != "sqlite":
            raise UserError(
                "DATABASE_URL must start with postgresql:// or sqlite:///. Unset it to use SQLite."
            )
        return url

    def public_url(self, slug: str = "") -> str:
        url = self.get("PUBLIC_URL", slug).rstrip("/")
        if url and not url.startswith(("http://", "https://")):
            raise UserError(f"PUBLIC_URL must start with https://, like https://{url}.")
        return url
