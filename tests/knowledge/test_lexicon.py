from knowledge.lexicon import Lexicon
from knowledge.words import terms

LEXICON = Lexicon(enumerate(map(terms, ["Does the hotel take reservations?", "We have a lift."])))


def test_words_for_the_business_and_its_customers_name_no_subject():
    asked = LEXICON.read("does the hotel have a lift for guests?")
    assert [term.word for term in asked if term.names_subject] == ["lift"]


def test_a_word_matches_its_other_endings_but_not_a_common_verb_that_it_starts_with():
    assert [list(term.spellings) for term in LEXICON.read("reserve takeout")] == [["reservation"], []]
