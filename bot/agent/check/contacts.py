"""Links, email addresses and phone numbers."""

import re
from collections.abc import Hashable, Iterator
from typing import cast

import phonenumbers

from bot.agent.check.problem import Case, Problem

NAMES = {"link": "link", "email": "email address", "phone": "phone number"}


def contact_problems(case: Case) -> Iterator[Problem]:
    known: dict[str, set[Hashable]] = {kind: set() for kind in NAMES}
    for passage in case.evidence:
        for mention in passage.mentions:
            if mention.kind in NAMES:
                known[mention.kind] |= mention.values(mention.kind)
    links = cast(set[tuple[str, str]], known["link"])
    phones = {str(number) for number in known["phone"]}
    phones |= {f"+{path[1:]}" for host, path in links if host == "wa.me"}
    phones = {form for number in phones for form in _phone_forms(number, case.settings.country)}
    known["phone"] = set(phones)
    known["link"] |= {
        (host, shorter) for host, path in links for shorter in ("", re.split("[?#]", path)[0].rstrip("/"))
    }
    known["link"] |= {("wa.me", f"/{number}") for number in phones if len(number) > 10}

    for mention in case.reply.mentions:
        if mention.kind in NAMES:
            values = {
                str(v).lstrip("+") if mention.kind == "phone" else v for v in mention.values(mention.kind)
            }
            if not values & known[mention.kind]:
                quote = case.reply.quote(mention)
                yield Problem(
                    mention.kind,
                    quote,
                    f'The {NAMES[mention.kind]} "{quote}" is in none of the sources. '
                    "Copy one exactly as a source gives it, or leave it out.",
                )


def _phone_forms(number: str, country: str) -> set[str]:
    """The digits as written, with and without the country, the trunk prefix and the area."""
    forms = {number.lstrip("+")}
    try:
        parsed = phonenumbers.parse(number, country)
    except phonenumbers.NumberParseException:
        return forms
    national = phonenumbers.national_significant_number(parsed)
    dialled = re.sub(r"\D", "", phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.NATIONAL))
    area = phonenumbers.length_of_national_destination_code(parsed) or (3 if parsed.country_code == 1 else 0)
    international = f"{parsed.country_code}{national}"
    return forms | {national, dialled, national[area:], international, f"00{international}"}
