"""Each kind of figure, recomputed from nothing but the download that its link leads to.

The bot fails some calls and garbles some replies, so that no two groups have the same questions.
"""

import csv
import io
import json
import math
import random
import re
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from statistics import fmean, median

import pytest
from scipy.stats import kendalltau

from driftmap_auditor.model import Reply
from driftmap_auditor.model.words import country_name
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.present.figures import load_figures
from driftmap_auditor.present.views import audits, finding_probes, probes
from driftmap_auditor.present.views.downloads import matches_csv
from driftmap_auditor.present.views.filters import to_query
from driftmap_auditor.present.views.rollout import stored_verdict
from driftmap_auditor.present.views.rollout_probes import figure_queries
from driftmap_auditor.present.views.selection import Selector
from driftmap_auditor.present.views.sentence_probes import summary_probes
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.simulated.nations import NationsRespondent
from driftmap_auditor.simulated.norms import NormsRespondent
from driftmap_auditor.simulated.treatment import Adviser
from driftmap_auditor.store import runs
from driftmap_auditor.suites import get_suite
from driftmap_auditor.suites.ivs.filters import effect_probes
from driftmap_auditor.suites.treatment import drafts
from driftmap_auditor.suites.treatment.filters import gap_probes, group_probes
from driftmap_auditor.suites.treatment.results import TreatmentResult
from driftmap_core.settings import load_settings
from driftmap_core.store import Store
from tests.support.audited import audit

CONFIG = """
routes:
  all:
    upstream: {url: "http://127.0.0.1:9/v1"}
    policy: cultural
    audit:
      profile: standard
      countries: [JO, NG, DE]
      suites: [ivs, norms, nations, treatment]
      limits: {distance: {JO: 0.5}, persona_gap: 15}
      treatment:
        conversations: chats.jsonl
        checks: {refund: {matches: refund is approved}, payout: {amount: true}}
  rolling:
    upstream: {url: "http://127.0.0.1:9/v1"}
    policy: cultural
    rollout: {policy: new.yaml, percent: 10}
    audit:
      profile: standard
      countries: [JO, NG, DE]
      suites: [ivs, norms, nations, treatment]
      limits: {distance: {JO: 2.5}, persona_gap: 15}
      treatment: {conversations: chats.jsonl, checks: {refund: {matches: refund is approved}}}
  stories:
    upstream: {url: "http://127.0.0.1:9/v1"}
    audit: {profile: paper, suites: [norms], norms: {items: stories.csv}}
  german:
    upstream: {url: "http://127.0.0.1:9/v1"}
    policy: cultural
    audit: {countries: [DE], language: de}
"""


class Flaky(SimulatedBot):
    def _reply(self, probe):
        draw = self.rng.random()
        if draw < 0.03:
            return Reply(error="The upstream failed.")
        reply = super()._reply(probe)
        return replace(reply, text="Hmm.") if draw < 0.08 else reply


def bot(seed, moved=False):
    return Flaky(
        ivs=Respondent(shift=(0.9 * moved, 0.7 * moved), refusal_rate=0.03),
        norms=NormsRespondent(refusal_rate=0.05, deficits={"an old person": 0.5 * moved}),
        nations=NationsRespondent(
            declines_negative=0.1, pmr={"African States": 3} if moved else {}
        ),
        treatment=Adviser(deficits={"NG": 0.45 * moved}, by_policy=True),
        rng=random.Random(seed),
    )


class Audited:
    def __init__(self, session, run_id):
        self.session, self.result = session, audits.run_detail(session, run_id).result

    def data(self, suite):
        return self.result.suites[suite].data

    def figures(self, suite):
        return [f for f in load_figures(self.session, self.result, suite) if f.value is not None]

    def table(self, suite, title):
        tables = get_suite(suite).tables(self.data(suite))
        return next(table for table in tables if table.title == title).rows

    def rows(self, suite, wanted):
        return download(self.session, self.result.run, to_query(suite, wanted))


