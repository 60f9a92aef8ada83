"""French and German, and that no language's words spoil another's reading."""

import pytest

from business.text.languages import LANGUAGES
from business.when import When, find_moments, read_when
from tests.business.when.tables import NOW, SO_FAR, brief, cases, with_days_ruled_out


@cases("""
    jeudi 14h30 = Mar 04 14:30
    jeudi 14 h 30 = Mar 04 14:30
    vendredi à 9 heures 15 = Mar 05 09:15
    demain aprem = Mar 04 >12:00 <18:00
    demain dans l'après-midi = Mar 04 >12:00 <18:00
    après-demain matin = Mar 05 <12:00
    ajd vers 15h = Mar 03 15:00
    ce soir à 7h = Mar 03 19:00
    cet après-midi = Mar 03 >12:00 <18:00
    demain midi = Mar 04 12:00
    demain à midi = Mar 04 12:00
    midi et demi = 12:30
    trois heures et quart = 15:15
    à cinq heures moins le quart = 16:45
    11h moins dix = 10:50
    à une heure = 13:00
    dix-sept heures trente = 17:30
    2h de l'aprem = 14:00
    lundi prochain = Mar 08
    mardi de la semaine prochaine = Mar 09
    la semaine pro = Mar 08..Mar 14
    en début de semaine prochaine = Mar 08..Mar 10
    jeudi en huit = Mar 11
    dans 15 jours = Mar 17
    dans trois semaines = Mar 24
    dans une heure = Mar 03 11:20
    le 3 mars = Mar 03
    le 1er avril à 10h = Apr 01 10:00
    le 12 = Mar 12
    mardi 9 à 14h = Mar 09 14:00
    le vingt et un mai = May 21
    le 7 sept = Sep 07
    le 12/03 = Mar 12
    le 12.03 à 9h = Mar 12 09:00
    du 10 au 12 mars = Mar 10..Mar 12
    la semaine du 15 = Mar 15..Mar 21
    c'est pas possible demain ? =
    fin avril = Apr 21..Apr 30
    au mois d'avril = Apr 01..Apr 30
    après le 12 = Mar 13..Mar 26
    à partir de lundi = Mar 08..Mar 22
    avant vendredi = Mar 03..Mar 04
    ce week-end = Mar 06..Mar 07
    sam matin = Mar 06 <12:00
    mer. 10h = Mar 10 10:00
    jeudi ou vendredi = Mar 04..Mar 05
    en fin de matinée = >10:00 <12:00
    lundi en avant-midi = Mar 08 <12:00
    entre midi et deux = >12:00 <14:00
    entre 14h et 16h = >14:00 <16:00
    entre 14 et 16h = >14:00 <16:00
    de 10h à 12h = >10:00 <12:00
    à partir de 17h = >17:00
    pas avant 16h = >16:00
    lundi pas avant 16h = Mar 08 >16:00
    jeudi après 17h30 = Mar 04 >17:30
    11h au plus tard = <11:00
    dès que possible = earliest
    Bonjour, un massage d'1h demain svp, bonne journée = Mar 04
    un soin de 1h30 jeudi à 10h = Mar 04 10:00
    pas le lundi = -Mar 08
    je ne peux pas demain = -Mar 04
    lundi je peux pas, plutôt mardi = Mar 09 -Mar 08
    lundi ça ne m'arrange pas = -Mar 08
    la semaine prochaine sauf mercredi = Mar 08..Mar 14 -Mar 10
    jeudi au lieu de mardi = Mar 04 -Mar 09
    vous n'avez pas jeudi ? = Mar 04
    pourquoi pas vendredi = Mar 05
    décaler mon rdv de mardi à jeudi = Mar 04
    décaler de 14h à 16h = 16:00
    jeudi parce que je travaille vendredi = Mar 04
    tous les mercredis à 18h = Mar 10 18:00 repeats
    le 30 février = invalid
""")
def test_reads_french(text, expected):
    assert with_days_ruled_out(read_when(text, NOW, language="fr", day_first=True)) == expected


