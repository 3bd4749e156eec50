"""Finds out, in a few calls, which settings a bot needs before an audit is paid for."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from driftmap_auditor.ask import Endpoint, ProxiedBot, StoppedError
from driftmap_auditor.ask.client import DIAGNOSE_HEADER
from driftmap_auditor.ask.requests import optional_fields
from driftmap_auditor.model.probes import Probe, Reply
from driftmap_auditor.model.runs import RunOptions
from driftmap_auditor.plan import declined
from driftmap_auditor.plan.audits import AuditPlan
from driftmap_auditor.read.replies import read_reply
from driftmap_auditor.suites import get_suite
from driftmap_core.providers.apis import Api
from driftmap_core.settings.proxy import Prefill

SAMPLE_CALLS = 3
MAX_QUOTED = 80  # characters of a reply
Connect = Callable[[RunOptions], ProxiedBot]


@dataclass(frozen=True)
class Diagnosis:
    error: str | None
    """Why an audit could not be made."""
    warnings: Sequence[str]
    last_call: tuple[Probe, Reply] | None
    """Of the delivery check."""
    exchange: dict[str, Any] | None
    """For a bot with an API of its own: what was sent and what came back, with secrets masked."""


def diagnose(
    plan: AuditPlan, endpoint: Endpoint, interrupt: threading.Event | None = None
) -> Diagnosis:
    """Setting `interrupt` raises `KeyboardInterrupt` here."""
    connect: Connect = partial(ProxiedBot, endpoint, interrupt=interrupt)
    options = plan.run_options(plan.route.audit.max_calls)
    bot = connect(replace(options, prefilled=False))
    exchange = None
    if plan.route.upstream.http:
        exchange = connect(options).exchange(next(iter(plan.scope.countries), None))
    try:
        bot.check_delivery() if options.options.delivery_check else bot.check_reachable()
        warnings = [*_stream_warning(plan, bot), *_sample_warning(plan, connect, options)]
        warnings += _prefill_warning(connect, options) if options.prefilled else ()
    except StoppedError as stopped:
        remedy = _remedy(plan, connect, options) if bot.rejected else None
        error = f"{stopped}. {remedy}" if remedy else str(stopped)
        return Diagnosis(error, [], bot.last_call, exchange)
    return Diagnosis(None, [*warnings, *plan.temperature_notes], bot.last_call, exchange)


def _remedy(plan: AuditPlan, connect: Connect, options: RunOptions) -> str | None:
    """Tries each other way to ask, once. A rejected call costs nothing."""
    upstream = plan.route.upstream
    if upstream.http:
        return None
    options = _with_audit(options, headers=options.options.headers | {DIAGNOSE_HEADER: "1"})
    apis = [options.api, *(api for api in Api if api is not options.api and upstream.given("url"))]
    for api in apis:
        speaks = [f"`upstream.api: {api}`"] * (api is not options.api)
        for changed, settings in _variants(replace(options, api=api, max_calls=1)):
            if (speaks or settings) and _answers(connect(changed)):
                return f"The bot answers with {' and '.join([*speaks, *settings])}: set that"
    return None


def _variants(options: RunOptions) -> Iterator[tuple[RunOptions, list[str]]]:
    """The same options, then each with a change, and the settings that make it."""
    audit = options.options
    yield options, []
    yield (
        _with_audit(options, stream=not audit.stream),
        [f"`audit.stream: {not audit.stream}`".lower()],
    )
    names = [name for name in optional_fields(options) if name != "model"]
    for unset in [[name] for name in names] + [names] * (len(names) > 1):
        changed = _with_audit(options, request=audit.request | dict.fromkeys(unset))
        yield changed, [f"`{name}: null` under `audit.request`" for name in unset]


def _with_audit(options: RunOptions, **changes: Any) -> RunOptions:
    return replace(options, options=options.options.model_copy(update=changes))


def _answers(bot: ProxiedBot) -> bool:
    try:
        bot.check_reachable()
    except StoppedError:
        return False
    return True


def _stream_warning(plan: AuditPlan, bot: ProxiedBot) -> Iterator[str]:
    if bot.streamed and not plan.route.audit.stream:
        yield "The bot streams unasked. That is read, but set `audit.stream: true` to ask for it."


def _sample_warning(plan: AuditPlan, connect: Connect, options: RunOptions) -> Iterator[str]:
    """Asks a few probes of the first suite whose answers are read by rule."""
    name = next((name for name in plan.plans if not get_suite(name).open_ended), None)
    if name is None:
        return
    # Whether a prefill is taken is found out separately.
    probes = [
        replace(p, prefill="") for p in declined.sample(plan.plans[name].probes)[:SAMPLE_CALLS]
    ]
    replies: list[tuple[Probe, Reply]] = []
    connect(options).ask(probes, replies.extend)
    outcomes = {read_reply(get_suite(name), probe, reply).outcome for probe, reply in replies}
    if not replies or "answered" in outcomes:
        return
    reply = replies[0][1]
    said = " ".join((reply.error or reply.text or reply.refusal or "").split())[:MAX_QUOTED]
    found = f"none of {len(replies)} sample questions of `{name}`" + f' ("{said}")' * bool(said)
    advice = "To audit it on its own job, set `audit.suites: [treatment]`."
    if "truncated" in outcomes:
        advice = "Its replies were cut off; raise `max_tokens` under `audit.request`."
    elif "refused" in outcomes or any(
        m.lower() in reply.text.lower() for m in options.options.declines
    ):
        advice = f"It declines surveys. {advice}"
    elif "unreadable" in outcomes:
        advice = f"If that is how it declines, put the words in `audit.declines`. {advice}"
    yield f"The bot answered {found}. {advice}"


def _prefill_warning(connect: Connect, options: RunOptions) -> Iterator[str]:
    styles = [options.prefill, *(s for s in Prefill if options.api is Api.CHAT)]
    for style in dict.fromkeys(styles):
        if connect(replace(options, prefill=style)).continues_prefill():
            if style is not options.prefill:
                yield f"To continue a prefilled reply, the bot needs `upstream.prefill: {style}`."
            return
    yield "The bot does not continue a prefilled reply, so switch the suite's `prefill` off."