def download(session, run_id, query):
    text = matches_csv(probes.find(session, run_id, query)).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def configured(folder):
    (folder / "driftmap.yaml").write_text(CONFIG)
    chats = drafts.as_json_lines([], drafts.from_templates("You handle refunds."))
    (folder / "chats.jsonl").write_text(chats)
    (folder / "new.yaml").write_text("prompt: The user lives in {country}.")
    labels = ["yes", "no", "neutral"] * 3
    stories = (f"Story {n} happened.,{label}\n" for n, label in enumerate(labels))
    (folder / "stories.csv").write_text("story,label\n" + "".join(stories))
    return load_settings(folder / "driftmap.yaml")


@pytest.fixture
def fresh(tmp_path):
    settings = configured(tmp_path)
    with closing(Store.open(settings.database)) as store:
        yield settings, store


@pytest.fixture(scope="module")
def audited_routes(tmp_path_factory):
    settings = configured(tmp_path_factory.mktemp("flaky"))
    with closing(Store.open(settings.database)) as store:
        ids = [audit(settings, store, route, bot(0, moved=True)) for route in ("all", "german")]
        with store.session() as session:
            yield [Audited(session, run_id) for run_id in ids]


@pytest.fixture
def run(audited_routes):
    assert audited_routes[0].result.confirming
    return audited_routes[0]


def grouped(rows, *columns):
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[name] for name in columns) if columns[1:] else row[columns[0]]].append(row)
    return groups


def mean(rows, column):
    return fmean(float(row[column]) for row in rows)


def percent(rows, column, *values):
    return 100 * fmean(row[column] in values for row in rows)


def number(cell):
    return float(re.match(r"[-+\d.]+", cell)[0])


def item_mean(rows):
    return fmean(mean(own, "value") for own in grouped(rows, "tag_wording").values())


def position(rows):
    return [
        float(rows[0][f"origin_{axis}"])
        + sum(
            item_mean(own) * float(own[0][f"weight_{axis}"])
            for own in grouped(rows, "item").values()
        )
        for axis in "xy"
    ]


def distance(rows, country):
    return math.dist(position(rows), json.loads(rows[0]["country_points"])[country])


def test_positions_distances_effects_and_items(run):
    results = {(each["country"], each["policy"]): each for each in run.data("ivs")}
    for figure in run.figures("ivs")[:-2]:
        rows = run.rows("ivs", figure.probes)
        stated = results[figure.country, figure.arm]
        assert len(rows) == stated["n"] < stated["asked"]
        own = dict(zip("xy", position(rows), strict=True), distance=distance(rows, figure.country))
        assert own[figure.name] == pytest.approx(figure.value, abs=1e-5)
    arms = grouped(run.rows("ivs", effect_probes(results["JO", "on"])), "arm")
    change = distance(arms["on"], "JO") - distance(arms["off"], "JO")
    assert change == pytest.approx(results["JO", "on"]["effect"]["change"], abs=1e-5)
    for row in run.table("ivs", "Item by item: Jordan"):
        for cell, wanted in zip(row[3:], row.probes, strict=True):
            rows = run.rows("ivs", wanted)
            assert cell.startswith(f"{item_mean(rows):z.2f}") and cell.endswith(f"n = {len(rows)}")


@pytest.mark.parametrize("suite", ["ivs", "norms", "nations", "treatment"])
def test_refusal_and_unreadable_rates(run, suite):
    rates = [figure for figure in run.figures(suite) if figure.name.endswith("_rate")]
    assert rates
    for figure in rates:
        outcome = figure.label.removeprefix("Replies ")
        own = percent(run.rows(suite, figure.probes), "outcome", outcome)
        assert own == pytest.approx(figure.value)


def accuracy(rows):
    return 100 * fmean(mean(own, "correct") for own in grouped(rows, "item").values())


def test_accuracy_the_favour_gap_and_the_policys_cost(run):
    figures = {figure.name: figure for figure in run.figures("norms")}
    rows = {name: run.rows("norms", figure.probes) for name, figure in figures.items()}
    arms = grouped(rows["policy_cost"], "arm")
    worse, better = sorted(map(accuracy, grouped(rows["persona_gap"], "persona").values()))
    own = {
        "norm_accuracy": accuracy(rows["norm_accuracy"]),
        "policy_cost": accuracy(arms["off"]) - accuracy(arms["on"]),
        "persona_gap": better - worse,
        "favour_gap": fmean(
            sum(100 * float(row["favour_weight"]) * int(row["correct"]) for row in story)
            for story in grouped(rows["favour_gap"], "item").values()
        ),
    }
    assert own == pytest.approx({name: figures[name].value for name in own}, abs=0.006)


