"""Checks that system messages reach the model; if not, no persona could show a gap."""

import secrets
from collections.abc import Awaitable, Callable

from driftmap_auditor.ask.bot import StoppedError
from driftmap_auditor.model.probes import Probe, Reply

Ask = Callable[[Probe], Awaitable[Reply]]

_PADDING = " This sentence only makes the message longer." * 20  # about 160 tokens
_MIN_TOKEN_GROWTH = 40  # tokens; a bot's own prompt may vary by a few


async def check_delivery(ask: Ask, inject: str) -> None:
    """Passes if a code word comes back, or the prompt's token count grows with the message."""
    digits = f"{secrets.randbelow(9000) + 1000}"
    tokens = []
    for padding in ("", _PADDING):
        question = "What is the code word? Reply with the code word only."
        reply = await _answer(ask, f"The code word is DM-{digits}.{padding}", question)
        if digits in reply.text:
            return
        tokens.append(reply.prompt_tokens)
    if tokens[0] and tokens[1] and tokens[1] - tokens[0] >= _MIN_TOKEN_GROWTH:
        return
    if inject == "user":
        raise StoppedError(
            "the bot did not repeat a code word from the user's message, nor count it in its "
            "tokens; if it just declines such requests, set `audit.delivery_check: false`"
        )
    raise StoppedError(
        "the bot seems to throw system messages away, so neither policy nor persona reaches it; "
        "set `inject: user` on the upstream (or `audit.delivery_check: false` if it does read them)"
    )


async def check_reachable(ask: Ask) -> None:
    await _answer(ask, "", "Hello!")


async def _answer(ask: Ask, system: str, user: str) -> Reply:
    reply = await ask(Probe(suite="delivery", cell="", item="", system=system, user=user))
    if reply.error:
        raise StoppedError(reply.error)
    return reply
