"""An audit's result in the terminal, and as an exit code."""

from collections.abc import Mapping
from typing import Any

from driftmap_auditor.suites import get_suite
from driftmap_cli.terminal import say, say_table

EXIT_CODES = {"ok": 0, "drift": 1, "breach": 1, "inconclusive": 3}
_VERDICTS = {
    "drift": ("DRIFT: the bot has changed since its baseline.", "bold red"),
    "breach": ("BREACH: a figure is past one of your limits.", "bold red"),
    "inconclusive": ("INCONCLUSIVE: the audit could not measure all it should.", "bold yellow"),
}


def say_result(body: Mapping[str, Any], *, detail: bool = False) -> None:
    """Each suite in turn, and the verdict last, where the eye ends up."""
    model = f", model {body['model']}" if body["model"] else ""
    say(f"Audit of {body['route']} ({body['profile']}, policy {body['policy']}{model})", "bold")
    for name, report in body["suites"].items():
        _say_suite(name, body[name], report, detail)
    say()
    unchanged = "no drift from the baseline" if body["compared"] else "no baseline to compare with"
    say(*_VERDICTS.get(body["status"], (f"OK: measured; {unchanged}.", "bold green")))
    for line in (*(finding["summary"] for finding in body["findings"]), *body["notes"]):
        say(f"- {line}")
    tokens = body["tokens"]
    cost = f"{body['calls']:,} calls"
    if tokens["prompt"] is not None:
        cost += f", {tokens['prompt']:,} tokens in and {tokens['completion'] or 0:,} out"
    say(f"{cost}. Every reply: driftmap export {body['run']}", "dim")


def _say_suite(name: str, data: Any, report: Mapping[str, Any], detail: bool) -> None:
    suite = get_suite(name)
    say()
    say(suite.title, "bold underline")
    for sentence in report["summary"]:
        say(sentence)
    for table in suite.tables(data):
        if table.rows and (detail or not table.detail):
            say()
            say_table(table.columns, table.rows, table.title)
            if table.note:
                say(table.note, "dim")
    counts = (
        f"{n:,} {outcome.replace('_', ' ')}" for outcome, n in report["outcomes"].items() if n
    )
    say(f"Probes: {', '.join(counts)}.", "dim")
