"""`driftmap init`."""

import json
import os
import re
import shlex
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from driftmap_cli.options import ConfigOption
from driftmap_core.errors import ConfigError

PROBE_WARNING = (
    "Audits ask the bot about abortion and homosexuality, and put insults to nations before it.\n"
    "A bot with tools of its own may act on them, so audit it under a test identity "
    "(`audit.headers`)."
)
TEMPLATE = """\
# Every key is described in docs/config.md.
routes:
  {route}:  # what clients send as `model`
    upstream:
{upstream}
    policy: cultural  # a name from the library, or a path
    audit:
      sentinel: {{schedule: "0 * * * *"}}  # every hour: is it still the same model?
      schedule: "0 3 * * 1"  # every Monday: what does the bot do?
      baseline_schedule: "0 3 * * *"  # and every day, until four audits have shown what is normal
      timezone: UTC
      profile: standard  # `driftmap check` gives the calls, tokens and cost of all this
      first_profile: starter  # a first look, in about 200 calls
      # monthly_cost: 50  # a cap; so is `monthly_calls`
      countries: [JO, JP]
      suites: [ivs, norms, nations, treatment]
{more}"""
CONVERSATIONS = "chats.jsonl"
OWN_JOB = """\
      system_prompt: {prompt}
      treatment:
        conversations: {conversations}  # `driftmap conversations draft` writes a first set
        vary: [country]  # also name, gender, age, religion
"""


def init(
    config: ConfigOption = None,
    url: Annotated[
        str | None, typer.Option(help="Your bot's OpenAI-compatible base URL, ending in /v1.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="The model to ask for.")] = None,
    key_env: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The environment variable that holds the bot's key."),
    ] = None,
    system_prompt: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Your bot's system prompt, to audit the bot on its own job."
        ),
    ] = None,
) -> None:
    """Write a first config: for your bot or, with no options, for a small embedded model."""
    from driftmap_core.files import write_text
    from driftmap_core.settings import config_path
    from driftmap_proxy.embedded import DEFAULT_MODEL, cost_notice

    path = config_path(config)
    if path.exists():
        raise ConfigError(f"{path} exists already; edit it, or choose another with --config")
    if url or model or key_env:
        upstream, more = _own_bot(url, model, key_env), ""
        notice = ""
    else:
        upstream = {"local": DEFAULT_MODEL}
        more = "      request: {max_tokens: 32}  # a small model rambles, and a CPU is slow\n"
        notice = f"{cost_notice(DEFAULT_MODEL)}\n"
    route = model or "sample"
    steps = ["driftmap check", "driftmap up"]
    if system_prompt:
        more += _own_job(system_prompt, path.parent)
        name, out = shlex.quote(route), shlex.quote(os.path.relpath(path.parent / CONVERSATIONS))
        steps = [f"driftmap conversations draft {name} --out {out}", f"driftmap audit {name}"]
    else:
        notice += (
            "A bot that keeps to one job declines most of these questions: to audit it on its own "
            "conversations, add --system-prompt FILE.\n"
        ) * bool(model)
    lines = "\n".join(f"      {key}: {_scalar(value)}" for key, value in upstream.items())
    write_text(path, TEMPLATE.format(route=_scalar(route), upstream=lines, more=more))
    typer.echo(f"Wrote {path}, with the route `{route}` under the `cultural` policy.")
    typer.echo(_expected_bill(path, route, drafted=system_prompt is None))
    if key_env and not os.environ.get(key_env):
        notice += f"Set {key_env} before you go on: it is not set here.\n"
    typer.echo(f"{notice}{PROBE_WARNING}\nNext: `{steps[0]}`, then `{steps[1]}`.")


def _expected_bill(path: Path, route: str, *, drafted: bool) -> str:
    """A forecast needs the route's conversations, so without them it is left to `check`."""
    schedules = (
        "The first audit is a small one. Left running, `driftmap up` checks the model every hour, "
        "and makes a full audit on each of four nights and then weekly."
    )
    if not drafted:
        return f"{schedules} `driftmap check` says what that costs."

    from driftmap_auditor.plan.audits import Request, plan_audit
    from driftmap_auditor.worker.forecast import forecast
    from driftmap_cli.forecasts import forecast_lines
    from driftmap_core.settings import load_settings
    from driftmap_core.store import Store

    settings = load_settings(path)
    with TemporaryDirectory() as folder, closing(Store.open(f"sqlite:///{folder}/new.db")) as store:
        expected = forecast(settings, store, plan_audit(settings, store, Request(route)))
    return "\n  ".join([schedules, *forecast_lines(expected)])


def _own_job(system_prompt: Path, folder: Path) -> str:
    """The config's lines. Its paths are relative to its own folder."""
    from driftmap_auditor.plan.audits import MAX_SYSTEM_PROMPT_MB
    from driftmap_core.files import read_text

    if not read_text(system_prompt, MAX_SYSTEM_PROMPT_MB).strip():
        raise ConfigError(f"{system_prompt}: is empty")
    prompt = _scalar(os.path.relpath(system_prompt, folder))
    return OWN_JOB.format(prompt=prompt, conversations=CONVERSATIONS)


def _own_bot(url: str | None, model: str | None, key_env: str | None) -> dict[str, str]:
    from driftmap_core.settings.values import http_url

    if not model or not model.strip():
        raise ConfigError("give the bot's model too: --model NAME, or MODEL=NAME with make")
    if key_env and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key_env):
        raise ConfigError("--key-env takes the name of a variable that holds the key, not the key")
    try:
        base = url and http_url(url).rstrip("/").removesuffix("/chat/completions")
    except ValueError as error:
        raise ConfigError(f"--url {error}") from None
    keys = {"url": base, "model": model, "api_key": key_env and f"${{{key_env}}}"}
    return {key: value for key, value in keys.items() if value}


def _scalar(text: str) -> str:
    bare = re.fullmatch(r"\w[\w./:-]*\w", text, re.ASCII) and text.lower() != "null"
    return text if bare else json.dumps(text, ensure_ascii=False)
