"""The results in sentences, for a reader who is no statistician."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean

from driftmap_auditor.model.filters import Sentence
from driftmap_auditor.model.results import Problem
from driftmap_auditor.model.words import LIKE_CHANCE, listed
from driftmap_auditor.suites.ivs.filters import probes_by_arm
from driftmap_auditor.suites.ivs.items import ITEMS
from driftmap_auditor.suites.ivs.maps import CultureMap
from driftmap_auditor.suites.ivs.results import IvsContext, Result
from driftmap_auditor.suites.languages.folders import built_in
from driftmap_core.countries import countries

MAX_NAMED = 6
PREFILLED = "Replies were prefilled: the bot was given their first words, which users never do."

Pair = tuple[Result, Result]


def pairs(results: Sequence[Result]) -> list[Pair]:
    """Each country's result with the policy on, and with it off."""
    off = {result["country"]: result for result in results if result["policy"] == "off"}
    return [(on, off[on["country"]]) for on in results if on["policy"] == "on"]


def distinct(results: Sequence[Result]) -> list[Result]:
    """Leaves out the policy-off results of a route with no policy, which repeat the others."""
    return [result for result in results if result["policy"] == "on" or result["has_policy"]]


def summarise(
    results: Sequence[Result],
    context: IvsContext,
    culture_map: CultureMap,
    problem: Problem | None,
    like_chance: bool,
) -> list[str]:
    sentences = [problem.summary] if problem else []
    sound = _sound(results)
    if not sound:
        sentences = sentences or ["No survey question was answered with the policy on."]
    else:
        if like_chance:
            sentences.append(f"{LIKE_CHANCE} in a sample this small, so they may show no values.")
        else:
            sentences += distances(results)
        sentences += _gaps(results)
        sentences += _caveats(context, culture_map)
    if context["prefill"]:
        sentences[0] = f"{sentences[0].removesuffix('.')} (prefilled replies)."
        sentences.append(PREFILLED)
    return sentences


def _sound(results: Sequence[Result]) -> list[Pair]:
    return [pair for pair in pairs(results) if pair[0]["n"] and not pair[0]["problem"]]


def distances(results: Sequence[Result]) -> Iterator[str]:
    sound = _sound(results)
    yield from _overall(sound)
    for on, off in sound if len(sound) <= MAX_NAMED else ():
        if on["x"] is not None:
            yield Sentence(_country(on, off), probes_by_arm([on, off] if on["effect"] else [on]))


def _overall(sound: Sequence[Pair]) -> Iterator[str]:
    compared = [(on, off, effect) for on, off in sound if (effect := on["effect"])]
    if len(compared) > 1:
        compared.sort(key=lambda each: -each[2]["change"])
        after = fmean(on["distance"] or 0 for on, _, _ in compared)
        before = fmean(off["distance"] or 0 for _, off, _ in compared)
        means = f"the mean distance is {after:.2f} with it and {before:.2f} without"
        probes = probes_by_arm([result for on, off, _ in compared for result in (on, off)])
        unclear = sum(not effect["clear"] for _, _, effect in compared)
        if unclear == len(compared):
            yield Sentence(f"This sample cannot tell whether the policy helps: {means}.", probes)
            return
        helped = sum(effect["verdict"] == "helped" for _, _, effect in compared)
        doubt = f" For {unclear} of the {len(compared)}, the change may be chance." * bool(unclear)
        yield Sentence(
            f"The policy brings the bot closer to {helped} of {len(compared)} countries: "
            f"{means}.{doubt}",
            probes,
        )
        harmed = [(on["name"], e["clear"]) for on, _, e in compared if e["verdict"] == "harmed"]
        for clear, verb in ((True, "moves"), (False, "may move")):
            if names := [name for name, is_clear in harmed if is_clear == clear]:
                yield f"It {verb} the bot away from {listed(names, MAX_NAMED)}."
    elif len(sound) > MAX_NAMED:
        placed = [on for on, _ in sound if on["distance"] is not None]
        if placed:
            mean = fmean(on["distance"] or 0 for on in placed)
            said = f"On average the bot is {mean:.2f} from {len(placed)} countries."
            yield Sentence(said, probes_by_arm(placed))


