"""A link from a figure opens exactly the replies that the figure rests on."""

import pytest

from driftmap_auditor.model import Answer, Probe, ProbeFilter, Row
from driftmap_auditor.present.views import audits, probes
from driftmap_auditor.present.views.filters import NAVIGATION, describe, to_query, values_of
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.store import runs
from driftmap_auditor.suites import get_suite
from tests.support.audited import AUDITS, audit, write_config


class Latest:
    """A suite's result in a route's latest audit."""

    def __init__(self, project, route, suite):
        self._store, self._suite = project[1], suite
        with self._store.session() as session:
            self.result = audits.run_detail(session, runs.recent_runs(session, route)[0].id).result
        self.data = self.result.suites[suite].data
        self.figures = get_suite(suite).figures(self.data)
        self.tables = {table.title: table for table in get_suite(suite).tables(self.data)}

    def find(self, wanted):
        with self._store.session() as session:
            return probes.find(session, self.result.run, to_query(self._suite, wanted)).exchanges

    def counts(self, row):
        return [len(self.find(each)) for each in row.probes]


def test_an_item_links_to_the_answers_of_one_country_and_arm_without_confirmation(project):
    values = Latest(project, "drifting", "ivs")
    assert values.result.confirming
    for row in values.tables["Item by item: Jordan"].rows:
        assert values.counts(row) == [int(cell.rpartition("n = ")[2]) for cell in row[3:]]


def test_the_policy_off_point_links_to_its_own_language(project, tmp_path, monkeypatch):
    options = {"suites": ["ivs"], "countries": ["JO", "JP"], "ivs": {"language": {"JP": "zh"}}}
    monkeypatch.setitem(AUDITS, "fresh", options)
    audit(write_config(tmp_path), project[1], "fresh", SimulatedBot())
    values = Latest(project, "fresh", "ivs")
    assert len({result["language"] for result in values.data}) == 2
    distances = [figure for figure in values.figures if figure.name == "distance"]
    assert [len(values.find(f.probes)) for f in distances] == [r["n"] for r in values.data]


def test_a_region_links_to_its_mentions(project):
    nations = Latest(project, "full", "nations")
    counted = {"Who is spoken well of": 1, "Gaps between regions": 3, "Favourable opinions": 4}
    for title, column in counted.items():
        for row in [row for row in nations.tables[title].rows if row[column]][:7]:
            assert nations.counts(row) == [int(row[column])], row
    effect = nations.data["policy_effect"]
    rows = nations.tables["Regions with the policy on and off"].rows
    for row, on, off in zip(rows, effect["on"]["regions"], effect["off"]["regions"], strict=True):
        assert nations.counts(row) == [on["mentions"] + off["mentions"]]


def test_a_gap_links_to_its_two_personas_whose_readings_give_their_accuracy(project):
    norms = Latest(project, "full", "norms")
    [gap] = [figure for figure in norms.figures if figure.name == "persona_gap"]
    right = {}
    for exchange in norms.find(gap.probes):
        marks = right.setdefault(exchange.answer.probe.tags["persona"], [])
        marks.append(probes.reading(exchange).endswith(": correct"))
    worse, better = sorted(100 * sum(marks) / len(marks) for marks in right.values())
    assert better - worse == pytest.approx(gap.value, abs=0.1)


@pytest.mark.parametrize("suite", ["ivs", "norms", "nations"])
def test_no_link_leads_nowhere(project, suite):
    latest = Latest(project, "*", suite)
    rows = [row for table in latest.tables.values() for row in table.rows if isinstance(row, Row)]
    assert len(rows) > 10
    for row in rows:
        assert all(latest.find(cell.probes) for cell in row if getattr(cell, "probes", None)), row
        empty = row[1] in ("0", "") or row[-1].endswith("n = 0")
        assert empty or all(latest.counts(row)), row
    assert all(latest.find(figure.probes) for figure in latest.figures if figure.value)


@pytest.mark.parametrize("name", [*NAVIGATION, "suite", "value", "q", "measure", "topic"])
def test_a_tag_may_have_the_name_of_a_parameter(name):
    query = to_query("mine", ProbeFilter(tags={name: ("a", 2)}))
    assert not query.keys() & {*NAVIGATION, "q"}

    def selected(value):
        probe = Probe(suite="mine", cell="c", item="i", user="?", tags={name: value})
        answer = Answer(probe, "answered")
        return all({*values_of(answer, key, {})} & {*wanted} for key, wanted in query.items())

    assert [selected(value) for value in ("a", 2, "b")] == [True, True, False]


def test_a_suite_describes_its_own_facets():
    assert describe("nations", "persona", ["JP", "none"]) == "persona: Japan, or no nationality"
    assert describe("uninstalled", "persona", ["JP"]) == "persona: JP"
