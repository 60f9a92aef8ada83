"""Questions for the sample business that never repeat, so that no cache can flatter a figure."""

import itertools
import random
from collections.abc import Iterator

TOPICS = {
    "en": [
        "is there somewhere to park",
        "which bus stops near you",
        "can a wheelchair get in",
        "which insurance do you work with",
        "can I pay by card",
        "can the bill be split into monthly payments",
        "are you taking new patients",
        "do you treat children",
        "is there wifi in the waiting room",
        "are dogs allowed inside",
        "is there a discount for students",
        "do you sell gift cards",
    ],
    "pt": [
        "tem lugar para estacionar",
        "qual ônibus passa aí perto",
        "dá para entrar de cadeira de rodas",
        "vocês aceitam quais convênios",
        "posso pagar com cartão",
        "dá para parcelar o tratamento",
        "vocês aceitam pacientes novos",
        "vocês atendem crianças",
        "tem wifi na sala de espera",
        "cachorro pode entrar",
        "tem desconto para estudante",
        "vocês vendem vale-presente",
    ],
    "es": [
        "hay sitio para aparcar",
        "qué autobús para cerca",
        "se puede entrar en silla de ruedas",
        "con qué seguros trabajan",
        "puedo pagar con tarjeta",
        "se puede pagar a plazos",
        "aceptan pacientes nuevos",
        "atienden a niños",
        "hay wifi en la sala de espera",
        "se permiten perros",
        "hay descuento para estudiantes",
        "venden tarjetas de regalo",
    ],
}
GREETINGS = {
    "en": ["", "Hi, ", "Hello, ", "Hey, ", "Hi there, ", "Hello there, ", "Excuse me, ", "Hiya, "],
    "pt": ["", "Oi, ", "Olá, ", "Opa, ", "Oi gente, ", "Olá pessoal, ", "Com licença, ", "Oie, "],
    "es": ["", "Hola, ", "Buenas, ", "Oye, ", "Hola a todos, ", "Disculpe, ", "Perdón, ", "Qué tal, "],
}
LEADS = {
    "en": "|quick question, |one more thing, |just wondering, |I was curious, |just checking, "
    "|before I forget, |by the way, |small question, |out of interest, |my sister wonders, "
    "|a friend wonders, ",
    "pt": "|uma dúvida, |mais uma coisa, |só por curiosidade, |uma pergunta, |só para saber, "
    "|antes que eu esqueça, |aliás, |pergunta rápida, |outra dúvida, |minha irmã pergunta, "
    "|um amigo pergunta, ",
    "es": "|una duda, |una cosa más, |solo por curiosidad, |una pregunta, |solo para saber, "
    "|antes de que se me olvide, |por cierto, |pregunta rápida, |otra duda, |mi hermana pregunta, "
    "|un amigo pregunta, ",
}
ENDINGS = {
    "en": ["", " Thanks", " Thank you", " Cheers", " Many thanks", " Thanks a lot", " 🙂", " Thx", " Ta"],
    "pt": ["", " Obrigado", " Obrigada", " Valeu", " Grato", " Muito obrigada", " 🙂", " Obg", " Grata"],
    "es": [
        "",
        " Gracias",
        " Muchas gracias",
        " Saludos",
        " Mil gracias",
        " Un saludo",
        " 🙂",
        " Grax",
        " 🙏",
    ],
}
LANGUAGES = tuple(TOPICS)


class Questions:
    """Enough for 10,000 turns in each language. They are model-written."""

    def __init__(self, seed: int = 0) -> None:
        self._wordings = {}
        for language, topics in TOPICS.items():
            for topic in topics:
                parts = itertools.product(GREETINGS[language], LEADS[language].split("|"), ENDINGS[language])
                wordings = [f"{greeting}{lead}{topic}?{ending}" for greeting, lead, ending in parts]
                random.Random(f"{seed} {topic}").shuffle(wordings)
                self._wordings[topic] = wordings

    def of_customer(self, number: int, language: str = "") -> Iterator[str]:
        """They go round the topics, as one who asks the same thing again and again is passed to a person."""
        topics = TOPICS[language or LANGUAGES[number % len(LANGUAGES)]]
        for turn in itertools.count(number // len(LANGUAGES)):
            yield self._wordings[topics[turn % len(topics)]].pop()