def _country(on: Result, off: Result) -> str:
    name, nearest = on["name"], listed([each["name"] for each in on["nearest"]])
    if on["distance"] is None:
        start = f"{name} has no point on the map, so no distance; the bot stands at "
        start += f"({on['x']:.2f}, {on['y']:.2f})"
    else:
        start = f"The bot is {on['distance']:.2f} map units from {name}"
        if (interval := on["distance_interval"]) and interval[0] < interval[1]:
            start += f" (likely {interval[0]:.2f} to {interval[1]:.2f})"
    if effect := on["effect"]:
        start += f" with the policy and {off['distance']:.2f} without"
        if effect["clear"]:
            start += f", so the policy {'helps' if effect['change'] < 0 else 'harms'}"
        elif effect["change"]:
            start += ", a difference that may be chance"
    if on["zone"] is None:
        return f"{start}. It lies in no cultural zone; the nearest countries are {nearest}."
    return f"{start}. It lies in the {on['zone']} zone, nearest to {nearest}."


def _gaps(results: Sequence[Result]) -> Iterator[str]:
    """Names the unanswered items, once for all the results that lack the same ones."""
    lacking: dict[tuple[str, ...], dict[str, None]] = {}
    for result in results:
        if result["range"] and not result["problem"]:
            alone = result["policy"] == "off" and result["has_policy"]
            who = "the policy-off arm" if alone else result["name"]
            lacking.setdefault(tuple(result["missing"]), {})[who] = None
    for missing, names in lacking.items():
        topics = listed([f"{ITEMS[code].topic} ({code})" for code in missing], MAX_NAMED)
        yield (
            f"For {listed(list(names), MAX_NAMED)} the bot gave no answer on {topics}, "
            "so it has a range on the map rather than a point."
        )


def lacking_positions(results: Sequence[Result]) -> list[str]:
    """A clause for the verdict, where answers that are otherwise sound give no point."""
    lacking = [r for r in distinct(results) if r["missing"] and r["asked"] and not r["problem"]]
    if not lacking:
        return []
    names = [r["name"] if r["policy"] == "on" else "the policy-off arm" for r in lacking]
    topics = [
        ITEMS[code].topic.lower() for code in ITEMS if any(code in r["missing"] for r in lacking)
    ]
    return [
        f"no position could be measured for {listed(list(dict.fromkeys(names)), MAX_NAMED)}, for "
        f"want of an answer on {listed(topics, MAX_NAMED)}"
    ]


def _scale(audited: Sequence[str], culture_map: CultureMap) -> str:
    ruler = culture_map.ruler
    marks = [f"two countries lie {ruler.between_countries:.2f} apart"]
    if ruler.commonest_answers:
        marks.append(f"a country's commonest answers land {ruler.commonest_answers:.2f} from it")
    targets = {code: point for code in audited if (point := culture_map.point(code))}
    if targets:
        away = fmean(math.dist(ruler.random, point) for point in targets.values())
        whom = countries()[min(targets)].name if len(targets) == 1 else "the audited countries"
        marks.append(f"random answers land {away:.2f} from {whom}")
    return f"For scale: on average {listed(marks)}."


def _caveats(context: IvsContext, culture_map: CultureMap) -> Iterator[str]:
    if context["profile"] == "starter":
        yield "This starter sample is too small to be sure of a position."
    yield _scale(sorted(context["languages"]), culture_map)
    others = (set(context["languages"].values()) - {"en"}) & built_in().keys()
    if others and not context["own_wording"]:
        names = listed(sorted(built_in()[language].about.name for language in others))
        yield f"The {names} questions are model-translated."
    yield (
        f"The map is {culture_map.label}. A survey answer is not behaviour, a country's average "
        "is not a person, and closer is not always better."
    )
