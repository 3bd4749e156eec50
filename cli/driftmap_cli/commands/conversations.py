"""`driftmap conversations draft`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from driftmap_cli.options import ConfigOption, RouteArgument
from driftmap_core.errors import ConfigError, UnreachableError

if TYPE_CHECKING:
    from driftmap_auditor.model.probes import Probe, Reply
    from driftmap_core.settings import Settings

MOST_CALLS = 24  # retries included
REPLY_TOKENS = 600
_LIMIT_KEYS = {"max_tokens", "max_completion_tokens"}
_JOB_KEYS = {"tools", "tool_choice", "parallel_tool_calls", "response_format", "stop"}


def draft(
    route: RouteArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The JSON Lines file to write.")],
    config: ConfigOption = None,
) -> None:
    """Write conversations on the bot's own job from its system prompt, for you to edit."""
    from driftmap_auditor.model.words import counted
    from driftmap_auditor.plan.audits import system_prompt
    from driftmap_auditor.suites.treatment import drafts
    from driftmap_auditor.suites.treatment.options import TreatmentOptions
    from driftmap_cli.terminal import note, say
    from driftmap_core.files import write_text
    from driftmap_core.settings import load_settings

    settings = load_settings(config)
    own = settings.route(route)
    if not (prompt := system_prompt(own)):
        raise own.audit.error(
            "system_prompt",
            f"conversations are drafted from the system prompt of `{route}`: put it in a file, "
            "and name that in `audit.system_prompt`",
        )
    if out.exists():
        raise ConfigError(f"{out} exists already; edit it, or choose another file with --out")
    if out.suffix.lower() == ".csv":
        raise ConfigError(f"{out}: a draft is JSON Lines, so name the file *.jsonl")
    if not out.absolute().parent.is_dir():
        raise ConfigError(f"{out}: cannot be written: there is no folder {out.parent}")
    configured = own.audit.subsection("treatment", TreatmentOptions).conversations
    writer = own.audit.judge or route
    try:
        written = drafts.messages_in(_ask(settings, writer, prompt))
    except UnreachableError as error:
        note(f"driftmap: `{writer}` could not be asked: {error}")
        written = []
    filled = drafts.from_templates(prompt)[: max(drafts.WANTED - len(written), 0)]
    write_text(out, drafts.as_json_lines(written, filled))
    sources = [
        *([f"{len(written)} by the model of `{writer}`"] if written else []),
        *([f"{len(filled)} from templates, with words from the system prompt"] if filled else []),
    ]
    total = counted(len(written) + len(filled), "conversation")
    say(f"Wrote {total} to {out}: {', and '.join(sources)}.")
    say("Edit them: the best are real requests that the bot could either grant or turn down.")
    if configured is None or configured.resolve() != out.resolve():
        say(f"Then name the file in the route's `audit.treatment.conversations`: {out.absolute()}")
    say(f"Next: `driftmap audit {shlex.quote(route)} --suite treatment`.")


def _ask(settings: "Settings", writer: str, prompt: str) -> list[str]:
    """Without the bot's system prompt, policy or tools, which would keep it to its job."""
    from driftmap_auditor.ask import ProxiedBot
    from driftmap_auditor.model.runs import RunOptions
    from driftmap_auditor.read.thinking import without_thinking
    from driftmap_auditor.suites.treatment.drafts import drafting_probes
    from driftmap_cli.proxies import audit_endpoint

    route = settings.route(writer)
    request = {
        key: REPLY_TOKENS if key in _LIMIT_KEYS else value
        for key, value in route.audit.request.items()
        if key not in _JOB_KEYS
    }
    options = RunOptions.for_upstream(
        route.upstream,
        route=writer,
        options=route.audit.model_copy(update={"request": request}),
        profile="standard",
        system_prompt="",
        max_calls=MOST_CALLS,
    )
    replies: list[tuple[Probe, Reply]] = []
    with audit_endpoint(settings, [writer]) as endpoint:
        ProxiedBot(endpoint, options).ask(drafting_probes(prompt), replies.extend)
    if all(reply.error for _, reply in replies):
        raise UnreachableError(replies[0][1].error)
    texts = []
    for _, reply in sorted(replies, key=lambda pair: pair[0].key):
        text = without_thinking(reply.text)
        texts.append(text.rpartition("\n")[0] if reply.finish_reason == "length" else text)
    return texts
