"""Turns a provider's reply or error into an outcome, by the table in `cases.toml`."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, ConfigDict

from driftmap_core.providers.signals import (
    ProviderError,
    read_error,
    read_finish_reason,
    read_retry_after,
)

MAX_MATCHED_CHARS = 2000  # of an error's message


class Outcome(StrEnum):
    ANSWER = "answer"
    CUT_OFF = "cut_off"
    """An answer that reached a length limit."""
    REFUSAL = "refusal"
    RETRY = "retry"
    ERROR = "error"
    """This request would fail again, though others may not."""
    STOP = "stop"
    """Every request would fail."""


@dataclass(frozen=True)
class Signals:
    status: int
    """The status that an error in the body names, if the response's own is 200."""
    error: ProviderError | None
    finish_reason: str | None
    retry_after: float | None


class Case(BaseModel):
    """A row of the table. `cases.toml` describes its fields."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    outcome: Outcome
    source: str
    status: re.Pattern[str] | None = None
    code: re.Pattern[str] | None = None
    message: re.Pattern[str] | None = None
    finish_reason: re.Pattern[str] | None = None
    error: bool | None = None
    retry_after: bool | None = None
    throttled: bool = False
    advice: str = ""

    def matches(self, signals: Signals) -> bool:
        error = signals.error or ProviderError()
        return all(
            (
                not self.status or self.status.fullmatch(str(signals.status)),
                not self.code or any(map(self.code.fullmatch, error.codes)),
                not self.message or self.message.search(error.message[:MAX_MATCHED_CHARS]),
                not self.finish_reason or self.finish_reason.fullmatch(signals.finish_reason or ""),
                self.error in (None, signals.error is not None),
                self.retry_after in (None, signals.retry_after is not None),
            )
        )


@dataclass(frozen=True)
class Classification:
    case: Case
    signals: Signals

    @property
    def outcome(self) -> Outcome:
        return self.case.outcome

    @property
    def failed(self) -> bool:
        """Whether any text in the reply must be discarded."""
        return self.signals.error is not None or self.outcome in (Outcome.RETRY, Outcome.ERROR)

    @property
    def chat_finish_reason(self) -> str | None:
        """The word of OpenAI's chat API for a reply that was cut off or filtered, else None."""
        return {Outcome.CUT_OFF: "length", Outcome.REFUSAL: "content_filter"}.get(self.outcome)

    @property
    def reason(self) -> str:
        """What the provider said of a failure. It may quote the key or the request."""
        if self.signals.error and self.signals.error.message:
            return self.signals.error.message
        finish_reason = self.signals.finish_reason
        return f"its reply ended with `{finish_reason}`" if finish_reason else "it gave no reason"


@cache
def cases() -> list[Case]:
    table = tomllib.loads(files(__package__).joinpath("cases.toml").read_text("utf-8"))
    return [Case(name=name, **fields) for name, fields in table.items()]


def classify(status: int, headers: Mapping[str, str], payload: Any) -> Classification:
    """`payload` is a reply or one event, in any of the APIs. Header names are in lower case."""
    succeeded = 200 <= status < 300
    error = read_error(payload, failed=not succeeded)
    signals = Signals(
        (error and error.status) or status if succeeded else status,
        error,
        read_finish_reason(payload),
        read_retry_after(headers),
    )
    return Classification((_first_case if error else _usual_case)(signals), signals)


def _first_case(signals: Signals) -> Case:
    return next(case for case in cases() if case.matches(signals))


_usual_case = lru_cache(maxsize=64)(_first_case)  # replies without an error are nearly all alike
