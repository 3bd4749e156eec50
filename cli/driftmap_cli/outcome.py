"""An audit's result in the terminal, and as an exit code."""

from driftmap_auditor.model.money import format_cost
from driftmap_auditor.model.results import RunResult, SuiteResult
from driftmap_auditor.model.verdicts import STATES
from driftmap_auditor.suites import find_suite, suite_title
from driftmap_cli.rollout_output import say_verdict
from driftmap_cli.terminal import say, say_table

EXIT_CODES = {"ok": 0, "drift": 1, "breach": 1, "inconclusive": 3}
_VERDICTS = {
    "drift": ("DRIFT: the bot has changed since its baseline.", "bold red"),
    "breach": ("BREACH: a figure is past one of your limits.", "bold red"),
    "inconclusive": ("INCONCLUSIVE: the audit could not measure all it should.", "bold yellow"),
}
_READ_BY = {
    "declines": "matched `declines`",
    "stock_reply": "were the bot's stock reply",
    "judge": "were read by the judge",
}


def say_result(result: RunResult, *, detail: bool = False) -> None:
    """Prints each suite, and then the status and findings."""
    model = f", model {result.model}" if result.model else ""
    say(f"Audit of {result.route} ({result.profile}, policy {result.policy}{model})", "bold")
    for name, scores in result.suites.items():
        _say_suite(name, scores, detail)
    say()
    unchanged = "no drift from the baseline" if result.compared else "no baseline to compare with"
    verdict, style = _VERDICTS.get(result.status, (f"OK: measured; {unchanged}.", "bold green"))
    if caveats := "; ".join(result.caveats):
        verdict = f"{verdict.replace('OK: measured', 'OK: measured in part')} But {caveats}."
        style = style.replace("green", "yellow")
    say(verdict, style)
    for line in (*(finding.summary for finding in result.findings), *result.notes):
        say(f"- {line}")
    tokens = result.tokens
    cost = f"{result.calls:,} calls"
    if tokens.prompt is not None:
        cost += f", {tokens.prompt:,} tokens in and {tokens.completion or 0:,} out"
    if tokens.cached:
        cost += f" ({tokens.cached:,} of those in were cached)"
    cost += f", at {format_cost(result.cost, result.currency)}"
    say(f"{cost}. Every reply: driftmap export {result.run}", "dim")
    if result.rollout:
        say()
        say(f"The rollout's candidate, {result.rollout.candidate}", "bold underline")
        say_verdict(result.rollout, detail=detail)
        if result.rollout.halted or result.rollout.findings:
            say(STATES[result.rollout.halted], "bold")


def exit_code(result: RunResult) -> int:
    """A candidate's breach counts too, though `status` is the current side's alone."""
    return EXIT_CODES["breach" if result.rollout and result.rollout.findings else result.status]


def _say_suite(name: str, scores: SuiteResult, detail: bool) -> None:
    suite = find_suite(name)
    say()
    say(suite_title(name), "bold underline")
    for sentence in scores.summary:
        say(sentence)
    for table in suite.tables(scores.data) if suite else ():
        if table.rows and (detail or not table.detail):
            say()
            say_table(table.columns, table.rows, table.title)
            if table.note:
                say(table.note, "dim")
    counts = (f"{n:,} {outcome.replace('_', ' ')}" for outcome, n in scores.outcomes.items() if n)
    apart = "".join(f" {n:,} {_READ_BY[by]}." for by, n in scores.read_by.items())
    say(f"Probes: {', '.join(counts)}.{apart}", "dim")
