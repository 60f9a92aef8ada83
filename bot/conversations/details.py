"""The shapes of the JSON that messages and handoffs store. A stored key is never renamed."""

from typing import Any, TypedDict


class Citation(TypedDict):
    """A passage of a document, or a setting, that an answer rests on."""

    name: str
    file: str
    heading: str
    page: int | None
    text: str
    score: float | None


class HandoffEvidence(TypedDict, total=False):
    """What staff are shown about why a chat was handed to them."""

    message: str
    """What the customer wrote."""
    detail: str
    phrase: str
    """The words that were taken for an emergency."""
    score: float
    """How sure the detector was."""
    passages: list[Citation]
    """The closest that the search found."""
    appointment: int
    call: int
    """The id of an integration call that waits for staff."""
    draft: bool
    """A drafted reply waits for approval."""


class Details(TypedDict, total=False):
    """What only some messages have."""

    # Set by the channel that a customer's message came on.
    payload: str
    """The value of the button that was tapped."""
    display: str
    """What staff see of a sticker, a location or a contact."""
    album: str
    quotes: int
    """The id of the message that this one replies to."""
    unverified: bool
    """Nothing proves who sent it, so it can confirm nothing."""
    subject: str
    message_id: str
    references: list[str]
    reply_to: int
    original: int

    # Set while a customer's message is stored and answered.
    truncated: bool
    edits: list[str]
    edited_to: str
    edit_of: int
    prepared: bool
    """Its files have been fetched."""
    transcribed: bool
    unreadable: str
    advised: bool
    """Emergency advice went out ahead of its turn."""
    left: bool
    """The assistant left it for staff."""
    acted_on: bool
    """It was left for staff, but part of it was carried out, so it cannot have another turn."""
    restored: bool
    """It dates from before a restored backup took over, so the original install may have dealt with it."""
    screened: bool

    # A message to a customer.
    aside: bool
    """It leaves an earlier question open to a typed answer."""
    urgent: bool
    """It goes ahead of messages that wait to be tried again."""
    template: str
    variables: dict[str, str]
    note: str
    appointment: int
    starts_at: str
    was: str
    """The appointment's time as the customer last knew it."""

    # Set during delivery.
    sent_templates: dict[str, str]
    sent_as_written: bool
    numbered: bool
    """Its buttons could not be sent, so its choices go as a numbered list."""
    dated: bool
    maybe_duplicate: bool
    unconfirmed: bool
    told_on_telegram: str
    """The status that the member of staff who wrote it on Telegram was last told."""

    # An event in the chat's history.
    handoff_id: int
    reason: str
    to: str
    before: dict[str, Any]
    """The chat as it was before it was resolved, for undoing that."""
