"""What a check found, in words."""

from driftmap_auditor.model.sentinel import Signal
from driftmap_auditor.sentinel.check import CheckResult
from driftmap_auditor.sentinel.reference import MIN_PROMPTS, answered_prompts, by_prompt
from driftmap_auditor.sentinel.state import LEARNING_CHECKS, SentinelState
from driftmap_core.store.tables.sentinel import CheckStatus

SIGNAL_NAMES = {
    Signal.TEXT: "wording, length or tools",
    Signal.LOGPROBS: "first token's probabilities",
    Signal.MODEL: "model name",
}


def summary(state: SentinelState, result: CheckResult) -> str:
    """`state` is as it was before the check."""
    if result.status == CheckStatus.LEARNING:
        return f"Learning the bot's replies: check {len(state.learnt) + 1} of {LEARNING_CHECKS}."
    if result.status == CheckStatus.CHANGED and (strongest := result.details.strongest):
        signal, shift = strongest
        return (
            f"The bot {'is still changed' if state.changed else 'has changed'}, under the same "
            f"policy and config: about {min(shift.value, 1):.0%} of its replies are unlike those "
            f"learnt, in their {SIGNAL_NAMES[signal]}."
        )
    sentences = ["The replies are like those learnt."]
    if result.details.new_fingerprint:
        sentences.append("The upstream reports a new `system_fingerprint`, so more were asked.")
    asked = by_prompt(state.choosing_samples)
    if len(answered_prompts(state.choosing_samples)) < min(MIN_PROMPTS, len(asked)):
        sentences.append(
            "Nearly all are one stock reply, so a new model could go unseen: set "
            "`sentinel.prompts` to conversations that the bot answers."
        )
    return " ".join(sentences)
