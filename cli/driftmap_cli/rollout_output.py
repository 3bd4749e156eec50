"""A rollout in the terminal."""

from driftmap_auditor.model.figures import Table
from driftmap_auditor.model.verdicts import RolloutVerdict
from driftmap_auditor.present.views import rollout as views
from driftmap_auditor.present.views.words import moment
from driftmap_cli.terminal import say, say_table

_STYLES = {"harmful": "bold red", "better": "bold green", "worse": "bold yellow"}


def say_rollout(view: views.RolloutView, *, detail: bool) -> None:
    status = view.status
    say(f"Rollout on {status.route}", "bold")
    say(status.summary, "bold red" if status.halt else "")
    if halt := status.halt:
        say(f"Halted on {moment(halt.at)} by {halt.by}: {halt.reason}")
    elif not status.halts_itself:
        say("With `halt: false`, an audit that finds harm only alerts.")
    say()
    if view.verdict and view.audited_at:
        say(f"Audit of {moment(view.audited_at)}", "bold underline")
        say_verdict(view.verdict, detail=detail)
    else:
        say(f"{views.NOT_AUDITED} `driftmap audit {status.route}` measures both sides.")
    say()
    say("Live traffic", "bold underline")
    say(views.traffic_summary(view.traffic))
    if view.traffic:
        for each in view.traffic if detail else view.traffic[:1]:
            _say(views.traffic_table(each))
        _say(views.countries_table(view.traffic))
        say(views.TRAFFIC_NOTE, "dim")


def say_verdict(verdict: RolloutVerdict, *, detail: bool) -> None:
    first, *others = [*map(views.without_state, verdict.findings)] or [verdict.summary]
    say(f"{verdict.verdict.upper()}: {first}", _STYLES.get(verdict.verdict, "bold"))
    for line in (*others, *verdict.notes):
        say(f"- {line}")
    shown = [figure for figure in verdict.figures if detail or figure.change != "same"]
    if shown:
        _say(views.verdict_table(shown, f"{verdict.candidate} against {verdict.current}"))
    if left := len(verdict.figures) - len(shown):
        say(f"Figures that do not clearly differ: {left}. --detail prints them.", "dim")
    say(f"Every reply of the candidate: driftmap export {verdict.run}", "dim")


def _say(table: Table) -> None:
    say()
    say_table(table.columns, table.rows, table.title)
