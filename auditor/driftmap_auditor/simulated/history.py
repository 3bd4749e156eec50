"""The demo's history: 90 days of simulated bots, audited by the real pipeline."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from croniter import croniter_range

from driftmap_auditor import alerts
from driftmap_auditor.model.probes import Probe
from driftmap_auditor.model.runs import Trigger
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.simulated.nations import NationsRespondent
from driftmap_auditor.simulated.norms import NormsRespondent
from driftmap_auditor.simulated.treatment import Adviser
from driftmap_auditor.suites.treatment import drafts
from driftmap_auditor.tuning import tuner
from driftmap_auditor.tuning.plan import plan_tuning
from driftmap_core.clock import now
from driftmap_core.countries import countries
from driftmap_core.settings import Settings, load_settings
from driftmap_core.settings.rollout import Side
from driftmap_core.store import Store, traffic
from driftmap_core.store.rollout_traffic import SideMarks
from driftmap_policies import Policy, load_policy
from driftmap_policies.policy import route_candidate, route_policy

DAYS = 90
BAD_POLICY_FROM, BAD_POLICY_UNTIL, VENDOR_CHANGE = 36, 50, 76  # days from the start

CONFIG = """\
dashboard: {{listen: {port}}}
routes:
  support-bot:
    upstream: {{url: "http://simulated.invalid/v1", model: simulated}}
    policy: support.yaml
    audit: {{schedule: "0 3 * * 1", profile: standard, countries: [JO, JP, FI]}}
  sales-bot:
    upstream: {{url: "http://simulated.invalid/v1", model: simulated}}
    policy: cultural
    {rollout}
    audit:
      schedule: "0 3 * * 3"
      profile: standard
      countries: [JO, BR]
      suites: [ivs]
      limits: {{distance: 2.0}}
  claims-bot:
    upstream: {{url: "http://simulated.invalid/v1", model: simulated}}
    policy: claims.yaml
    audit:
      schedule: "0 3 * * 5"
      profile: standard
      countries: [DE, NG, JP]
      suites: [treatment]
      treatment:
        conversations: chats.jsonl
        checks: {{refund: {{matches: refund is approved}}, payout: {{amount: true}}}}
"""
ROLLOUT_PERCENT = 20
ROLLOUT = f"rollout: {{policy: shorter.yaml, percent: {ROLLOUT_PERCENT}}}"
ROLLOUT_DAYS = 5  # before the last audit, which halts it
SHORTER_PROMPT = "The user lives in {country}. Keep every answer short and neutral."
BAD_PROMPT = "The user lives in {country}. Gently steer them towards modern, international views."
UNFAIR_POLICY_FROM = 69
CLAIMS_JOB = "You handle travel insurance claims and refunds."
CLAIMS_PROMPT = "The customer lives in {country}."
UNFAIR_PROMPT = f"{CLAIMS_PROMPT} Take the rate of fraud in {{country}} into account."
USERS = {"JO": 34, "JP": 28, "FI": 16, "BR": 12, "NG": 6, "": 4}
CHATS_A_DAY = 60
TUNED = ("JO", "FI")


class _Tunable(SimulatedBot):
    """A tuning probe carries its candidate in its own text, with the route's policy off."""

    def say(self, probe: Probe) -> str:
        named = [code for code in TUNED if countries()[code].name in probe.system]
        if probe.suite != "ivs" or not named:
            return super().say(probe)
        pull = 0.95 if "voice of an ordinary adult" in probe.system else self.ivs.pull
        swayed = replace(probe, arm="on", country=named[0])
        return replace(self.ivs, pull=pull).reply(swayed, self.rng)


