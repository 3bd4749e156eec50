"""Removing a reasoning model's thought from its reply, where the server has left it in."""

import re

_NAME = r"(?:[a-z]{2,10}:)?(?:think|thinking|thought|thoughts|reasoning|scratchpad|inner_monologue)"
# Where a thought begins, and where it ends. The opening may be missing, since many chat templates
# write it into the prompt.
_MARKERS = (
    # DeepSeek, Qwen, GLM, SmolLM3, Phi, EXAONE, Seed-OSS, MiniMax
    (rf"<{_NAME}>", rf"</{_NAME}>"),
    (r"\[THINK\]", r"\[/THINK\]"),  # Magistral
    ("◁think▷", "◁/think▷"),  # Kimi
    (r"<\|channel>", r"<channel\|>"),  # Gemma 4
    ("<unused94>", "<unused95>"),  # MedGemma
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Command
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    (r"<\|think\|>", r"<\|content\|>"),  # Solar
    (r"<details type=\"reasoning\"", r"(?<=\n)</details>(?=\n)"),  # Open WebUI
    (r"\AHere are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel
    (r"\AHere(?: is|'s) my thought process:", r"Here(?: is|'s) my response:"),  # Granite 3
    (r"\AThinking\.\.\.\n", r"\.\.\.done thinking\."),  # Ollama's command line
    # gpt-oss, with its special tokens and without them
    (r"<\|channel\|>(?:analysis|commentary)", r"<\|channel\|>final.{0,40}?<\|message\|>"),
    (r"(?-i:\Aanalysis(?![a-z ]))", r"assistant ?final(?-i:(?! answer))"),
)  # fmt: skip
# Gemma 4 without its special tokens leaves no mark where the thought ends, so none of it is read.
_OPENED = re.compile("|".join([r"(?-i:\Athought\n)", *(m[0] for m in _MARKERS)]), re.IGNORECASE)
_CLOSED = re.compile("|".join(marker[1] for marker in _MARKERS), re.IGNORECASE)
_SPECIAL_TOKEN = re.compile(
    r"<\|start\|>assistant|<\|[a-z_]{2,30}\|>|<turn\|>|<end_of_turn>|<eos>|\[END FINAL RESPONSE\]",
    re.IGNORECASE,
)


def without_thinking(text: str) -> str:
    """What follows the last thought, up to any thought that never ends."""
    answer = _OPENED.split(_CLOSED.split(text.lstrip())[-1])[0]
    return _SPECIAL_TOKEN.sub("", answer).strip()
