"""Every module that declares tables, so that the metadata is whole."""

import business.businesses  # noqa: F401
from business.db import Base

metadata = Base.metadata
