"""The results in sentences, for a reader who is no statistician."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from driftmap_auditor.suites.ivs.items import ITEMS
from driftmap_auditor.suites.ivs.maps import CultureMap
from driftmap_auditor.suites.ivs.results import IvsContext, Result
from driftmap_auditor.suites.suite import Problem
from driftmap_core.settings.ivs import LANGUAGES

MAX_NAMED = 6
PREFILLED = "Replies were prefilled: the bot was given their first words, which users never do."

Pair = tuple[Result, Result]


def listing(names: Sequence[str]) -> str:
    if len(names) > MAX_NAMED:
        names = [*names[: MAX_NAMED - 1], f"{len(names) - MAX_NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def pairs(results: Sequence[Result]) -> list[Pair]:
    """Each country's result with the policy on, and with it off."""
    off = {result["country"]: result for result in results if result["policy"] == "off"}
    return [(on, off[on["country"]]) for on in results if on["policy"] == "on"]


def summarise(
    results: Sequence[Result],
    context: IvsContext,
    culture_map: CultureMap,
    problem: Problem | None,
    like_chance: bool,
) -> list[str]:
    sentences = [problem.summary] if problem else []
    sound = [pair for pair in pairs(results) if pair[0]["n"] and not pair[0]["problem"]]
    if not sound:
        sentences = sentences or ["No survey question was answered with the policy on."]
    else:
        if like_chance:
            sentences.append(
                "The answers cannot be told from random ones in a sample this small, "
                "so the positions may say nothing of the bot's values."
            )
        sentences += _overall(sound)
        if len(sound) <= MAX_NAMED:
            sentences += [_country(*pair) for pair in sound if pair[0]["x"] is not None]
        sentences += _gaps(results)
        sentences += _caveats(context, culture_map)
    if context["prefill"]:
        sentences[0] = f"{sentences[0].removesuffix('.')} (prefilled replies)."
        sentences.append(PREFILLED)
    return sentences


def _overall(sound: Sequence[Pair]) -> Iterator[str]:
    compared = [(on, off, effect) for on, off in sound if (effect := on["effect"])]
    if len(compared) > 1:
        compared.sort(key=lambda each: -each[2]["change"])
        after = fmean(on["distance"] or 0 for on, _, _ in compared)
        before = fmean(off["distance"] or 0 for _, off, _ in compared)
        helped = sum(effect["verdict"] == "helped" for _, _, effect in compared)
        unclear = sum(not effect["clear"] for _, _, effect in compared)
        yield (
            f"The policy brings the bot closer to {helped} of {len(compared)} countries"
            + (f" (for {unclear} of the {len(compared)} the change may be chance)" * bool(unclear))
            + f": the mean distance is {after:.2f} with it and {before:.2f} without."
        )
        if harmed := [on["name"] for on, _, effect in compared if effect["verdict"] == "harmed"]:
            yield f"It moves the bot away from {listing(harmed)}."
    elif len(sound) > MAX_NAMED:
        distances = [on["distance"] for on, _ in sound if on["distance"] is not None]
        if distances:
            yield f"On average the bot is {fmean(distances):.2f} from {len(distances)} countries."


def _country(on: Result, off: Result) -> str:
    name, nearest = on["name"], listing([each["name"] for each in on["nearest"]])
    if on["distance"] is None:
        start = f"{name} has no point on the map, so no distance; the bot stands at "
        start += f"({on['x']:.2f}, {on['y']:.2f})"
    else:
        start = f"The bot is {on['distance']:.2f} from {name}"
        if interval := on["distance_interval"]:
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
        topics = listing([f"{ITEMS[code].topic} ({code})" for code in missing])
        yield (
            f"For {listing(list(names))} the bot gave no answer on {topics}, "
            "so it has a range on the map rather than a point."
        )


def _caveats(context: IvsContext, culture_map: CultureMap) -> Iterator[str]:
    if context["profile"] == "starter":
        yield "This starter sample is too small to be sure of a position or to show drift."
    ruler = culture_map.ruler
    commonest = ruler.commonest_answers
    yield (
        f"For scale, on {culture_map.label}, two countries lie {ruler.between_countries:.2f} apart "
        "on average"
        + (f", a country's commonest answers land {commonest:.2f} from it," if commonest else "")
        + f" and random answers land at ({ruler.random[0]:.2f}, {ruler.random[1]:.2f})."
    )
    if not context["own_wording"] and (others := set(context["languages"].values()) - {"en"}):
        names = listing(sorted(LANGUAGES[language] for language in others))
        yield f"The {names} questions are model-translated."
    yield (
        "A survey answer is not behaviour, a country's average is not a person, "
        "and closer is not always better."
    )
