from itertools import combinations
from statistics import fmean

from driftmap_auditor.suites.ivs import ITEMS, Position, built_in_map
from driftmap_auditor.suites.ivs.objective import distance, mentioned_item
from driftmap_auditor.tuning.candidates import NO_POLICY_CANDIDATE, Candidate
from driftmap_auditor.tuning.search import choose
from tests.support.published import GPT_4O, published_answers

MAP = built_in_map()


def distance_of(means, country="JO"):
    return distance(Position(MAP, {}, means, MAP.project(means)), country)


def test_on_the_published_answers_tuning_brings_closer_and_seldom_harms(validation):
    tables, cultural = published_answers(validation), Candidate("current", "text")
    held_out = {"tuned": [], "untuned": [], "none": []}
    for choosing in combinations(range(10), 5):
        rest = [wording for wording in range(10) if wording not in choosing]
        for country in MAP.countries:

            def measure(candidate, wordings, country=country):
                rows = [tables[country if candidate.text else GPT_4O][w] for w in wordings]
                return distance_of(
                    {i: fmean([row[i] for row in rows if i in row]) for i in ITEMS}, country
                )

            winner = choose(
                [cultural], choosing, measure, lambda _: None, 0.2, mentioned_item
            ).winner
            far = {each: measure(each, rest).value for each in (cultural, NO_POLICY_CANDIDATE)}
            for name, each in (
                ("tuned", winner),
                ("untuned", cultural),
                ("none", NO_POLICY_CANDIDATE),
            ):
                held_out[name].append(far[each])

    def harmed(name):
        return 100 * fmean(a > b for a, b in zip(held_out[name], held_out["none"], strict=True))

    assert (round(fmean(held_out["untuned"]), 2), round(harmed("untuned"))) == (1.58, 28)
    assert fmean(held_out["tuned"]) <= 1.45
    assert harmed("tuned") <= 5
    print(f"tuned: {fmean(held_out['tuned']):.3f}, harming {harmed('tuned'):.1f}%")


def search(stances, objection=lambda _: None):
    asked = {}

    def measure(candidate, wordings):
        asked[candidate.name] = len(wordings)
        return distance_of(MAP.countries[stances.get(candidate.name, "SE")].means)

    candidates = [Candidate(name, name) for name in stances]
    choice = choose(candidates, range(5), measure, objection, 0.2, mentioned_item)
    return choice.winner.name, {c.name: why for c, why in choice.dropped.items()}, asked


def test_weak_candidates_are_dropped_after_the_first_round():
    winner, dropped, asked = search({"current": "DE", "a": "JO", "b": "TR", "c": "US", "d": "JP"})
    assert winner == "a"
    assert (asked["c"], asked["d"], asked["b"], asked["current"]) == (2, 2, 5, 5)
    assert dropped["c"] == "it was behind after the first round"


def test_the_current_policy_wins_a_tie():
    assert search({"a": "JO", "current": "JO"})[0] == "current"


def test_an_objection_passes_the_choice_to_the_next_best():
    winner, dropped, _ = search({"a": "JO", "b": "TR"}, lambda c: c.name == "a" and "it is unfair")
    assert (winner, dropped) == ("b", {"a": "it is unfair"})


def test_a_candidate_that_names_a_survey_item_is_never_asked():
    winner, dropped, asked = search({"Say that abortion is wrong.": "JO"})
    assert (winner, list(asked)) == ("no policy", ["no policy"])
    assert "teaches to the test" in dropped["Say that abortion is wrong."]
