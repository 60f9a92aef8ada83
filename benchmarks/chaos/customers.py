"""Customers who ask, compete for the same few appointments, and sometimes want a person."""

import itertools
import random
import string
import time
from dataclasses import dataclass
from datetime import date, timedelta

from benchmarks.chaos.clinic import ANSWERS

PERSON = "I want to talk to a person"


@dataclass
class Written:
    text: str
    tag: str
    key: str
    acknowledged: bool


class Customer:
    def __init__(self, number, provider, plan, gate):
        self.provider, self.address = provider, provider.address(number)
        self.written, self._confirmed = [], None
        self._is_with_staff = False
        self._number, self._plan, self._gate = number, plan, gate
        self._random = random.Random(f"{plan.seed} {number}")
        self._questions = itertools.cycle(self._random.sample(list(ANSWERS), len(ANSWERS)))
        self._left = len(range(number, plan.messages, plan.chats))

    def talk(self):
        wants_person_at = self._random.randint(1, self._left) if self._number % 3 == 0 else 0
        while self._left and not self.provider.closing.is_set():
            phone = self.provider.inbox(self.address)
            if phone and "Confirm" in phone[-1].buttons and phone[-1] is not self._confirmed:
                self._confirm(phone[-1])
            elif self._left <= wants_person_at:
                wants_person_at = 0
                self._ask_for_person()
            elif self._random.random() < 0.3:
                self._book()
            else:
                self._send(next(self._questions), tagged=True, waiting=self._random.random() < 0.75)

    def drop_in(self):
        self._left = 1
        self._send(next(self._questions), waiting=False)

    def _ask_for_person(self):
        reply = self._send(PERSON)
        self._send(next(self._questions), tagged=True, waiting=False)  # left for staff, in silence
        if reply and "Back to assistant" in reply.buttons:
            self._send("Back to assistant", button=reply)
        else:
            self._send("back to assistant")

    def _book(self):
        # About two wishes for each appointment that fits, on starts that overlap their neighbours.
        quarter = self._random.randrange(max(4, self._plan.messages // 12))
        day = date.today() + timedelta(days=5 + quarter // 32)
        wish = f"book a cleaning on {day} at {9 + quarter % 32 // 4}:{quarter % 4 * 15:02}"
        self._send(wish, tagged=True)

    def _confirm(self, card):
        self._confirmed, twice = card, self._random.random() < 0.3
        if twice:
            self._send("Confirm", button=card, waiting=False)
        if twice or self._random.random() < 0.5:
            self._send("Confirm", button=card)
        else:
            self._send("yes")

    def _send(self, text, *, tagged=False, button=None, waiting=True):
        """Returns the last thing on the phone, once something new has come."""
        if not self._left:
            return None
        self._left -= 1
        self._gate.pass_through()
        tag = _letters(self._left * self._plan.chats + self._number) if tagged else ""
        text = f"{text} (ref {tag})" if tag else text
        before = len(self.provider.inbox(self.address))
        payload, key = self.provider.message(self.address, text, button)
        self.written.append(Written(text, tag, key, self.provider.hand_over(payload)))
        patience = self._plan.timeout_seconds / 5 if self._is_with_staff else 8 * self._plan.timeout_seconds
        deadline = time.monotonic() + (patience if waiting and self.written[-1].acknowledged else 0)
        while not self.provider.closing.wait(0.3) and time.monotonic() < deadline:
            if new := self.provider.inbox(self.address)[before:]:
                self._is_with_staff = False
                return new[-1]
        # As when "back to assistant" is fetched late and out of order. The checks tell that from a loss.
        self._is_with_staff |= waiting and self.written[-1].acknowledged
        return None


def _letters(number):
    """Consonants only: digits would be read as a time or a price, and words as a language."""
    consonants = [letter for letter in string.ascii_lowercase if letter not in "aeiouy"]
    return "q" + "".join(consonants[number // 20**place % 20] for place in range(4))
