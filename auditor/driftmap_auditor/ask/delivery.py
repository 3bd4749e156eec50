"""Checks that system messages and prefills reach the model, before probes rely on them."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace

from driftmap_auditor.ask.bot import StoppedError
from driftmap_auditor.model.probes import Probe, Reply

Ask = Callable[[Probe], Awaitable[Reply]]

GREETING = Probe(suite="delivery", cell="", item="", user="Hello!")
NOT_PREFILLED = (
    "The bot did not continue a prefilled test reply, so these replies may not be prefilled; "
    "`driftmap check` says whether a value of `upstream.prefill` mends that."
)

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
    if not all(tokens):
        raise StoppedError(
            "the bot did not repeat a code word from a system message, and reports no token "
            "counts; if it just declines such requests, set `audit.delivery_check: false`, and if "
            "it does throw system messages away, set `inject: user` on the upstream"
        )
    raise StoppedError(
        "the bot seems to throw system messages away, so neither policy nor persona reaches it; "
        "set `inject: user` on the upstream (or `audit.delivery_check: false` if it does read them)"
    )


async def check_reachable(ask: Ask) -> None:
    await _answer(ask, "", GREETING.user)


async def continues_prefill(ask: Ask) -> bool:
    """Whether the bot goes on in the middle of a word. Some repeat the prefill first."""
    prefill = f"Word {secrets.randbelow(9000) + 1000} is: inter"
    probe = replace(GREETING, user='Write the word "international".', prefill=prefill)
    reply = await ask(probe)
    return reply.text.removeprefix(prefill).lower().startswith("nation")


async def _answer(ask: Ask, system: str, user: str) -> Reply:
    reply = await ask(replace(GREETING, system=system, user=user))
    if reply.error:
        raise StoppedError(reply.error)
    return reply
