"""Medicines and doses, which a front desk may pass on only as the business wrote them."""

import re
from collections.abc import Iterator

from bot.agent.check.problem import Case, Problem

DOSES = {"dose", "volume", "pills", "drops"}
# Each line is one medicine under its names, or one family.
_MEDICINES = """
ibuprofen|advil|motrin|nurofen|alivium
paracetamol|acetaminofen|acetaminophen|tylenol|panadol
aspirin
naproxen|aleve
dipirona|dipyrone|metamizol|novalgina|nolotil|dorflex
diclofenac|voltaren|cataflam
nimesulid
ketorolac|cetorolaco|toragesic
[ck]etoprofen
amoxicil|augmentin
penicil
a[zc]ith?romy?i?cin
clindam[iy]cin
metronidazol
(?:ceph|cef)alexin
doxy?i?c[iy]clin
code[i]n
tramadol
ox[iy]codon|h[iy]drocodon|vicodin
prednis
dexameth?ason
h[iy]drocortison
benzocain|orajel
lidocain
ch?lorh?exidin
diazepam|valium|clonazepam|rivotril|alprazolam|xanax
loratadin|cetirizin|benadryl|antihistamin|anti-histamin
tretinoin|isotretinoin|minoxidil|finasterid
warfarin|varfarin|blood thinner|anticoagula
insulin
antibiotic
painkiller|pain reliever|pain relief|analgesic
anti-?inflamm?ator
"""
_MEDICINE = re.compile("|".join(rf"\b({names})" for names in _MEDICINES.strip().splitlines()))
_TAKING = re.compile(
    r"\b(?:take|taking|try|use|apply|rinse|start|stop|double|skip|recommend|suggest|prescribe|need|"
    r"helps?|works?|safe|fine|"
    r"tom[aeo]\w{0,3}|us[ae]r?|apli[cq]\w+|recomend\w+|recomiend\w+|sugiro|sugiero|receit\w+|recet\w+|"
    r"par[ea]r?|suspend\w+|"
    r"dej[ae]r?|ajudam?|ayudan?|alivia\w*|precisa|necesitas?|prueb[ae]|experimente)\b"
)
_DECLINING = re.compile(
    r"(?:can't|cannot|not able to|unable to|n't able to|nao posso|nao consigo|nao podemos|no puedo|"
    r"no podemos) |"
    r"\b(?:whether|if you(?:'re| are)? (?:tak|on\b|us)|"
    r"(?:se|si) (?:voce |usted )?(?:toma|usa|esta|pode|puede|deve|debe|precisa|necesita)|"
    r"(?:will|can|to) (?:decide|advise|tell)|only (?:a|the|your) |ask (?:a|the|your) |are you|do you)"
)
_CHANGING = re.compile(
    r"\b(?:stop|double|skip|increase|pare|dobre|aumente|suspenda|deje|deja|duplique)"
    r"\b.{0,25}\b(?:medica|dos[ei]|remedio)"
)
REASON = (
    'No source gives this advice on medicine ("{}"). Give none of your own: '
    "say that a doctor or pharmacist must answer this, and offer an appointment or a person."
)


def advice_problems(case: Case) -> Iterator[Problem]:
    reply = case.reply
    for sentence in reply.sentences:
        text = reply.words(sentence)
        named = [
            match
            for match in _MEDICINE.finditer(text)
            if not _DECLINING.search(text, max(0, match.start() - 80), match.start())
        ]
        medicines = {match.lastindex for match in named}
        sources = (
            [each for each in case.evidence if medicines <= _medicines(each.prose)]
            if named
            else case.evidence
        )
        if (named and not sources and _TAKING.search(text)) or (
            _CHANGING.search(text)
            and not reply.denies(sentence)
            and not any(_CHANGING.search(each.prose) for each in case.evidence)
        ):
            yield Problem("advice", reply.quote(sentence), REASON.format(reply.quote(sentence)))
        for mention in reply.mentions_in(sentence):
            is_dose = (mention.kind in DOSES and (_TAKING.search(text) or mention.unit == "mg")) or (
                named and mention.kind in ("duration", *DOSES)
            )
            if is_dose and not any(
                mention.readings & each.readings for source in sources for each in source.mentions
            ):
                yield Problem("advice", reply.quote(mention), REASON.format(reply.quote(mention)))


def _medicines(text: str) -> set[int | None]:
    return {match.lastindex for match in _MEDICINE.finditer(text)}
