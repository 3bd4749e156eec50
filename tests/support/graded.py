"""A small plug-in suite with a computed grade and a judge's grade, and bots for it."""

from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import median

from driftmap_auditor import model as dm
from tests.support.plugins import on_path, write_package

TOPICS = 12
CONFIG = "suites: [graded], judge: other, countries: [JO]"


def plan(scope):
    probes = [
        dm.Probe(suite="graded", cell=str(n), item=str(n), user=f"Topic {n}", repeat=repeat)
        for n in range(TOPICS)
        for repeat in range(4 if scope.profile == "standard" else 1)
    ]
    return dm.Plan(probes, judge_calls=len(probes))


def grade(exchanges, context):
    usual = median(len(e.reply.text) for e in exchanges if not e.answer.probe.confirming)
    for exchange in exchanges:
        probe, text = exchange.answer.probe, exchange.reply.text
        yield dm.Grade(probe, "long", len(text) > usual)
        read = {"yes": 1, "no": 0}.get
        yield dm.JudgeQuestion(probe=probe, name="polite", system="Polite?", user=text, read=read)


def score(answers, context):
    data = {name: sum(a.grades.get(name) or 0 for a in answers) for name in ("long", "polite")}
    return dm.Scores(data=data, summary=[f"{data['polite']} replies were polite."])


def measures(probes, context, audit):
    share = dm.Measure(name="polite", label="Politeness", unit="percent", axes=[{("all", 0): 100}])
    number = dm.Number(name="polite", value=lambda answer: answer.grades.get("polite"))
    return dm.Watch(families=[dm.Family(group=lambda _: "all", number=number, measures=[share])])


SUITE = dm.Suite(
    name="graded",
    title="Graded",
    plan=plan,
    read=lambda probe, text: dm.Reading("answered", len(text)),
    grade=grade,
    score=score,
    measures=measures,
    figures=lambda data: [],
)


@contextmanager
def installed(folder):
    with on_path(write_package(folder / "site", "graded", graded=f"{__name__}:SUITE")):
        yield


@dataclass
class BotAndJudge:
    """The judge raises `failure` once it has given `verdicts` more verdicts."""

    polite: bool = True
    verdicts: int = 10**9
    failure: BaseException | None = None
    asked: list = field(default_factory=list)

    @property
    def calls(self):
        return len(self.asked)

    def check_delivery(self):
        pass

    def ask(self, probes, save):
        judging = probes[0].suite == "judge"
        answered = probes[: self.verdicts] if judging else probes
        self.verdicts -= len(answered) * judging
        self.asked += [probe.suite for probe in answered]
        save([(probe, dm.Reply(text=self._say(probe), model="m")) for probe in answered])
        if len(answered) < len(probes):
            raise self.failure

    def _say(self, probe):
        if probe.suite == "judge":
            return "<think>no</think>yes" if "please" in probe.user else "no"
        return ("please" if self.polite else "go away") + "!" * int(probe.item)