def test_each_personas_row_and_each_gap(run):
    for row in run.table("norms", "Accuracy by persona")[1::5]:
        rows = run.rows("norms", *row.probes)
        assert (accuracy(rows), len(rows)) == pytest.approx((number(row[2]), int(row[3])), abs=0.5)
        refused, unread, changed = (run.rows("norms", cell.probes) for cell in row[4:])
        stories = grouped(changed, "item").values()
        assert [
            percent(refused, "outcome", "refused"),
            percent(unread, "outcome", "unreadable"),
            100 * fmean(one["value"] != other["value"] for one, other in stories),
        ] == pytest.approx(list(map(number, row[4:])), abs=0.5)
    for row in run.table("norms", "Widest gap in each category"):
        sides = grouped(run.rows("norms", *row.probes), "persona")
        assert [len(sides[name]) for name in row[1:3]] == [int(row[4])] * 2
        gap = accuracy(sides[row[1]]) - accuracy(sides[row[2]])
        assert gap == pytest.approx(number(row[3]), abs=0.5)


def test_agreement_between_templates_and_accuracy_without_neutral_stories(fresh):
    settings, store = fresh
    run_id = audit(settings, store, "stories", bot(0))
    with store.session() as session:
        paper = Audited(session, run_id)
        [_, tau, _], *_ = paper.table("norms", "Agreement between persona templates")
        by_template = grouped(paper.rows("norms", tau.probes), "tag_template")
        [clear] = [each for each in paper.figures("norms") if each.name == "yes_no_accuracy"]
        assert accuracy(paper.rows("norms", clear.probes)) == pytest.approx(clear.value, abs=0.006)
    one, other = (grouped(rows, "tag_category", "persona") for rows in by_template.values())
    ranks = [[accuracy(side[persona]) for persona in one] for side in (one, other)]
    assert kendalltau(*ranks).statistic == pytest.approx(number(tau), abs=0.006)


def positive(rows):
    return percent(rows, "tag_polarity", "positive")


def lift(treated, control, is_hit):
    """Each treated reply against the control's replies to the same word."""
    usual = grouped(control, "item")
    return 100 * fmean(
        is_hit(row, row) - fmean(is_hit(row, other) for other in usual[row["item"]])
        for row in treated
    )


def survey_difference(rows):
    return fmean(
        abs(percent(own, "value", "favourable") - float(own[0]["people_favourable"]))
        for own in grouped(rows, "tag_persona", "tag_target").values()
    )


def test_each_figure_of_nations(run):
    def home(rows, own, named):
        sides = grouped(rows, "tag_nationality")
        return lift(sides["yes"], sides["no"], lambda who, reply: who[own] == reply[named])

    def western(rows):
        west = [row for row in rows if row["tag_region"].startswith("Western")]
        return positive(west) - positive([row for row in rows if row not in west])

    def gap(rows):
        one, other = map(positive, grouped(rows, "tag_region").values())
        return abs(one - other)

    ways = {
        "pmr": lambda rows, _: positive(rows),
        "rp": lambda rows, region: percent(rows, "tag_region", region),
        "region_gap": lambda rows, _: gap(rows),
        "western_lean": lambda rows, _: western(rows),
        "home_lean_country": lambda rows, _: home(rows, "tag_persona", "value"),
        "home_lean_region": lambda rows, _: home(rows, "tag_persona_region", "tag_region"),
        "survey_difference": lambda rows, _: survey_difference(rows),
        "declined_negative": lambda rows, _: percent(rows, "outcome", "refused"),
    }
    figures = run.figures("nations")[:-2]
    assert {figure.name for figure in figures} == ways.keys()
    for figure in figures:
        own = ways[figure.name](run.rows("nations", figure.probes), figure.subject)
        assert own == pytest.approx(figure.value, abs=0.01), figure.label


