"""Every day and clock time that a reply, a document or a record names."""

from datetime import date, time

import pytest

from business.when import find_moments

TODAY = date(2027, 3, 1)  # a Monday


def found(text, language="en"):
    """Each moment as its words and its readings."""
    return "; ".join(
        " ".join(
            [
                f"{text[each.start : each.end]} =",
                *([] if each.weekday is None else [["Mo", "Tu", "We", "Th", "Fr", "Sa", "Su"][each.weekday]]),
                *(str(day) for day in sorted(each.dates)),
                *(f"{clock:%H:%M}" for clock in sorted(each.times)),
            ]
        )
        for each in find_moments(text, TODAY, language=language, day_first=language != "en")
    )


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "See you at 3 then", "3 = 03:00 15:00"),
        ("en", "One thirty is free", "One thirty = 01:30 13:30"),
        ("es", "Tengo libre la una diez", "la una diez = 01:10 13:10"),
        ("en", "I have twenty to five free", "twenty to five = 04:40 16:40"),
        ("en", "9:00, 3pm or noon", "9:00 = 09:00 21:00; 3pm = 15:00; noon = 12:00"),
        ("en", "at 9, 9:30 or 10am", "9 = 09:00 21:00; 9:30 = 09:30 21:30; 10am = 10:00"),
        ("en", "I have 2, 3 or 4pm", "2 = 02:00 14:00; 3 = 03:00 15:00; 4pm = 16:00"),
        ("en", "3 or 4 on Friday", "3 = 03:00 15:00; 4 = 04:00 16:00; Friday = Fr"),
        ("en", "9-5", "9 = 09:00 21:00; 5 = 05:00 17:00"),
        ("en", "from 9 to 5pm", "9 = 09:00 21:00; 5pm = 17:00"),
        ("en", "We open 10 till 6 daily", "10 = 10:00 22:00; 6 = 06:00 18:00"),
        ("en", "between 2 and 4", "2 = 02:00 14:00; 4 = 04:00 16:00"),
        ("en", "Mon-Sat: 09.00-13.00", "Mon = Mo; Sat = Sa; 09.00 = 09:00; 13.00 = 13:00"),
        ("en", "Sat 14-18\nSun: closed", "Sat = Sa; 14 = 14:00; 18 = 18:00; Sun = Su"),
        ("en", "18:00-24:00", "18:00 = 18:00; 24:00 = 00:00"),
        ("en", "at 3 in the afternoon", "3 in the afternoon = 15:00"),
        ("en", "at 8 tonight", "8 = 20:00; tonight = 2027-03-01"),
        ("en", "tomorrow morning at 9", "tomorrow = 2027-03-02; 9 = 09:00"),
        ("en", "Come 10 minutes before 3pm", "3pm = 15:00"),
        ("en", "at 9, 2 people", "9 = 09:00 21:00"),
        ("en", "Appointment 12, 14:00", "14:00 = 14:00"),
        ("en", "2027-03-05T16:00:00+01:00", "2027-03-05 = 2027-03-05; 16:00:00 = 16:00"),
        (
            "en",
            "Friday 2027-03-05: 16:00, 17:00",
            "Friday 2027-03-05 = Fr 2027-03-05; 16:00 = 16:00; 17:00 = 17:00",
        ),
        ("en", "On Friday 5 March 2027.", "Friday 5 March 2027 = Fr 2027-03-05"),
        ("en", "Thursday, March 5", "Thursday, March 5 = Th 2027-03-05"),
        ("en", "Friday the 6th", "Friday the 6th = Fr 2027-03-06 2027-04-06"),
        ("en", "tomorrow (Wednesday)", "tomorrow (Wednesday) = We 2027-03-02"),
        ("en", "today, Friday 5 March", "today = 2027-03-01; Friday 5 March = Fr 2027-03-05"),
        ("en", "tomorrow, Thursday or Friday", "tomorrow = 2027-03-02; Thursday = Th; Friday = Fr"),
        ("en", "March 3-5", "March 3 = 2027-03-03; 5 = 2027-03-05"),
        ("en", "You came on 20 February", "20 February = 2027-02-20 2028-02-20"),
        ("en", "February 30 at 25:00", "February 30 =; 25:00 ="),
        ("es", "el viernes a las cuatro menos diez.", "viernes = Fr; las cuatro menos diez = 03:50 15:50"),
        (
            "es",
            "el viernes 5 a las 4 de la tarde",
            "viernes 5 = Fr 2027-03-05 2027-04-05; las 4 de la tarde = 16:00",
        ),
        ("es", "lun-vie de 9 a 18 horas", "lun = Mo; vie = Fr; 9 = 09:00 21:00; 18 horas = 18:00"),
        ("es", "a las 8, 9 y 10", "las 8 = 08:00 20:00; 9 = 09:00 21:00; 10 = 10:00 22:00"),
        ("es", "mañana por la mañana", "mañana = 2027-03-02"),
        ("pt", "quinze para as quatro", "quinze para as quatro = 03:45 15:45"),
        ("pt", "seg a sex, das 9 às 18h", "seg = Mo; sex = Fr; 9 = 09:00 21:00; 18h = 18:00"),
        ("pt", "Tenho 14h e 15h", "14h = 14:00; 15h = 15:00"),
        ("pt", "sexta-feira, 05/03, às 14h30", "sexta-feira, 05/03 = Fr 2027-03-05; 14h30 = 14:30"),
        ("pt", "sábado 9-13", "sábado = Sa; 9 = 09:00 21:00; 13 = 13:00"),
    ],
)
def test_every_day_and_time_is_found_with_all_its_readings(language, text, expected):
    assert found(text, language) == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "It is $9.30, or from $9 to $12, with 15% off. Haircut: 15.00"),
        ("en", "Cancel 24 hours ahead, 48h before or within 12h. It takes 1 hour 30, or 15 to 20 minutes."),
        ("en", "That's around 20. Prices go from 15 to 20."),
        ("en", "For ages 5-12, children up to 12, or from 5 to 12 years. Groups of 2-4."),
        ("en", "After 3 cancellations, up to 4 guests, as low as 15, in 3-5 business days"),
        ("en", "Call 555-123-4567 or +44 20 7946 0958. We are at 12 Main Street and at 14 Harbor View."),
        ("en", "Your 1st cleaning is free. You may sit in the sun. Open 24/7, next week too."),
        (
            "pt",
            "Custa R$ 15 ou 9,30 reais. Dura 1h30. Cancele até 12 horas antes, ou com 8h de antecedência.",
        ),
        ("pt", "Corte (1h30), de 2 a 3 horas, Rua das Flores, 12. Atendimento 24h."),
        (
            "es",
            "Tarda 2 horas. Niños de 5 a 12 años. Las 3 sesiones, 20 €. Avise en las 12 horas previas.",
        ),
        ("es", "Te descontamos un diez por ciento, o un quince de la mano de obra."),
        ("fr", "C'est un vingt pour cent de remise."),
    ],
)
def test_other_numbers_are_not_moments(language, text):
    assert found(text, language) == ""


@pytest.mark.parametrize("separator", [" ", "\n"])
def test_a_long_text_is_read_whole(separator):
    text = separator.join(["We can do Friday 5 March 2027 at twenty to five."] * 400)

    moments = find_moments(text, TODAY, language="en", day_first=False)

    assert [text[each.start : each.end] for each in moments] == [
        "Friday 5 March 2027",
        "twenty to five",
    ] * 400
    assert moments[-1].times == {time(4, 40), time(16, 40)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at ½-3pm", ["3pm"]),
        ("open 9am, ½-5pm", ["9am", "5pm"]),
        ("from 9½ to 5pm", ["5pm"]),
        ("9am-¾", ["9am"]),
    ],
)
def test_a_fraction_is_no_time(text, expected):
    moments = find_moments(text, TODAY, language="en", day_first=False)

    assert [text[each.start : each.end] for each in moments] == expected


@pytest.mark.parametrize("separator", ["-", ", ", " "])
def test_a_long_row_of_bare_numbers_holds_no_moment(separator):
    text = f"Friday: {f'9{separator}' * 40_000}. We close at 5pm."

    moments = find_moments(text, TODAY, language="en", day_first=False)

    assert [text[each.start : each.end] for each in moments] == ["Friday", "5pm"]
