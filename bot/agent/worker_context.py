"""What only a worker holds: the search index and the local models."""

from collections import defaultdict
from contextlib import suppress
from datetime import datetime

from sqlalchemy import select

from bot.agent import check
from bot.core.app import App
from bot.documents import DocumentSearch
from bot.language import detectors, intents
from bot.llm.breaker import Breaker
from bot.llm.choose import choose_model
from business.businesses import Business


class WorkerContext:
    def __init__(self, app: App) -> None:
        self.app = app
        self.library = DocumentSearch(app)
        self.breakers: dict[tuple[int, str], Breaker] = defaultdict(Breaker)
        """For each business and model."""
        self.rejected_tools: dict[tuple[int, str, str], datetime] = {}
        """For each business, model and tool: until when it is left out of the requests."""

    def warm_up(self) -> None:
        self.library.warm_up()
        detectors.warm_up()
        intents.warm_up()
        with self.app.read() as session:
            businesses = session.scalars(select(Business)).all()
        for business in businesses:  # a provider's SDK takes seconds to import
            if model := choose_model(self.app.config, business.slug, business.settings.assistant.model):
                with suppress(Exception):  # the first call will fail in the same way, and say why
                    model.warm_up()
        if businesses:
            check.warm_up(businesses[0].settings)

    def close(self) -> None:
        self.library.close()
