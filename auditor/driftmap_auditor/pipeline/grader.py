"""Grading a run's replies, and storing each grade as it arrives."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from itertools import chain

from driftmap_auditor.ask import Bot, StoppedError
from driftmap_auditor.grade.grading import (
    judge_grade,
    judge_probe,
    pending_declines,
    pending_grades,
    pending_readings,
)
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.grades import JudgeQuestion
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Probe, Reply
from driftmap_auditor.pipeline.recorder import Recorder
from driftmap_auditor.score.results import MAX_ERROR_SHARE
from driftmap_auditor.suites import suite_title


class Grader:
    """A judge that fails leaves its grades missing, and the run goes on without them."""

    def __init__(
        self,
        recorder: Recorder,
        contexts: Mapping[str, Context],
        connect_judge: Callable[[], Bot | None],
        declines: Sequence[str] = (),
        known_stock: Set[str] = frozenset(),
    ) -> None:
        self._recorder = recorder
        self._contexts = contexts
        self._connect_judge = connect_judge
        self._declines, self._known_stock = declines, known_stock
        self._judge_stopped = False
        self._cause = "its replies held none"
        self._asked: set[tuple[str, str]] = set()
        self._unanswered: Sequence[tuple[str, str]] = ()  # each question's suite and name

    def grade(self) -> None:
        """Computed grades come first, and again after the judge's, as each may need the other."""
        declined = pending_declines(self._recorder.exchanges, self._declines, self._known_stock)
        self._recorder.add_grades(declined)
        questions, self._unanswered = self._compute(), ()
        if (first := next(questions, None)) is None:
            return
        questions = chain([first], questions)
        if not self._judge_stopped:
            if (judge := self._connect_judge()) is None:
                return
            self._ask(judge, list(questions))
            questions = self._compute()
        self._unanswered = [(question.probe.suite, question.name) for question in questions]

    def _compute(self) -> Iterator[JudgeQuestion]:
        """Returns what is left for the judge. Each question quotes a reply, so they come lazily."""
        pending = pending_grades(self._recorder.exchanges, self._contexts)
        self._recorder.add_grades(pending.computed)
        return chain(pending.questions, pending_readings(self._recorder.exchanges))

    def _ask(self, judge: Bot, questions: Sequence[JudgeQuestion]) -> None:
        self._asked |= {(question.probe.suite, question.name) for question in questions}

        def save(replies: Sequence[tuple[Probe, Reply]]) -> None:
            self._cause = next((r.error for _, r in replies if r.error), self._cause)
            count_calls()
            self._recorder.add_grades(
                [judge_grade(questions[int(p.cell)], r) for p, r in replies if r.error is None]
            )

        with self._recorder.counting_calls(judge) as count_calls:
            try:
                judge.ask([judge_probe(q, number) for number, q in enumerate(questions)], save)
            except StoppedError as error:
                if self._recorder.ended_elsewhere:
                    raise
                self._judge_stopped, self._cause = True, str(error)

    def findings(self) -> list[Finding]:
        """One for each suite that lacks more of the judge's grades than errors are allowed."""
        missing = Counter(suite for suite, _ in self._unanswered)
        names = self._asked | set(self._unanswered)
        given = Counter[str]()
        for answer in self._recorder.answers:
            for name, value in answer.grades.items():
                if (answer.probe.suite, name) in names:
                    (missing if value is None else given)[answer.probe.suite] += 1
        return [
            Finding(
                kind="inconclusive",
                suite=suite,
                summary=f"{suite_title(suite)}: the judge gave no verdict on {count:,} of "
                f"{count + given[suite]:,} questions, since {self._cause}. What needs the judge "
                "is inconclusive, and the rest was measured.",
                details={"problem": "judge"},
            )
            for suite, count in missing.items()
            if count > MAX_ERROR_SHARE * (count + given[suite])
        ]
