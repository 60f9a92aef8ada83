"""What only a worker holds: the search index and the local models."""

from collections import defaultdict

from bot.desk import Desk
from bot.language import detectors
from bot.library import Library
from bot.llm.breaker import Breaker


class Workbench:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.library = Library(desk)
        self.breakers: dict[tuple[int, str], Breaker] = defaultdict(Breaker)
        """For each business and model."""

    def warm_up(self) -> None:
        self.library.warm_up()
        detectors.warm_up()

    def close(self) -> None:
        self.library.close()