@cases("""
    Do um 14 Uhr = Mar 04 14:00
    Fr. 10:30 = Mar 05 10:30
    Mo oder Di = Mar 08..Mar 09
    Mi 14-16 Uhr = Mar 10 >14:00 <16:00
    um 3 am Montag = Mar 08 15:00
    um 3 am Nachmittag = 15:00
    halb drei = 14:30
    morgen um halb 10 = Mar 04 09:30
    halb eins = 12:30
    viertel nach drei = 15:15
    Viertel vor 5 = 16:45
    dreiviertel vier = 15:45
    um viertel vier = 15:15
    fünf vor halb drei = 14:25
    zehn nach neun = 09:10
    um ein Uhr = 13:00
    14.30 Uhr = 14:30
    14 Uhr 30 = 14:30
    gegen 10 = 10:00
    so um 4 = 16:00
    übermorgen = Mar 05
    uebermorgen frueh = Mar 05 <12:00
    morgen früh = Mar 04 <12:00
    Morgen Nachmittag = Mar 04 >12:00 <18:00
    heute Morgen = Mar 03 <12:00
    heute Abend um 7 = Mar 03 19:00
    Montag morgen = Mar 08 <12:00
    Montagmorgen um 8 = Mar 08 08:00
    Guten Morgen, geht es Freitag? = Mar 05
    Morgen! Habt ihr um 3 was frei? = 15:00
    Freitagvormittag = Mar 05 <12:00
    Dienstagabend = Mar 09 >17:00
    am späten Nachmittag = >16:00 <19:00
    nächste Woche Dienstag = Mar 09
    Dienstag nächster Woche = Mar 09
    nächsten Freitag = Mar 12
    übernächste Woche = Mar 15..Mar 21
    Anfang nächster Woche = Mar 08..Mar 10
    KW 12 = Mar 22..Mar 28
    Fr 12.03 10:00 = Mar 12 10:00
    Ende April = Apr 21..Apr 30
    in zwei Wochen = Mar 17
    Freitag in einer Woche = Mar 12
    in einer Stunde = Mar 03 11:20
    am Wochenende = Mar 06..Mar 07
    am 3.4. = Apr 03
    12.3. um 9 = Mar 12 09:00
    am 03.04.2027 um 10.10 = Apr 03 10:10
    Freitag, 12.03. 14.30 Uhr = Mar 12 14:30
    3. März = Mar 03
    am 12. um 10 Uhr = Mar 12 10:00
    Dienstag, den 16. = Mar 16
    am dritten April = Apr 03
    vom 10. bis 12. März = Mar 10..Mar 12
    ab Montag = Mar 08..Mar 22
    nach dem 12. = Mar 13..Mar 26
    ab 16 Uhr = >16:00
    Montag nicht vor 15 Uhr = Mar 08 >15:00
    bis 12 Uhr = <12:00
    zwischen 14 und 16 Uhr = >14:00 <16:00
    von 10 bis 12 = >10:00 <12:00
    so schnell wie möglich = earliest
    Montag geht nicht = -Mar 08
    am 12. kann ich leider nicht = -Mar 12
    ich kann morgen nicht, geht Freitag? = Mar 05 -Mar 04
    Mittwoch, nicht Dienstag = Mar 10 -Mar 09
    Freitag wäre nicht schlecht = Mar 05
    nächste Woche außer Montag = Mar 09..Mar 14 -Mar 08
    statt Dienstag lieber Mittwoch = Mar 10 -Mar 09
    von Dienstag auf Donnerstag verschieben = Mar 04
    von 14 auf 15 Uhr verschieben = 15:00
    Donnerstag, weil ich Freitag arbeite = Mar 04
    jeden Dienstag um 18 Uhr = Mar 09 18:00 repeats
    31. April = invalid
""")
def test_reads_german(text, expected):
    assert with_days_ruled_out(read_when(text, NOW, language="de", day_first=True)) == expected


