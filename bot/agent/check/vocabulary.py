"""Words for numbers, days, units and money in English, Portuguese and Spanish, folded."""

import re
from collections.abc import Iterable
from decimal import Decimal

from business.when.vocabulary import vocabulary


def any_of(words: Iterable[str]) -> str:
    return "(?:" + "|".join(sorted(words, key=len, reverse=True)) + ")"


def _series(prefix: str, *, shy: bool = False) -> dict[str, int]:
    """One of the date reader's tables. Shy words usually mean something else: "sat", "ter", "out"."""
    known = vocabulary()
    pairs = [(" ".join(phrase), symbol) for phrase, symbol in known.symbols.items()]
    if shy:
        pairs = [(word, symbol) for word, symbols in known.shy.items() for symbol in symbols]
    return {
        phrase: int(symbol.removeprefix(prefix))
        for phrase, symbol in pairs
        if re.fullmatch(rf"{prefix}\d+", symbol)
        and re.fullmatch("[a-z]+" if prefix != "DAY" else "[a-z ]+", phrase)
    }


def _numbered(lines: str, first: int, step: int) -> dict[str, int]:
    return {word: first + step * at for at, line in enumerate(lines.split(",")) for word in line.split()}


# Dates need no number past fifty, and no floor of a building.
NUMBERS = (
    _series("N")
    | {"zero": 0, "cero": 0}
    | _numbered("sixty sessenta sesenta, seventy setenta, eighty oitenta ochenta, ninety noventa", 60, 10)
    | _numbered(
        """hundred cem cento cien ciento, duzentos doscientos, trezentos trescientos,
        quatrocentos cuatrocientos, quinhentos quinientos, seiscentos seiscientos, setecentos setecientos,
        oitocentos ochocientos, novecentos novecientos, thousand mil""",
        100,
        100,
    )
)
ORDINALS = _series("ORD") | _numbered("tercer tercera, quarto cuarto, quinto, sexto", 3, 1)
MONTHS = _series("MONTH") | _series("MONTH", shy=True)
WEEKDAYS = _series("WEEKDAY")
SHORT_WEEKDAYS = _series("WEEKDAY", shy=True)
DAYS_AHEAD = _series("DAY") | {"tonight": 0}

# Each unit as a kind and a size, so that 2 days and 48 hours are one figure.
_DAY = 24 * 60
_UNITS = {
    ("duration", "1"): "min mins minute minutes minuto minutos",
    ("duration", "60"): "h hs hr hrs hour hours hora horas",
    ("duration", f"{_DAY}"): "day days dia dias night nights noites noches",
    ("duration", f"{7 * _DAY}"): "week weeks semana semanas",
    ("duration", f"{30 * _DAY}"): "month months mes meses",
    ("duration", f"{360 * _DAY}"): "year years yr yrs ano anos",
    ("seconds", "1"): "seconds secs segundos",
    ("percent", "1"): "% percent porcento",
    ("dose", "1"): "mg milligrams miligramas miligramos",
    ("dose", "0.001"): "mcg",
    ("dose", "1000"): "g gram grams grama gramas gramo gramos",
    ("dose", "1000000"): "kg kilos quilos",
    ("volume", "1"): "ml",
    ("pills", "1"): """tablet tablets pill pills capsule capsules comprimido comprimidos capsula capsulas
        pastilla pastillas tableta tabletas""",
    ("drops", "1"): "drops gotas",
    ("length", "1"): "meters metres metros",
    ("length", "1000"): "km kilometers kilometres quilometros kilometros",
    ("miles", "1"): "mile miles milha milhas milla millas",
}
UNITS = {word: (kind, Decimal(size)) for (kind, size), words in _UNITS.items() for word in words.split()}

_DOLLARS = "USD CAD AUD NZD SGD HKD"
_PESOS = "MXN ARS CLP COP UYU DOP PHP"
_CURRENCIES = {
    "$": f"{_DOLLARS} {_PESOS}",
    "dollar dollars dolar dolares bucks": _DOLLARS,
    "peso pesos": _PESOS,
    "us$ u$s": "USD",
    "c$ ca$": "CAD",
    "a$ au$": "AUD",
    "mx$": "MXN",
    "r$ reais reales": "BRL",
    "€ euro euros": "EUR",
    "£ pounds quid libras": "GBP",
    "₹ rupees": "INR",
    "¥ yen": "JPY CNY",
    "s/ soles": "PEN",
    "francs": "CHF",
} | {code.lower(): code for code in f"{_DOLLARS} {_PESOS} BRL EUR GBP INR JPY CHF ZAR AED AOA MZN".split()}
CURRENCIES = {
    word: frozenset(codes.split()) for words, codes in _CURRENCIES.items() for word in words.split()
}

PRICE_WORDS = r"(?:costs?|prices?|priced|fees?|charged?|custam?|precos?|valor|taxa|cuestan?|precios?|tarifa)"
OFFER_WORDS = (
    r"(?:available|availability|free|slots?|openings?|spots?|i have|we have|fit you|book|appointment is|"
    r"is on|"
    r"disponive(?:l|is)|livres?|vagas?|tenho|temos|disponibles?|libres?|huecos?|tengo|tenemos)"
)
HOURS_WORDS = (
    r"(?:open|opens|opening hours|clos(?:e|es|ed|ing)|hours|lunch|break|abr(?:e|em|en|imos)|abert[oa]s?|"
    r"abiert[oa]s?|fecha(?:m|mos|d[oa]s?)|cierran?|cerra(?:mos|d[oa]s?)|funciona\w*|atendemos|atendimento|"
    r"atencion|expediente|almoco|almuerzo|comida)"
)
