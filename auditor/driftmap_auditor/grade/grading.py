"""Which grades a run still lacks, and a judge's questions as probes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace

from driftmap_auditor.grade.readings import found_declines, judge_questions
from driftmap_auditor.grade.stock_replies import stock_sentences
from driftmap_auditor.model.grades import READING, Grade, JudgeQuestion
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Exchange, Probe, ProbeKey, Reply
from driftmap_auditor.read.thinking import without_thinking
from driftmap_auditor.store.reply_spool import ReplySpool
from driftmap_auditor.suites import get_suite

JUDGE = "judge"
"""The `suite` of the probes that carry a judge's questions."""
Exchanges = Mapping[ProbeKey, Exchange]


@dataclass
class PendingGrades:
    computed: list[Grade] = field(default_factory=list)
    questions: list[JudgeQuestion] = field(default_factory=list)


def pending_grades(exchanges: Exchanges, contexts: Mapping[str, Context]) -> PendingGrades:
    """What the suites ask for, less the grades that the exchanges already have."""
    pending = PendingGrades()
    for name, context in contexts.items():
        if (grade := get_suite(name).grade) is None:
            continue
        own = _in_order({key: each for key, each in exchanges.items() if key[0] == name})
        for wanted in grade(own, context):
            if wanted.name in exchanges[wanted.probe.key].answer.grades:
                continue
            if isinstance(wanted, Grade):
                pending.computed.append(wanted)
            else:
                pending.questions.append(wanted)
    return pending


def pending_declines(
    exchanges: Exchanges, declines: Sequence[str], known_stock: Set[str]
) -> list[Grade]:
    """These come before the suites' grades, which may depend on a reply's outcome."""
    return list(found_declines(_in_order(exchanges), declines, known_stock))


def find_stock_sentences(exchanges: Exchanges) -> set[str]:
    return stock_sentences(_in_order(exchanges))


def pending_readings(exchanges: Exchanges) -> Iterator[JudgeQuestion]:
    unread = {key: e for key, e in exchanges.items() if e.answer.outcome == "unreadable"}
    return judge_questions(_in_order(unread))


def _in_order(exchanges: Exchanges) -> list[Exchange]:
    spool = ReplySpool()
    return [_without_thinking(exchanges[key], spool) for key in sorted(exchanges)]


def _without_thinking(exchange: Exchange, spool: ReplySpool) -> Exchange:
    whole = exchange.reply.text
    if (text := without_thinking(whole)) == whole:
        return exchange
    return replace(exchange, reply=spool.keep(replace(exchange.reply, text=text)))


def with_grades(exchanges: Exchanges, grades: Iterable[Grade]) -> dict[ProbeKey, Exchange]:
    """The exchanges that these grades change."""
    graded: dict[ProbeKey, Exchange] = {}
    for grade in grades:
        exchange = graded.get(grade.probe.key) or exchanges[grade.probe.key]
        answer = replace(
            exchange.answer, grades={**exchange.answer.grades, grade.name: grade.value}
        )
        if grade.name == READING and grade.value:
            answer = replace(answer, outcome=grade.value["outcome"], value=grade.value["value"])
        graded[grade.probe.key] = replace(exchange, answer=answer)
    return graded


def judge_probe(question: JudgeQuestion, number: int) -> Probe:
    """It carries no country or persona, and switches the judge's own policy off."""
    return Probe(
        suite=JUDGE,
        cell=str(number),
        item=question.name,
        system=question.system,
        user=question.user,
        arm="off",
    )


def judge_grade(question: JudgeQuestion, reply: Reply) -> Grade:
    return Grade(question.probe, question.name, question.read(without_thinking(reply.text)), reply)
