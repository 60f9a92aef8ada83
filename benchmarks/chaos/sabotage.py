"""Proof that the checks can fail: each fault is planted in a copy of a run's evidence, and must be found."""

from copy import deepcopy
from dataclasses import replace

from benchmarks.chaos import checks
from benchmarks.chaos.clinic import TAG


def _answered(evidence):
    """A chat with no trouble in delivery, a message that got its own answer there, and that answer."""
    for chat in evidence.chats:
        for written in chat.written:
            replies = [text for text in chat.phone if written.tag in TAG.findall(text)]
            untroubled = not any(row["details"].get("maybe_duplicate") for row in chat.outbound)
            if written.acknowledged and replies and untroubled and not chat.handoffs:
                return chat, written, replies[0]
    raise AssertionError("No question was answered.")


def _lose_a_message(evidence):
    chat, written, _ = _answered(evidence)
    chat.inbound.remove(chat.row_of(written))


def _lose_a_reply(evidence):
    chat, _, reply = _answered(evidence)
    chat.phone.remove(reply)


def _reverse_a_chat(evidence):
    max(evidence.chats, key=lambda chat: len(set(chat.phone))).phone.reverse()


def _send_twice(evidence):
    chat, _, reply = _answered(evidence)
    chat.phone.insert(chat.phone.index(reply), reply)


def _book_twice(evidence):
    chat = next(chat for chat in evidence.chats if chat.appointments)
    chat.appointments.append(chat.appointments[0] | {"person": -1})


def _double_book(evidence):
    one, other = [each for chat in evidence.chats for each in chat.appointments][:2]
    other.update(one)


def _pay_twice(evidence):
    call = next(each for each in evidence.model_calls if each.key)
    evidence.model_calls += [replace(call, key=("twice",), began=at, ended=at, fault=None) for at in (-9, -8)]


def _store_twice(evidence):
    evidence.stored_answers[next(iter(evidence.stored_answers))] += 1


def _take_over_late(evidence):
    evidence.takeovers.append(checks.TAKEOVER_SECONDS + 1)


FAULTS = {
    _lose_a_message: checks.everyone_is_answered,
    _lose_a_reply: checks.everyone_is_answered,
    _reverse_a_chat: checks.chats_are_in_order,
    _send_twice: checks.duplicates_are_counted,
    _book_twice: checks.bookings_are_single,
    _double_book: checks.bookings_are_single,
    _pay_twice: checks.calls_are_paid_once,
    _store_twice: checks.calls_are_paid_once,
    _take_over_late: checks.recovery_is_quick,
}


def unnoticed_faults(evidence):
    unnoticed = []
    for plant, check in FAULTS.items():
        spoiled = deepcopy(evidence)
        plant(spoiled)
        if list(check(spoiled)) == list(check(evidence)):
            unnoticed.append(plant.__name__.strip("_").replace("_", " "))
    return unnoticed
