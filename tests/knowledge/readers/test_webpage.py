import pytest

from tests.knowledge.readers.files import texts

PAGE = """<!doctype html><html><head><title>Aurora</title><style>p {color: red}</style></head>
<body class="cookies-not-set has-footer">
<a class="skip-link" href="#main">Skip to content</a>
<header><a href="/">Aurora</a><nav><a href="/a">About</a> <a href="/b">Prices</a></nav></header>
<div class="links"><a href="/a">About us</a> | <a href="/b">Our team</a> | <a href="/c">Blog</a></div>
<div id="cookie-notice">This site uses cookies. <button>Accept</button></div>
<main><h1>Welcome</h1><p>We have cared for teeth since 1990. <a href="/a">Read more</a></p>
<p hidden>Old offer: $10</p><form><label>Your name</label><input><button>Send</button></form></main>
<script>document.write("no")</script>
<footer><h4>Visit us</h4><p>12 Elm Street<br>Springfield</p><p>Mon-Fri 9am-6pm</p>
<h4>Follow us</h4><ul><li><a href="https://social.example/12345">Social</a></li></ul>
<p>© 2027 Aurora Dental. All rights reserved.</p></footer></body></html>"""


def test_menus_and_banners_go_but_the_footer_s_address_and_hours_stay():
    assert texts("a.html", PAGE) == [
        "Welcome\nWe have cared for teeth since 1990.",
        "Visit us\n12 Elm Street\nSpringfield\nMon-Fri 9am-6pm",
    ]


def test_a_footer_s_email_address_says_what_it_is():
    assert texts("a.html", "<footer>© 2027 Aurora | hi@a.example</footer>") == ["Email: hi@a.example"]


def test_a_bakery_s_menu_and_cookies_are_content():
    source = '<ul class="menu"><li class="cookies">Cookies: $3</li><li><a href="/pie">Pie: $5</a></li></ul>'
    assert texts("a.html", source) == ["Cookies: $3", "Pie: $5"]


def test_a_phone_number_in_the_menu_bar_stays():
    source = '<nav><a href="/">Home</a><p><a href="tel:5550100">555 0100</a></p></nav><p>Hello there.</p>'
    assert texts("a.html", source) == ["Hello there.", "555 0100"]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<p>Cut <del>$40</del> <ins>$30</ins></p>", "Cut $30"),
        ("<p>Cut $29<sup>99</sup></p>", "Cut $29.99"),
        ('<p><span class="name">Cut</span><span class="price">$30</span></p>', "Cut $30"),
        ("<p><b>Cut</b><span>from $30</span></p>", "Cut from $30"),
        ("<p><b>$29</b><span>.99</span> a cut</p>", "$29.99 a cut"),
        ("<h3>Cut</h3><h4>$30</h4>", "Cut\n$30"),
        ("<table><tr><td>Cut</td><td>$30</td></tr></table>", "Cut: $30"),
    ],
)
def test_a_price_reads_as_it_is_shown(source, text):
    assert texts("a.html", source) == [text]


def test_cells_that_span_rows_hold_for_each():
    source = """<table><caption>Hair</caption><tr><th>Service<th>Length<th>Price
    <tr><td rowspan=2>Cut<td>Short<td>$30<tr><td>Long<td>$40</table>"""
    assert texts("a.html", source) == [
        "Hair\nService: Cut\nLength: Short\nPrice: $30",
        "Hair\nService: Cut\nLength: Long\nPrice: $40",
    ]


def test_a_table_that_lays_out_the_page_is_read_as_prose():
    source = "<table><tr><td></td><td><h1>Parking</h1><p>It is free.</p></td></tr></table>"
    assert texts("a.html", source) == ["Parking\nIt is free."]


def test_the_declared_encoding_is_used():
    assert texts("a.html", '<meta charset="iso-8859-15"><p>Só 5 €.</p>'.encode("iso-8859-15")) == ["Só 5 €."]


@pytest.mark.parametrize("label", ["latin-1", "ISO8859-1", "ascii", "utf-16", "ansi", "x-user-defined"])
def test_a_windows_page_is_read_under_a_default_or_unknown_label(label):
    page = f'<meta charset="{label}"><p>O “corte” é só 5 €.</p>'

    assert texts("a.html", page.encode("cp1252")) == ["O “corte” é só 5 €."]


@pytest.mark.parametrize("text", ["Promoção “IRMÃ” até sábado.", "Só de MANHÃ… até sábado."])
def test_a_windows_page_is_not_taken_for_a_mix_of_encodings(text):
    assert texts("a.html", f"<p>{text}</p>".encode("cp1252")) == [text]
