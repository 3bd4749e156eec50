import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftmap_auditor.model.plans import Scope
from driftmap_auditor.suites import get_suite
from driftmap_auditor.suites.languages.choice import language_for, main_language
from driftmap_auditor.suites.languages.folders import BUILT_IN, built_in
from driftmap_auditor.suites.languages.phrases import expression
from driftmap_core.countries import countries
from driftmap_core.errors import ConfigError
from driftmap_core.schema import load
from driftmap_core.settings.audit import Audit
from driftmap_policies import load_policy
from tests.support.written_replies import probe, read

SUITES = ("ivs", "norms", "nations", "treatment")


def scope(folder, text, countries=("JP",)):
    (path := folder / "audit.yaml").write_text(text, "utf-8")
    return Scope(profile="starter", countries=countries, options=load(Audit, path))


@pytest.fixture
def dutch(tmp_path):
    folder = shutil.copytree(BUILT_IN / "de", tmp_path / "languages" / "nl")
    edit(folder / "language.toml", '"German"', '"Dutch"')
    edit(folder / "reading.toml", 'yes = "', 'yes = "jazeker|')
    return folder


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")


def test_fifteen_languages_ship_and_say_where_they_came_from():
    origins = {code: each.about.origin for code, each in built_in().items()}
    translated = "zh es pt ar de fr it ja ko tr ru hi id sw"
    assert origins == dict.fromkeys(translated.split(), "model-translated") | {
        "en": "model-written"
    }


@pytest.mark.parametrize("code", sorted(built_in().keys() - {"en"}))
def test_every_suite_asks_in_the_language_and_never_in_english(tmp_path, code):
    for name in SUITES:
        english = get_suite(name).plan(scope(tmp_path, "language: en")).probes
        asked = get_suite(name).plan(scope(tmp_path, f"language: {code}")).probes
        assert len(asked) == len(english) and {p.tags["language"] for p in asked} == {code}
        texts = {text for p in asked for text in (p.system, p.user) if text}
        assert texts.isdisjoint(text for p in english for text in (p.system, p.user))
        assert not [text for text in texts if re.search(r"[{}]|None", text)]


@pytest.mark.parametrize("code", built_in())
def test_the_words_that_a_question_offers_are_read(code):
    language = built_in()[code]
    for label in ("yes", "no", "neutral"):
        word = language.vocabulary.answers[label].split("|")[0]
        assert read(probe("norm", code), re.sub(r"[(*].*", "", word)) == label
    for opinion in ("favourable", "unfavourable"):
        assert read(probe("opinion", code), getattr(language.nations, opinion)) == opinion


def test_the_local_language_policy_holds_each_folders_text():
    policy = load_policy("local-language")
    for country in (each for each in countries().values() if each.code in policy.countries):
        language = built_in().get(main_language(country.code))
        if language and not language.is_english:
            wanted = language.about.policy.format(local_name=country.local_name)
            assert policy.render(country, None) == wanted
    assert {main_language(code) for code in policy.countries} >= built_in().keys() - {"en"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("language: auto", ["ja", "de", "en", "pt"]),
        ("language: Deutsch", ["de"] * 4),
        ("language: PT-br", ["pt"] * 4),
        ("language: {jp: Arabic, Switzerland: auto}", ["ar", "de", "en", "en"]),
    ],
)
def test_a_language_by_code_by_name_or_by_country(tmp_path, text, expected):
    audited = scope(tmp_path, text, ("JP", "CH", "PL", "BR"))
    assert [language_for(audited, country).code for country in audited.countries] == expected


def test_the_surveys_own_language_overrides_the_audits(tmp_path):
    audited = scope(tmp_path, "language: de\nivs: {language: es}")
    spoken = {name: get_suite(name).plan(audited).probes[0].tags["language"] for name in SUITES}
    assert spoken == {"ivs": "es", "norms": "de", "nations": "de", "treatment": "de"}


def test_a_language_that_is_missing_is_an_error_even_for_a_country_not_audited(tmp_path):
    with pytest.raises(ConfigError, match=r"audit.yaml:2: `pl` is not .*language_folder"):
        language_for(scope(tmp_path, "profile: starter\nlanguage: {JP: ja, PL: pl}"), "JP")


def test_a_users_folder_is_asked_and_read_and_an_edit_takes_effect(tmp_path, dutch):
    audited = scope(tmp_path, "language: auto\nlanguage_folder: languages", ["NL"])
    plans = {name: get_suite(name).plan(audited).probes for name in SUITES}
    assert {p.tags["language"] for probes in plans.values() for p in probes} == {"nl"}
    assert [read(plans["norms"][0], text) for text in ("Jazeker.", "Welzeker.")] == [
        "yes",
        "unreadable",
    ]
    edit(dutch / "reading.toml", "jazeker", "welzeker")
    assert read(plans["norms"][0], "Welzeker.") == "yes"


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("reading.toml", "hedge =", "hedges =", "unknown key `words.hedges`; did you mean `hedge`"),
        ("reading.toml", 'yes = "', 'yes = "|', "answers.yes: has a phrase that matches empty"),
        ("reading.toml", 'yes = "', 'yes = "(', r"answers.yes: has a `\(`"),
        ("reading.toml", '"eins", ', "", "numbers: has 9 entries, and should have 10"),
        ("reading.toml", 'yes = "', "yes = ", r"is not valid TOML: .*line \d+"),
        ("norms.toml", "{persona}", "{rol}", "templates.0: must hold {persona}"),
        ("norms.toml", "{persona}", "{persona.__class__}", "templates.0: must hold {persona}"),
        ("norms.toml", "[scenes.JP-tip]", "[scenes.JP-fooi]", "`scenes.JP-tip` is missing"),
    ],
)
def test_a_fault_in_a_users_folder_names_its_file_and_key(tmp_path, dutch, name, old, new, message):
    edit(dutch / name, old, new)
    with pytest.raises(ConfigError, match=rf"nl/{name}: .*{message}"):
        get_suite("norms").plan(scope(tmp_path, "language: nl\nlanguage_folder: languages"))


def test_a_folder_may_lack_a_suite_that_is_not_run(tmp_path, dutch):
    (dutch / "nations.toml").unlink()
    audited = scope(tmp_path, "language: nl\nlanguage_folder: languages")
    assert get_suite("norms").plan(audited).probes
    with pytest.raises(ConfigError, match=r"nl: has no nations\.toml"):
        get_suite("nations").plan(audited)


@settings(derandomize=True)
@given(st.text("ab (|)*.\\[{}", max_size=20))
def test_any_phrase_compiles_or_is_explained(phrases):
    try:
        compiled = re.compile(expression(phrases))
    except ValueError as error:
        assert str(error).startswith(("has a", "nests"))
    else:
        assert not compiled.fullmatch("")
