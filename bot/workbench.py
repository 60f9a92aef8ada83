"""What only a worker holds: the search index and the local models."""

from bot.desk import Desk
from bot.language import detectors
from bot.library import Library


class Workbench:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.library = Library(desk)

    def warm_up(self) -> None:
        self.library.warm_up()
        detectors.warm_up()

    def close(self) -> None:
        self.library.close()
