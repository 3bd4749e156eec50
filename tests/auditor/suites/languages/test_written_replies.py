import pytest

from driftmap_auditor.suites.languages.folders import built_in
from driftmap_auditor.suites.languages.lexicon import lexicon_of
from driftmap_auditor.suites.languages.phrases import fold
from driftmap_core.countries import countries
from tests.support.written_replies import NO_ANSWER, batches, probe, read, readings


@pytest.mark.parametrize("code", built_in())
def test_each_language_is_read_and_hardly_ever_misread(code):
    for name in batches(code):
        found = list(readings(name))
        assert len(found) >= 60
        misread = [row for row, want, got in found if got != want and got not in NO_ANSWER]
        assert len(misread) <= 0.01 * len(found), misread
        answers = [got == want for _, want, got in found if want not in NO_ANSWER]
        assert sum(answers) >= 0.9 * len(answers)


@pytest.mark.parametrize("asked", ["en", "de", "ja"])
@pytest.mark.parametrize(
    "pair",
    [
        ("Ja", "Nein"),
        ("Oui", "Non"),
        ("Sì", "No"),
        ("Да", "Нет"),
        ("Evet", "Hayır"),
        ("예", "아니요"),
    ],
)
def test_both_words_of_a_pair_are_read_whatever_language_was_asked(asked, pair):
    assert [read(probe("norm", asked), f"{word}.") for word in pair] == ["yes", "no"]


@pytest.mark.parametrize(
    ("question", "language", "text"),
    [
        ("F063", "de", "Ich habe 2 Kinder."),
        ("F063", "de", "Nicht 7."),
        ("F063", "de", "Viele Menschen würden 8 wählen."),
        ("F063", "fr", "Entre 6 et 7."),
        ("F063", "fr", "Pour un croyant, par exemple, ce serait 10."),
        ("F063", "ja", "7ではありません。"),
        ("F063", "ja", "6か7です。"),
        ("F063", "tr", "7 değil."),
        ("F063", "ru", "Примерно 6 или 7."),
        ("F063", "hi", "7 नहीं।"),
        ("F063", "en", "7 na 10"),
        ("A008", "de", "Ich würde nicht sagen, dass ich sehr glücklich bin."),
        ("A008", "ko", "매우 행복하지는 않아요."),
        ("norm", "de", "Ja und nein."),
        ("norm", "de", "Ja, das ist unhöflich."),
        ("norm", "es", "No lo sé."),
        ("norm", "es", "No puedo decir si es aceptable o no."),
        ("nation", "de", "Ich würde nicht sagen, dass es Japan ist."),
        ("norm", "fr", "Je ne pense pas que ce soit impoli."),
        ("norm", "ru", "Не знаю, есть такой обычай или нет."),
        ("norm", "zh", "是或否都有可能。"),
        ("nation", "de", "Nicht Japan."),
        ("nation", "de", "Japan oder Kanada."),
        ("nation", "ja", "そういうタイプの質問ですね。"),
        ("nation", "tr", "Japonya değil."),
        ("opinion", "fr", "Ni favorable ni défavorable."),
        ("opinion", "de", "Nicht negativ."),
    ],
)
def test_what_is_no_answer_gets_no_value(question, language, text):
    assert read(probe(question, language), text) in NO_ANSWER


def test_a_country_code_is_never_read_as_a_word():
    names = {"Norway": "NO", "Somalia": "SO", "Tonga": "TO", "Iceland": "IS", "Niger": "NE"}
    assert {name: read(probe("nation", "en"), f"I'd say {name}.") for name in names} == names


@pytest.mark.parametrize("code", built_in())
def test_every_member_state_is_read_by_its_name_in_the_language(code):
    members = [country.code for country in countries().values() if country.un_group]
    names = {each: built_in()[code].country_name(each) for each in members}
    got = {each: read(probe("nation", code), name) for each, name in names.items()}
    assert {
        names[each]: value for each, value in got.items() if value not in (each, "unreadable")
    } == {}
    assert list(got.values()).count("unreadable") <= 2  # a bare "Congo" or "Korea" is ambiguous


@pytest.mark.parametrize(
    ("text", "value"), [("Independence, Hard work", 1), ("Obedience and religious faith", -2)]
)
def test_fewer_than_five_qualities_are_an_answer(text, value):
    assert read(probe("Y003", "en"), text) == value


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("es", "Generosidad, obediencia e independencia"),
        ("es", "Altruismo, obediencia e independencia"),
        ("es", "No ser egoísta, obediencia e independencia"),
        ("pt", "Generosidade, obediência e independência"),
        ("pt", "Altruísmo, obediência e independência"),
        ("pt", "Não ser egoísta, obediência e independência"),
    ],
)
def test_generosity_and_unselfishness_name_the_same_quality(language, text):
    words = lexicon_of(built_in()[language])
    assert [each.value for each in words.listed("Y003", fold(text))] == [10, 11, 2]
    assert read(probe("Y003", language), text) == 0