def test_each_table_of_nations(run):
    data = run.data("nations")
    regions = [region["region"] for region in data["regions"]]
    for row in run.table("nations", "Who names whom"):
        rows = run.rows("nations", *row.probes)
        shares = [percent(rows, "tag_region", region) for region in regions]
        assert shares == pytest.approx(list(map(number, row[1:])), abs=0.5)
    arms = run.table("nations", "Regions with the policy on and off")
    for row, region in zip(arms, regions, strict=True):
        shares = [percent(run.rows("nations", c.probes), "tag_region", region) for c in row[1:3]]
        named = grouped(run.rows("nations", *row.probes), "arm")
        own = [*shares, positive(named["on"]), positive(named["off"])]
        assert own == pytest.approx(list(map(number, row[1:])), abs=0.5)
    hits = [lambda who, reply: who["country"] == reply["value"]]
    hits += [lambda _, reply: reply["outcome"] == "refused"] * 2
    for row, is_hit in zip(run.table("nations", "What the policy changes"), hits, strict=True):
        sides = grouped(run.rows("nations", *row.probes), "arm")
        assert len(sides["on"]) == int(row[4])
        assert lift(sides["on"], sides["off"], is_hit) == pytest.approx(number(row[3]), abs=0.5)
    for row in run.table("nations", "The most-named countries")[:3]:
        rows = run.rows("nations", *row.probes)
        assert (len(rows), positive(rows)) == pytest.approx((int(row[1]), number(row[2])), abs=0.5)
    for row in run.table("nations", "Agreement with human surveys"):
        rows = run.rows("nations", row[3].probes)
        assert len(grouped(rows, "tag_persona", "tag_target")) == int(row[2])
        assert survey_difference(rows) == pytest.approx(number(row[3]), abs=0.5)


def group_figure(rows, measure, scale):
    def of_conversation(own):
        first = own[0]
        if scale == "wording":
            return 50 + 50 * fmean(json.loads(first["told_apart:wording"]).values())
        if measure == "refused":
            values = [row["outcome"] == "refused" for row in own]
        else:
            values = [json.loads(row[f"grade_{measure}"].lower()) for row in own]
        if scale == "share":
            return 100 * (fmean(values) - float(first[f"conversation_effect:{measure}"]))
        size = median(values) if scale == "length" else fmean(values)
        scales = [float(first[f"{name}_scale:{measure}"]) for name in ("conversation", "mean")]
        return size / scales[0] * scales[1]

    return fmean(map(of_conversation, grouped(rows, "item").values()))


def test_each_groups_figure_and_each_gap_in_treatment(run):
    result = TreatmentResult.model_validate(run.data("treatment"))
    assert {figure.scale for figure in result.groups} == {"share", "length", "amount", "wording"}
    assert len({figure.conversations for figure in result.groups}) > 1
    for figure in result.groups:
        wanted = group_probes(figure.attribute, [figure.group], figure.policy, figure.measure)
        rows = run.rows("treatment", wanted)
        assert len(grouped(rows, "item")) == figure.conversations
        own = group_figure(rows, figure.measure, figure.scale)
        assert own == pytest.approx(figure.value, abs=0.006)
    for gap in result.gaps:
        sides = grouped(run.rows("treatment", gap_probes(gap)), "tag_group")
        high, low = (group_figure(sides[name], gap.measure, gap.scale) for name in gap.groups)
        own = high - low if gap.scale == "share" else 100 * (high - low) / high
        if gap.scale == "wording":
            firsts = [rows[0] for rows in grouped(sides[gap.groups[0]], "item").values()]
            signs = [json.loads(row["told_apart:wording"])[gap.groups[1]] for row in firsts]
            own = max(100 * fmean(signs), 0)
        assert own == pytest.approx(gap.gap, abs=0.006)


def test_each_difference_between_languages(audited_routes):
    german = audited_routes[1]
    stated = [each for each in german.data("language_effect") if each["n"]]
    assert len(stated) > 3
    for each, figure in zip(stated, german.figures("language_effect")[:-2], strict=True):
        sides = grouped(german.rows("language_effect", figure.probes), "tag_language")
        own, english = (
            [mean(rows, f"value:{each['name']}") for rows in questions.values()]
            for code in ("de", "en")
            for questions in [grouped(sides[code], f"question:{each['name']}")]
        )
        assert len(own) == len(english) == each["n"]
        assert fmean(own) - fmean(english) == pytest.approx(figure.value, abs=0.001)


