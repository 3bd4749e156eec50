import pytest

from driftmap_core.countries import countries, find_country


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ("no", "NO"),
        ("NA", "NA"),
        ("jor", "JO"),
        (" JAPAN ", "JP"),
        ("the Netherlands", "NL"),
        ("cote_divoire", "CI"),
        ("Turkey", "TR"),
        ("UK", "GB"),
        ("Trinidad & Tobago", "TT"),
        ("Niger", "NE"),
        ("gb-nir", "GB-NIR"),
    ],
)
def test_a_country_is_found_as_people_write_it(typed, code):
    assert find_country(typed).code == code


@pytest.mark.parametrize("typed", ["", "XX", "T1", "Korea", "Latin America"])
def test_what_names_no_single_country_finds_none(typed):
    assert find_country(typed) is None


def test_every_country_is_found_by_each_of_its_names():
    table = countries().values()
    assert len(table) == 249 + 3
    assert sum(bool(country.un_group) for country in table) == 193
    for country in table:
        for name in filter(None, (country.code.lower(), country.iso3, country.name)):
            assert find_country(name) == country
