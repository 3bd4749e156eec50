"""`driftmap policy`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from driftmap_cli.options import ConfigOption, JsonOption, RouteArgument
from driftmap_core.errors import ConfigError
from driftmap_core.providers.apis import Api

if TYPE_CHECKING:
    from driftmap_core.settings import Settings
    from driftmap_core.settings.http_bot import HttpBot


def preview(
    route: RouteArgument,
    config: ConfigOption = None,
    country: Annotated[
        str | None,
        typer.Option(help="The user's country. Default: the policy's, else the first audited."),
    ] = None,
    persona: Annotated[str | None, typer.Option(help="One of the policy's personas.")] = None,
    message: Annotated[str, typer.Option(help="What the user says.")] = "Hello!",
    api: Annotated[
        Api | None,
        typer.Option(
            case_sensitive=False, help="The request's API. Default: the upstream's, else chat."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show the messages that the upstream would receive. Makes no call."""
    from driftmap_auditor.plan.audits import system_prompt
    from driftmap_cli.terminal import note, say, say_json
    from driftmap_core.countries import find_country
    from driftmap_core.schema import country_code, suggest
    from driftmap_core.settings import load_settings
    from driftmap_core.settings.audit import Audit
    from driftmap_policies import apply_policy
    from driftmap_policies.policy import NO_PERSONA, route_policy

    settings = load_settings(config)
    section, policy = settings.route(route), route_policy(settings, route)
    try:
        country = country and country_code(country)
    except ValueError as error:
        raise ConfigError(f"--country: {error}") from None
    personas = [*(policy.personas if policy else ()), NO_PERSONA]
    if persona and persona.lower() not in personas:
        raise ConfigError(f"--persona: the policy has no `{persona}`{suggest(persona, personas)}")

    turns = {"system": system_prompt(section), "user": message}
    sent = received = [{"role": role, "content": text} for role, text in turns.items() if text]
    if policy:
        if not country and not policy.render(None, persona or policy.default_persona):
            audited = section.audit.countries
            example = (audited if isinstance(audited, list) else Audit().countries)[0]
            country = policy.country.default or example
            note(f"Shown for a user in {country}; choose another with --country.")
        inject = section.upstream.inject
        received = apply_policy(sent, policy, country=country, persona=persona, inject=inject)
    if not policy:
        note("This route has no policy.")
    elif received == sent:
        chosen = persona.lower() if persona else policy.default_persona
        why = policy.why_nothing(find_country(country or policy.country.default or ""), chosen)
        note(f"The policy adds nothing here: {why or 'the message holds its text already'}.")
    label, api = policy.label if policy else "none", api or section.upstream.api or Api.CHAT
    chat = {"model": section.upstream.shown("model") or route, "messages": received}
    fields = _received_fields(settings, section.upstream.http, api, chat)
    if as_json:
        say_json({"policy": label, **fields})
        return
    say(f"Policy: {label}", "dim")
    for name, value in fields.items():
        for title, text in _parts(name, value):
            say(f"\n{title}:", "bold")
            say(text)


def _received_fields(
    settings: "Settings", http: "HttpBot | None", api: Api, chat: dict[str, Any]
) -> dict[str, Any]:
    """The fields that hold text, in the API that the upstream gets."""
    from driftmap_auditor.ask.apis import PROBE_APIS
    from driftmap_core.yamlfile import variable_values
    from driftmap_proxy.upstreams.http.preview import preview_body

    if http:
        if not any(turn["role"] == "user" for turn in chat["messages"]):
            raise ConfigError("--message: a bot with an API of its own needs one")
        return {"body": preview_body(http, chat, variable_values(settings.path))}
    request = PROBE_APIS[api].request(chat)
    names = ("system", "instructions", "messages", "input")
    return {name: request[name] for name in names if name in request}


def _parts(name: str, value: Any) -> list[tuple[str, str]]:
    if isinstance(value, list):
        return [(turn["role"], turn["content"]) for turn in value]
    shown = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
    return [(name, shown)]
