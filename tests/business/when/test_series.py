"""The dates of a request for several. Today is Wednesday, 3 March."""

from datetime import time

from business.when import When, read_when
from tests.business.when.tables import NOW, cases


def after(text):
    when = When(at=time(10))
    for message in text.split(";"):
        when = when.updated(read_when(message, NOW, current=when))
    return when


@cases("""
    every Wednesday in March = 10.3 17.3 24.3 31.3
    every Wednesday in March except the 17th = 10.3 24.3 31.3
    every Tuesday in April = 6.4 13.4 20.4 27.4
    Tuesdays and Thursdays for two weeks = 4.3 9.3 11.3 16.3
    Tuesday and Thursday next week = 9.3 11.3
    every other Friday until May = 5.3 19.3 2.4 16.4 30.4
    every Monday until March 22 = 8.3 15.3 22.3
    every Monday from March 15 to March 29 = 15.3 22.3 29.3
    every Wednesday starting March 15, 3 sessions = 17.3 24.3 31.3
    every 3 weeks on Friday for 2 months = 5.3 26.3 16.4
    monthly from Tuesday, 3 times = 9.3 13.4 11.5
    the 12th and the 19th = 12.3 19.3
    every Friday; for 2 weeks = 5.3 12.3
    every Friday; until March 19 = 5.3 12.3 19.3
    weekly for 2 weeks; Monday = 8.3 15.3
    twice a week for 2 weeks; Monday and Friday = 5.3 8.3 12.3 15.3
    every Friday for 2 weeks; Thursday = 4.3 11.3
    every Friday for 2 weeks; just this Friday = 5.3
    todos los miércoles de marzo a las 7am = 10.3 17.3 24.3 31.3
    martes y jueves a las 6 = 4.3 9.3
    todos los lunes durante 3 semanas = 8.3 15.3 22.3
    los viernes cada 15 días hasta abril = 5.3 19.3
    toda quinta por 3 semanas = 4.3 11.3 18.3
    todas as sextas de março = 5.3 12.3 19.3 26.3
    tous les lundis pendant 3 semaines = 8.3 15.3 22.3
    un mardi sur deux pendant 6 semaines = 9.3 23.3 6.4
    un mardi sur trois pendant 9 semaines = 9.3 30.3 20.4
    le mardi, une semaine sur 4, jusqu'en mai = 9.3 6.4
    terça de três em três semanas até maio = 9.3 30.3 20.4
    un martes de cada tres hasta mayo = 9.3 30.3 20.4
    one Tuesday in three until May = 9.3 30.3 20.4
    one Tuesday in three weeks = 23.3
    jeden Montag im März = 8.3 15.3 22.3 29.3
    jeden zweiten Freitag bis April = 5.3 19.3
    jeden Dienstag, 3 Wochen lang = 9.3 16.3 23.3
    Tuesdays until April = 9.3 16.3 23.3 30.3
    às terças até abril = 9.3 16.3 23.3 30.3
    los martes hasta abril = 9.3 16.3 23.3 30.3
    toda terça até o mês de abril = 9.3 16.3 23.3 30.3
    tous les mardis jusqu'en avril = 9.3 16.3 23.3 30.3
    tous les mardis jusqu'au mois d'avril = 9.3 16.3 23.3 30.3
    tous les mardis; jusqu'en avril = 9.3 16.3 23.3 30.3
    dienstags bis April = 9.3 16.3 23.3 30.3
    every Tuesday from April to May = 6.4 13.4 20.4 27.4
    todos los martes de abril a mayo = 6.4 13.4 20.4 27.4
""")
def test_the_dates(text, expected):
    assert " ".join(f"{day.day}.{day.month}" for day in after(text).dates) == expected


@cases("""
    alternate Tuesdays until May = en
    every second Tuesday until May = en
    every other Tuesday through April = en
    terça sim, terça não até maio = pt
    terça, semana sim semana não, até maio = pt
    às terças de 15 em 15 dias até maio = pt
    terça de duas em duas semanas até abril inclusive = pt
    terças alternadas até maio = pt
    un martes sí y otro no hasta mayo = es
    martes alternos hasta mayo = es
    los martes, una semana sí y otra no, hasta mayo = es
    martes por medio hasta abril incluido = es
    un mardi sur deux à 10h jusqu'en mai = fr
    le mardi une semaine sur deux jusqu'en avril inclus = fr
    le mardi tous les quinze jours jusqu'au mois de mai = fr
    jede zweite Woche dienstags bis Mai = de
    vierzehntägig dienstags bis einschließlich April = de
""")
def test_every_other_week_up_to_a_month(text, expected):
    when = When(at=time(10)).updated(read_when(text, NOW, language=expected))
    assert [f"{day:%d.%m} {at:%H}" for day, at in when.dates.items()] == [
        "09.03 10",
        "23.03 10",
        "06.04 10",
        "20.04 10",
    ]


@cases("""
    every Friday = endless
    toda quinta às 18h = endless
    every Friday from next week = endless
    alle zwei Wochen = endless
    every Wednesday starting March 15 = endless
    twice a week for a month, from tomorrow = no days
""")
def test_what_is_left_open(text, expected):
    series = after(text).series
    assert (series.is_endless, series.lacks_days) == (expected == "endless", expected == "no days")


def test_each_day_may_have_its_own_time():
    assert list(after("Monday at 3 and Tuesday at 5").dates.values()) == [time(15), time(17)]
