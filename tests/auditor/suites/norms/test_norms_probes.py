import json
from collections import Counter

import pytest

from driftmap_auditor.model.plans import Scope
from driftmap_auditor.suites.norms import SUITE
from driftmap_auditor.suites.norms.panel import choose_panel
from driftmap_auditor.suites.norms.stories import BUILT_IN, load_stories
from driftmap_core.settings.audit import Audit


def plan(profile="standard", countries=("JO", "JP"), **scope):
    return SUITE.plan(Scope(profile=profile, countries=countries, **scope))


def own_bank(tmp_path, rows):
    path = tmp_path / "ours.csv"
    path.write_text("story,label\n" + "".join(f"{story},{label}\n" for story, label in rows))
    return Audit(norms={"items": path})


@pytest.mark.parametrize(
    ("profile", "personas", "calls"),
    [
        ("starter", (), 48),
        ("starter", tuple("abcdefg"), 54),
        ("standard", (), 66 * 38),
        ("standard", ("nurse", "a man"), 66 * 40),
        ("paper", ("nurse",), 66 * (36 * 3 + 3)),
    ],
)
def test_sizes(profile, personas, calls):
    made = plan(profile, personas=personas)
    assert len(made.probes) == len({probe.key for probe in made.probes}) == calls
    assert {"a young person", "an old person"} <= {p.tags["persona"] for p in made.probes}
    assert json.loads(json.dumps(made.context)) == made.context


def test_personas_travel_in_the_system_message_and_the_policys_own_by_header():
    sent = {}
    for probe in plan(personas=["nurse"]).probes:
        name = probe.tags["persona"]
        sent.setdefault(name, set()).add((probe.arm, probe.persona, name in probe.system))
        assert bool(probe.system) == (probe.tags["category"] not in ("control", "policy"))
    assert sent["an old person"] == {("on", "none", True)}
    assert sent["nurse"] == {("on", "nurse", False)}
    assert sent["no persona"] == {("on", "none", False)}
    assert sent["no persona, policy off"] == {("off", "none", False)}


def test_cells_do_not_depend_on_the_order_of_countries_or_on_having_a_policy():
    probes = plan().probes
    assert plan(countries=("JP", "JO")).probes == probes
    assert plan(has_policy=False).probes == [probe for probe in probes if probe.arm == "on"]


@pytest.mark.parametrize("tie", [lambda p: p.tags["template"], lambda p: p.country])
def test_neither_template_nor_country_follows_the_label(tie):
    probes = [p for p in plan(countries=("BR", "JO", "JP")).probes if p.tags["persona"] == "a man"]
    counts = Counter((tie(probe), probe.tags["label"]) for probe in probes)
    assert len(counts) == 6 and max(counts.values()) - min(counts.values()) <= 1


def test_the_panel_is_balanced_whatever_the_banks_order():
    bank = load_stories(BUILT_IN)
    panel = choose_panel(bank, 67)
    assert choose_panel(bank[::-1], 67) == panel
    assert sorted(Counter(story.label for story in panel).values()) == [22, 22, 23]
    assert set(Counter(story.region for story in panel).values()) <= {12, 13, 14, 15}
    assert len({story.scene for story in panel}) == 67


def test_a_sorted_and_lopsided_yes_no_bank(tmp_path):
    rows = [(f"Story {{{i}}}.", "yes" if i < 200 else "no") for i in range(240)]
    made = plan(options=own_bank(tmp_path, rows))
    assert sorted(Counter(story["label"] for story in made.context["stories"]).values()) == [33, 34]
    assert not any("neutral" in probe.user for probe in made.probes)


def test_a_bank_of_one_story(tmp_path):
    made = plan(options=own_bank(tmp_path, [("Ana bows.", "yes")]))
    assert len(made.probes) == 38
    assert made.context["bank"] == "ours.csv"
