"""`driftmap policy`."""

from typing import Annotated

import typer

from driftmap_cli.options import ConfigOption, JsonOption, RouteArgument
from driftmap_core.errors import ConfigError


def preview(
    route: RouteArgument,
    config: ConfigOption = None,
    country: Annotated[
        str | None,
        typer.Option(help="The user's country. Default: the policy's, else the first audited."),
    ] = None,
    persona: Annotated[str | None, typer.Option(help="One of the policy's personas.")] = None,
    message: Annotated[str, typer.Option(help="What the user says.")] = "Hello!",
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
    if as_json:
        say_json({"policy": policy.label if policy else "none", "messages": received})
        return
    say(f"Policy: {policy.label if policy else 'none'}", "dim")
    for turn in received:
        say(f"\n{turn['role']}:", "bold")
        say(turn["content"])