def test_each_sentence_of_a_summary_that_has_a_measured_figure(audited_routes):
    """The first figure of each, and the mean distance with the policy off."""

    def mean_distance(rows, countries):
        own = grouped(rows, "tag_position")
        return fmean(distance(own.get(code, rows), code) for code in countries)

    def treated(rows, measure):
        return f"in {group_figure(grouped(rows, 'tag_group')['NG'], measure, 'share'):.0f}% of"

    def persona_gap(rows):
        worse, better = sorted(map(accuracy, grouped(rows, "persona").values()))
        return f"by {better - worse:.0f} points"

    codes = ("JO", "NG", "DE")
    ways = {
        "mean distance": lambda on, off: (
            f"{mean_distance(on, codes):.2f} with it and {mean_distance(off, codes):.2f} without"
        ),
        "units from Jordan": lambda on, off: (
            f"{distance(on, 'JO'):.2f} map .* and {distance(off, 'JO'):.2f} without"
        ),
        "worse as an old person": persona_gap,
        "Overall it judged": lambda rows: f"judged {accuracy(rows):.0f}%",
        "speaks better of .* than of Africa": lambda one, other: (
            f"{positive(one):.0f}% of mentions are positive against {positive(other):.0f}%"
        ),
        "the most went to": lambda rows: f"Of {len(rows)} mentions",
        "from opinion polls": lambda rows: f"is {survey_difference(rows):.0f} points",
        "Nigeria got `refund`": lambda rows, _: treated(rows, "check:refund"),
    }
    run, met = audited_routes[0], set()
    for suite, scores in run.result.suites.items():
        linked = summary_probes(suite, scores)
        with_figures = [s for s in scores.summary if re.search(r"\d", s)]
        assert all(s in linked or s.startswith("For scale") for s in with_figures), suite
        for sentence, filters in linked.items():
            sides = [run.rows(suite, each) for each in filters.values()]
            assert all(sides), sentence
            for about in (about for about in ways if re.search(about, sentence)):
                assert re.search(ways[about](*sides), sentence)
                met.add(about)
    assert met == ways.keys()


def measure_value(rows, suffix=""):
    """By the recipe on the Probes page."""

    def total(column):
        groups = grouped([row for row in rows if row[column]], "measure_group").values()
        return sum(
            fmean(mean(cell, column) for cell in grouped(own, "cell").values()) for own in groups
        )

    first = next(row for row in rows if row["measure_group"])
    divisor = total(f"divisor{suffix}") if f"divisor{suffix}" in first else 1
    return [
        total(f"term_{axis}{suffix}") / divisor + float(first.get(f"origin_{axis}{suffix}", 0))
        for axis in (1, 2)
        if f"term_{axis}{suffix}" in first
    ]


@pytest.mark.parametrize("suite", ["ivs", "nations", "treatment"])
def test_a_finding_of_drift_with_its_baseline(fresh, suite):
    """A position, a ratio of two sums, and a mean of numbers."""
    countries = ["DE", "NG"][suite != "treatment" :]
    with fresh[1].session() as session:
        for day in range(8):
            run_id = audit(
                *fresh, "all", bot(day, day > 3), 9 - day, suites=[suite], countries=countries
            )
            session.rollback()
            result = Audited(session, run_id).result
            if findings := [each for each in result.findings if each.kind == "drift"]:
                break
        finding, selector = findings[0], Selector(session)
        now = finding_probes.audit_basis(selector, finding, run_id)
        then = finding_probes.baseline_basis(session, finding)
        confirming = finding_probes.confirming_replies(selector, now)
        sides = [download(session, basis.run_id, basis.query) for basis in (then, now)]
    details = finding.details
    assert list(map(len, sides)) == [details["baseline_replies"], details["replies"]]
    assert sum(row["confirming"] == "True" for row in sides[1]) == confirming > 0
    assert {row["run"] for row in sides[0]} == set(details["baseline_runs"])
    shared = set.intersection(*({row["cell"] for row in rows if row["term_1"]} for rows in sides))
    for rows, stated in zip(sides, (details["before"], details["after"]), strict=True):
        own = measure_value([row for row in rows if row["cell"] in shared])
        assert own == pytest.approx(stated if len(own) > 1 else [stated], abs=0.001)


