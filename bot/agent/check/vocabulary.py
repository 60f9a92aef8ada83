"""Words for numbers, days, units and money in English, Portuguese and Spanish, folded."""

from collections.abc import Iterable
from decimal import Decimal


def _numbered(lines: str, first: int = 0, step: int = 1) -> dict[str, int]:
    return {word: first + step * at for at, line in enumerate(lines.split(",")) for word in line.split()}


def any_of(words: Iterable[str]) -> str:
    return "(?:" + "|".join(sorted(words, key=len, reverse=True)) + ")"


NUMBERS = (
    _numbered(
        """zero cero, one um uma un una uno, two dois duas dos, three tres, four quatro cuatro, five cinco,
        six seis, seven sete siete, eight oito ocho, nine nove nueve, ten dez diez, eleven onze once,
        twelve doze doce, thirteen treze trece, fourteen catorze quatorze catorce, fifteen quinze quince,
        sixteen dezesseis dezasseis dieciseis, seventeen dezessete dezassete diecisiete,
        eighteen dezoito dieciocho, nineteen dezenove dezanove diecinueve, twenty vinte veinte,
        veintiuno veintiun, veintidos, veintitres, veinticuatro, veinticinco, veintiseis, veintisiete,
        veintiocho, veintinueve"""
    )
    | _numbered(
        """thirty trinta treinta, forty quarenta cuarenta, fifty cinquenta cincuenta, sixty sessenta sesenta,
        seventy setenta, eighty oitenta ochenta, ninety noventa""",
        30,
        10,
    )
    | _numbered(
        """hundred cem cento cien ciento, duzentos doscientos, trezentos trescientos,
        quatrocentos cuatrocientos, quinhentos quinientos, seiscentos seiscientos, setecentos setecientos,
        oitocentos ochocientos, novecentos novecientos, thousand mil""",
        100,
        100,
    )
)
ORDINALS = _numbered(
    """first primeiro primero primer primera, second segundo segunda, third terceiro tercero tercer tercera,
    fourth quarto cuarto, fifth quinto, sixth sexto, seventh setimo septimo, eighth oitavo octavo,
    ninth nono noveno, tenth decimo, eleventh, twelfth, thirteenth, fourteenth, fifteenth, sixteenth,
    seventeenth, eighteenth, nineteenth, twentieth""",
    1,
) | {"thirtieth": 30}
MONTHS = _numbered(
    """january jan janeiro enero ene, february feb fevereiro fev febrero, march mar marco marzo,
    april apr abril abr, may maio mai mayo, june jun junho junio, july jul julho julio, august aug agosto ago,
    september sep sept setembro set septiembre, october oct outubro out octubre,
    november nov novembro noviembre, december dec dezembro dez diciembre dic""",
    1,
)
WEEKDAYS = _numbered(
    """monday segunda lunes, tuesday terca martes, wednesday quarta miercoles, thursday quinta jueves,
    friday sexta viernes, saturday sabado, sunday domingo"""
)
SHORT_WEEKDAYS = _numbered(
    "mon seg lun, tue tues ter mar, wed qua mie, thu thur thurs qui jue, fri sex vie, sat sab, sun dom"
)
DAYS_AHEAD = _numbered(
    "today tonight hoje hoy, tomorrow amanha manana",
) | {"day after tomorrow": 2, "depois de amanha": 2, "pasado manana": 2}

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
HOURS_WORDS = (
    r"(?:open|opens|opening hours|clos(?:e|es|ed|ing)|hours|lunch|break|abr(?:e|em|en|imos)|abert[oa]s?|"
    r"abiert[oa]s?|fecha(?:m|mos|d[oa]s?)|cierran?|cerra(?:mos|d[oa]s?)|funciona\w*|atendemos|atendimento|"
    r"atencion|expediente|almoco|almuerzo|comida)"
)
