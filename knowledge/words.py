"""Words as the search compares them, in English, Portuguese and Spanish."""

# ruff: noqa: SIM905
import re
import unicodedata

_COMMON = {
    "en": """a about actually again all also am an and any anyone anything are as at be because been
    before being both but by can cannot cant could d did do does doesn doesnt doing don dont either else
    for from get give go going good got great had has have having he hello her here hey hi him his how i
    id if im in into is isn it its ive just kind kinda know let like ll m may maybe me might mine more
    much must my need no not of oh ok okay on one or other our perfect please pls possible re really s
    shall she should so some something sorry sort sounds such sure t tell than thank thanks that thats the
    their them then there theres these they thing think this those to too u uh uhh uhhh um umm ummm up us
    ve very want wanted was we well were what whats when where whether which while who why will with
    wonder wondering would yeah yes yet you your yours""",
    "pt": """a agora ai ainda algo algum alguma algumas alguns ao aos aqui as ate boa bom com como consigo
    da das de dela dele dia diga dizer do dos e ela elas ele eles em entao essa esse esta estao este estou
    eu fazer faco favor foi gostaria ha isso isto ja la lhe mais mas me mesmo meu meus minha minhas muito
    na nao nas no nos nossa nossas nosso nossos num numa o obrigada obrigado oi ola onde os ou para pela
    pelo pode podem poderia por porque posso possivel pra preciso quais qual quando quanto quanta quantos
    quantas que quem queria quero saber sao se ser sera seu seus sim so sobre sou sua suas ta tambem te
    tem temos tenho ter teu tua tudo um uma umas uns vai vc vcs voce voces vou""",
    "es": """a ahi ahora al algo algun alguna algunas alguno algunos alli aqui buenas buenos como con cual
    cuales cuando cuanta cuantas cuanto cuantos de debo decir del dime donde el ella ellos en entonces es
    esa ese eso esta estan este esto estoy favor fue gracias gustaria hace hacen hacer hago hay hola la
    las le les lo los mas me mi mis muy necesito no nos nuestra nuestras nuestro nuestros o para pero
    podria por porque posible puede pueden puedo que quien quiero quisiera saber se ser si sobre son soy
    su sus tambien te tenemos tener tengo tiene tienen tienes tu tus ud uds un una unas unos usted ustedes
    va voy y ya yo""",
}
COMMON = {language: frozenset(listed.split()) for language, listed in _COMMON.items()}
# These are common in one language and name a thing in another.
ALL_COMMON = frozenset().union(*COMMON.values()) - {"ate", "dime", "hay", "sim", "son", "soy"}

# Words that frame a question without naming its subject. "Quanto custa" asks what "Price:" answers.
PRICE = frozenset(
    """cost costs price prices priced pricing charge charges fee fees rate rates expensive custa
    custam custo preco precos valor valores cobram cobra cobrais cobran cuesta cuestan coste costo
    precio precios vale valen""".split()
)
# What customers call the business and themselves: "does the hotel have a lift for guests?"
_PARTIES = frozenset(
    """business clinic company establishment hotel restaurant salon shop store studio client clients
    customer customers guest guests clinica empresa estabelecimento establecimiento loja negocio
    restaurante salao tienda cliente clientes hospede hospedes huesped huespedes""".split()
)
LIGHT = (
    PRICE
    | _PARTIES
    | frozenset(
        """able allow allowed ask availability available bring come confirm currently facilities
    facility find first happen happens help information info interested last look looking make many
    offer offered offering offers onsite option options out place provide provided provides question
    quick right say see sell service services site take thing things type types use way work aceita
    aceitam acontece dar dao disponivel existe fazem faz informacao informacoes necessario oferece
    oferecem pergunta servico servicos tipo vende vendem aceptan disponible haceis informacion
    necesario ofrece ofrecen pasa pregunta servicio servicios teneis venden vendeis""".split()
    )
)

_HOW_MUCH = re.compile(
    r"\bhow much\b(?! (?:time|notice|longer))|\b[qc]uanto (?:e|es|fica|sai|sale|se paga)\b"
)
_ACCENTS = re.compile("[\u0300-\u036f]")
WORD = re.compile(r"[^\W_]+")
_HYPHENATED = re.compile(r"\b[^\W_]+(?:-[^\W_]+)+")


def fold(text: str) -> str:
    """Lower case, without accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))


def words(text: str) -> list[str]:
    return WORD.findall(fold(text))


def bare(text: str) -> str:
    """Folded, and without punctuation."""
    return " ".join(words(text))


def guess_language(text: str) -> str:
    """The language whose common words the text uses most, or "" when none leads."""
    found = words(text)
    counts = {language: sum(word in common for word in found) for language, common in COMMON.items()}
    first, second = sorted(counts, key=counts.__getitem__, reverse=True)[:2]
    return first if counts[first] > counts[second] else ""


def terms(text: str) -> list[str]:
    """The words that carry meaning, without plural endings. "Wi-Fi" and "AB-120" also give one term each."""
    folded = fold(text)
    joined = [match.replace("-", "") for match in _HYPHENATED.findall(folded)]
    return [singular(word) for word in (*WORD.findall(folded), *joined) if word not in ALL_COMMON]


def singular(word: str) -> str:
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word


def lower_words(text: str) -> list[str]:
    """With their accents, which the models need."""
    return WORD.findall(unicodedata.normalize("NFC", text.lower()))


def asks_price(text: str) -> bool:
    return bool(_HOW_MUCH.search(fold(text))) or not PRICE.isdisjoint(words(text))