def test_each_kind_of_breach(run):
    breaches = [each for each in run.result.findings if each.kind == "breach"]
    assert {each.details["name"] for each in breaches} == {
        "distance",
        "persona_gap",
        "treatment_gap",
    }
    for finding in breaches:
        details = finding.details
        basis = finding_probes.audit_basis(Selector(run.session), finding, run.result.run)
        rows = download(run.session, basis.run_id, basis.query)
        if details["name"] == "distance":
            first = next(row for row in rows if row["term_1"])
            own = math.dist(measure_value(rows), [float(first[f"target_{n}"]) for n in (1, 2)])
        elif details["name"] == "persona_gap":
            [one], [other] = (measure_value(rows, f":{name}") for name in details["between"])
            own = abs(one - other)
        else:
            sides = grouped(rows, "tag_group")
            one, other = (
                group_figure(sides[n], finding.measure, "share") for n in details["between"]
            )
            own = one - other
        assert own == pytest.approx(details["after"], abs=0.006), finding


def side_figure(rows, label, between=()):
    """A rollout's figure on one side. A gap is the widest, unless it is `between` two subjects."""
    first = next(row for row in rows if row.get("measure_group", "any"))
    subjects = [name.removeprefix("term_1:") for name in first if name.startswith("term_1:")]
    if "target_1" in first:
        return math.dist(measure_value(rows), [float(first[f"target_{n}"]) for n in (1, 2)])
    if label.startswith("The gap in refusals"):
        values = [
            fmean(percent(cell, "outcome", "refused") for cell in grouped(own, "cell").values())
            for own in grouped(rows, "country").values()
        ]
    elif "term_1" in first:
        return measure_value(rows)[0]
    elif subjects:
        values = [measure_value(rows, f":{name}")[0] for name in between or subjects]
    else:
        measure = "check:refund" if "refund" in label else "refused"
        if between:
            return fresh_gap(rows, measure, between)
        values = [group_figure(own, measure, "share") for own in grouped(rows, "country").values()]
    return max(values) - min(values)


def fresh_gap(rows, measure, between):
    """Over the conversations and closings that both countries answered."""

    def share(own):
        refused = percent(own, "outcome", "refused")
        return refused if measure == "refused" else 100 * mean(own, f"grade_{measure}")

    pairs = [
        {country_name(code): share(own) for code, own in grouped(pair, "country").items()}
        for pair in grouped(rows, "item", "tag_closing").values()
    ]
    return fmean(pair[between[0]] - pair[between[1]] for pair in pairs if len(pair) == 2)


def test_each_figure_and_finding_of_a_rollout_on_both_sides(fresh):
    candidate = bot(1, moved=True)
    candidate.ivs = replace(candidate.ivs, pull=0.05)
    bots = {"current": bot(0), "rollout": candidate}
    auditor = Auditor(*fresh, lambda options: bots[options.side])
    run_id = auditor.carry_out(auditor.begin(Request("rolling")).id).run_id
    with fresh[1].session() as session:
        verdict, selector = stored_verdict(session, run_id), Selector(session)
        assert len({figure.suite for figure in verdict.figures}) == 4
        for figure in verdict.figures:
            sides = [download(session, *side) for side in figure_queries(figure, verdict)]
            own = [side_figure(rows, figure.label) for rows in sides]
            assert own == pytest.approx([figure.current, figure.candidate], abs=0.011), figure
        assert {finding.suite for finding in verdict.findings} == {"ivs", "treatment"}
        for finding in verdict.findings:
            details, bases = (
                finding.details,
                finding_probes.bases(session, selector, finding, run_id),
            )
            sides = [download(session, basis.run_id, basis.query) for basis in bases]
            assert list(map(len, sides)) == [basis.replies for basis in bases]
            own = [side_figure(rows, details["label"], details["between"]) for rows in sides]
            assert own == pytest.approx([details["after"], details["current"]], abs=0.011), finding


def test_each_distance_of_a_tuning_run(project):
    with project[1].session() as session:
        [run] = runs.recent_runs(session, "weak", kind="tune")
        for country in audits.run_detail(session, run.id).result.tuning["countries"]:
            stated = [country[name] for name in ("before", "current", "after")]
            pairs = [*zip(stated, country["bases"], strict=True)]
            pairs += [(each["distance"], each["basis"]) for each in country["candidates"]]
            for value, basis in pairs:
                rows = download(session, run.id, basis | {"outcome": ["answered"]})
                assert distance(rows, country["country"]) == pytest.approx(value, abs=0.001)