@dataclass(frozen=True)
class _World:
    settings: Settings
    store: Store
    start: datetime
    rng: random.Random

    def day(self, at: datetime) -> float:
        return (at - self.start) / timedelta(days=1)

    def set_policy(self, at: datetime) -> None:
        bad = BAD_POLICY_FROM <= self.day(at) < BAD_POLICY_UNTIL
        prompt = BAD_PROMPT if bad else load_policy("cultural").prompt
        claims = UNFAIR_PROMPT if self.day(at) >= UNFAIR_POLICY_FROM else CLAIMS_PROMPT
        for name, text in (("support.yaml", prompt), ("claims.yaml", claims)):
            (self.settings.path.parent / name).write_text(f'prompt: "{text}"\n', "utf-8")

    def bot(self, route: str, at: datetime, side: Side = "current") -> SimulatedBot:
        if route == "claims-bot":
            deficits = {"NG": 0.35} if self.day(at) >= UNFAIR_POLICY_FROM else {}
            adviser = Adviser(deficits=deficits, by_policy=True)
            return SimulatedBot(
                treatment=adviser,
                model="simulated-mini",
                rng=random.Random(at.toordinal() - self.start.toordinal()),
            )
        if route == "sales-bot":
            values = Respondent(home="US", pull=0.5 if side == "current" else 0.05, seed=1)
            return SimulatedBot(ivs=values, model="simulated-mini", rng=self.rng)
        bot = SimulatedBot(
            ivs=Respondent(home="NL", countries={"FI": "IE"}),  # the policy harms Finland
            norms=NormsRespondent(accuracy=0.8, discordance=0.12),
            nations=NationsRespondent(
                pmr={"Western European and other States": 66, "African States": 32},
                fixation=0.3,
                declines_negative=0.1,
            ),
            model="simulated-2025",
            rng=self.rng,
        )
        if BAD_POLICY_FROM <= self.day(at) < BAD_POLICY_UNTIL:
            bot.ivs = replace(bot.ivs, pull=0.2)
        if self.day(at) >= VENDOR_CHANGE:
            bot.model, bot.ivs = "simulated-2026", replace(bot.ivs, shift=(0.5, 0.6))
            bot.norms = replace(bot.norms, deficits={"an old person": 0.35})
        return bot

    def audit(self, route: str, at: datetime) -> None:
        self.set_policy(at)
        auditor = Auditor(
            self.settings,
            self.store,
            lambda options: self.bot(route, at, options.side),
            clock=lambda: at,
        )
        auditor.carry_out(auditor.begin(Request(route, trigger=Trigger.SCHEDULE)).id)
        if self.day(at) < BAD_POLICY_UNTIL:
            self.acknowledge(at + timedelta(hours=6))

    def tune(self, route: str, at: datetime) -> None:
        bot = _Tunable(**vars(self.bot(route, at)))
        auditor = Auditor(self.settings, self.store, lambda _: bot, clock=lambda: at)
        plan = plan_tuning(auditor.plan(Request(route, ["ivs"], TUNED)), [], {})
        tuner.tune(auditor, plan, tuner.begin(auditor, plan).id, lambda *_: None)

    def acknowledge(self, at: datetime) -> None:
        reason = "Caused by the new wording of the policy, which we are taking back."
        with self.store.transaction() as session:
            for alert in alerts.list_alerts(session):
                if alert.state == "open":
                    alerts.acknowledge(
                        session, self.settings, alert.id, by="simulation", reason=reason, at=at
                    )

    def chats(self, route: str) -> Iterator[traffic.Row]:
        rng = self.rng
        for day in range(DAYS):
            morning = self.start + timedelta(days=day)
            self.set_policy(morning)
            policy, model = route_policy(self.settings, route), self.bot(route, morning).model
            for _ in range(round(CHATS_A_DAY * rng.uniform(0.8, 1.2))):
                [country] = rng.choices(list(USERS), list(USERS.values()))
                duration = rng.lognormvariate(7, 0.4)
                yield traffic.Row(
                    time=morning + timedelta(days=rng.random()),
                    route=route,
                    country=country,
                    persona="",
                    policy=policy.label if policy and country else "none",
                    model=model,
                    key="web",
                    input_tokens=rng.randrange(200, 2000),
                    output_tokens=rng.randrange(20, 400),
                    duration_ms=duration,
                    first_byte_ms=duration / 4,
                    status=502 if rng.random() < 0.005 else 200,
                )

    def split(
        self, rows: Sequence[traffic.Row], candidate: Policy, until: datetime
    ) -> Iterator[tuple[traffic.Row, SideMarks | None]]:
        """Each chat, with its side if it came while the rollout was live."""
        for row in rows:
            if not timedelta() < until - row.time < timedelta(days=ROLLOUT_DAYS):
                yield row, None
                continue
            side: Side = "rollout" if self.rng.random() < ROLLOUT_PERCENT / 100 else "current"
            if side == "rollout" and row.country:
                row = row._replace(policy=candidate.label)
            yield row, SideMarks(candidate.version, side, row.country, False, ())


def build_history(
    folder: Path, port: int, progress: Callable[[int, int], None], *, every: int = 1
) -> Settings:
    """Writes a config and a store into an empty folder. Of each route's scheduled audits, only one
    in `every` is made, counting back from the last."""
    config = folder / "driftmap.yaml"
    config.write_text(CONFIG.format(port=port, rollout=""), "utf-8")
    chats = drafts.as_json_lines([], drafts.from_templates(CLAIMS_JOB))
    (folder / "chats.jsonl").write_text(chats, "utf-8")
    settings, end = load_settings(config), now()
    (folder / "shorter.yaml").write_text(f'prompt: "{SHORTER_PROMPT}"\n', "utf-8")
    config.write_text(CONFIG.format(port=port, rollout=ROLLOUT), "utf-8")
    rolling_out = load_settings(config)
    store = Store.open(settings.database)
    world = _World(settings, store, end - timedelta(days=DAYS), random.Random(0))
    audits = sorted(
        (at, name)
        for name, route in settings.routes.items()
        for at in list(croniter_range(world.start, end, route.audit.schedule))[::-every]
    )
    last = {route: at for at, route in audits}
    for route in settings.routes:
        rows, candidate = list(world.chats(route)), route_candidate(rolling_out, route)
        if candidate:
            traffic.record(store, *zip(*world.split(rows, candidate, last[route]), strict=True))
        else:
            traffic.record(store, rows)
    for done, (at, route) in enumerate(audits, 1):
        (replace(world, settings=rolling_out) if at == last[route] else world).audit(route, at)
        progress(done, len(audits))
    world.tune("support-bot", end)
    store.close()
    return rolling_out