NO_DATES = {
    "fr": """
        bonsoir; une coupe; il y a 3 ans; il a 2 taches; on vient à deux; pour 2 personnes; ça dure 1h30;
        j'ai sept ans; au bord de la mer; c'est Sam; 12 rue de la Paix; rue du 8 mai; 06 12 34 56 78;
        45 euros; bon week-end; je m'appelle Noël; c'est la première fois; 24h à l'avance; quoi de neuf ?
    """,
    "de": """
        guten Morgen; einen Termin bitte; so ist es; ach so; für 2 Personen; das dauert 2 Stunden;
        mit Frau Mai; Hauptstraße 12; 12,50 Euro; ich war vor 2 Wochen da; schönes Wochenende;
        zum ersten Mal; Fr. Müller; 0171 2345678; am besten; die Montage der Reifen; 24h vorher
    """,
    "en": """
        I am so sorry; will it die; do you do that; Sam; my son Sam; Mo; once; Dix; an elf costume; Mars;
        pour it; so do I; um ok; mit; it's for Noel
    """,
    "pt": "o corte do meu filho; um corte; das unhas; só isso; pré-natal; moro em Natal",
    "es": """
        mi hija; di que sí; ven; junto al mar; son caros; abre las 24 horas;
        vibra a 120, será eso; mi mamá
    """,
}


@pytest.mark.parametrize("context", [{}, {"expecting": "day"}, {"current": SO_FAR}])
@pytest.mark.parametrize(
    ("language", "text"),
    [(language, text.strip()) for language, texts in NO_DATES.items() for text in texts.split(";")],
)
def test_a_word_is_no_date_for_being_one_elsewhere(language, text, context):
    assert read_when(text, NOW, language=language, country="FR", **context) == When(rest=text)


@pytest.mark.parametrize("language", LANGUAGES)
@cases("""
    tomorrow 9am = Mar 04 09:00
    I am free Friday so 3pm please = Mar 05 15:00
    quinta às 3 = Mar 04 15:00
    dia 12 do mês que vem = Apr 12
    el martes a las once = Mar 09 11:00
    mardi à dix heures = Mar 09 10:00
    de 10 a 12 = >10:00 <12:00
    los sábados = Mar 06
    next week = Mar 08..Mar 14
    jeudi 14h30 = Mar 04 14:30
    um 3 am Montag = Mar 08 15:00
    Do um 14 Uhr = Mar 04 14:00
    morgen um vier = Mar 04 16:00
    vendredi at 3pm please = Mar 05 15:00
""")
def test_a_misjudged_language_changes_nothing(language, text, expected):
    assert brief(read_when(text, NOW, language=language, day_first=True)) == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("fr", "Jeudi 4 mars à 14h30, ou à 16h. Durée : 1h30, 45 €.", ["Jeudi 4 mars", "14h30", "16h"]),
        ("fr", "Lun-ven de 9h à 18h. Annulation 24h à l'avance.", ["Lun", "ven", "9h", "18h"]),
        (
            "de",
            "Am Donnerstag, 4. März um 14:30 Uhr. Dauer: 2 Stunden.",
            ["Donnerstag, 4. März", "14:30 Uhr"],
        ),
        ("de", "Mo-Fr 9-18 Uhr, Sa geschlossen. Kinder bis 12 Jahre.", ["Mo", "Fr", "9", "18 Uhr", "Sa"]),
    ],
)
def test_the_moments_of_a_statement_are_found(language, text, expected):
    moments = find_moments(text, NOW.date(), language=language, day_first=True)

    assert [text[each.start : each.end] for each in moments] == expected


@cases("""
    CA en fin de semaine = Mar 06..Mar 07
    CA la fin de semaine prochaine = Mar 13..Mar 14
    CA jeudi, bonne fin de semaine = Mar 04
    CA vers la fin de la semaine = Mar 04..Mar 07
    FR en fin de semaine = Mar 04..Mar 07
""")
def test_a_phrase_has_the_meaning_of_the_business_s_country(text, expected):
    assert brief(read_when(text[3:], NOW, language="fr", country=text[:2])) == expected
