"""Phone numbers, as staff type them and as channels report them."""

import re

import phonenumbers

from business.errors import UserError


class NotAPhone(UserError):
    def __init__(self, typed: str) -> None:
        super().__init__(
            '"{typed}" is not a phone number. Give it with its area code, or starting with "+".',
            typed=typed[:40],
        )


def same_phone(number: str) -> str:
    """Normalise an E.164 number for comparison. WhatsApp keeps older forms of some countries' mobiles."""
    if number.startswith("+55") and len(number) == 13 and number[5] in "6789":
        return f"{number[:5]}9{number[5:]}"
    if number.startswith(("+521", "+549")) and len(number) == 14:
        return number[:3] + number[4:]
    return number


def parse_phone(typed: str, country: str) -> str:
    """Convert a typed number to E.164. Raises NotAPhone."""
    if re.search(r"\dE\+?\d", typed, re.IGNORECASE):  # a spreadsheet has rounded it
        raise NotAPhone(typed)
    international = typed.lstrip("( ").startswith(("+", "00"))
    # Spreadsheets drop the plus sign, but a short number without one is a local number cut short.
    attempts = [typed, f"+{typed}"] if len(re.sub(r"\D", "", typed)) > 10 else [typed]
    unlisted = ""
    for attempt in attempts:
        try:
            number = phonenumbers.parse(attempt, country)
        except phonenumbers.NumberParseException:
            continue
        e164 = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
        if phonenumbers.is_valid_number(number):
            return e164
        # The library's lists of ranges go out of date, so the right length will do where it is sure.
        whole = (
            phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
        )
        if whole and (international or number.country_code == 1 or same_phone(e164) != e164):
            unlisted = unlisted or e164
    if not unlisted:
        raise NotAPhone(typed)
    return unlisted


def show_phone(number: str) -> str:
    try:
        parsed = phonenumbers.parse(number)
    except phonenumbers.NumberParseException:
        return number
    return phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.INTERNATIONAL)
