"""Runs, their probes and their results."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlmodel import JSON, Field, SQLModel


class Text(SQLModel, table=True):
    """A text that many rows share, stored once under the SHA-256 of its UTF-8 bytes."""

    __tablename__ = "texts"

    hash: str = Field(primary_key=True)
    body: str


class PolicyVersion(SQLModel, table=True):
    """A policy that some run was made under. Never changed."""

    __tablename__ = "policy_versions"

    label: str = Field(primary_key=True)  # name@version
    content: str  # canonical JSON
    first_seen_at: datetime


class Run(SQLModel, table=True):
    """One audit of a route. Once it is finished or abandoned it never changes."""

    __tablename__ = "runs"
    __table_args__ = (sa.Index("ix_runs_route_started_at", "route", "started_at"),)

    id: str = Field(primary_key=True)
    route: str
    kind: str  # audit, candidate, trial or tune; only an audit alerts or joins a baseline
    trigger: str  # what set it off, such as manual or schedule
    profile: str
    suites: list[str] = Field(sa_type=JSON)
    countries: list[str] = Field(sa_type=JSON)
    policy: str  # name@version, or none
    config: dict[str, Any] = Field(sa_type=JSON)  # `system_prompt`, `request` and `upstream`
    contexts: dict[str, str] = Field(sa_type=JSON)  # by suite, the Text that holds its JSON
    plan: str  # a digest of the planned probes: a run resumes only under the same plan
    # What it leaves out to save calls, so that resuming plans the same.
    savings: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    planned: int  # probes, which grows when something needs confirming
    calls: int = 0  # requests made so far, retries and the delivery check included
    # running (or interrupted); stopped (could not go on, but may resume); finished; abandoned
    state: str = Field(default="running", index=True)
    error: str | None = None  # why it last stopped short
    started_at: datetime
    updated_at: datetime
    finished_at: datetime | None = None
    cost: float | None = None  # of its calls so far; None where a price is unknown
    currency: str | None = None
    audit_id: str | None = None  # of a candidate's run, the audit that it is part of


class Question(SQLModel, table=True):
    """What a probe asks. Daily runs ask the same things, so each is stored once, by its digest."""

    __tablename__ = "questions"

    id: str = Field(primary_key=True)
    suite: str
    cell: str
    item: str
    system: str  # follows the run's `system_prompt`
    user: str
    prefill: str
    arm: str
    country: str | None
    persona: str | None
    tags: dict[str, Any] = Field(sa_type=JSON)
    history: list[dict[str, Any]] | None = Field(default=None, sa_type=JSON)  # earlier turns


class ProbeRow(SQLModel, table=True):
    """A probe that was asked, with its raw reply and first reading."""

    __tablename__ = "probes"
    __table_args__ = {"sqlite_with_rowid": False}

    run_id: str = Field(primary_key=True)
    question_id: str = Field(primary_key=True)
    repeat: int = Field(primary_key=True)
    revision: int  # the first revision of the run's result that rests on this probe
    confirming: bool
    reply: str | None  # None once it has expired
    refusal: str | None
    tool_calls: str | None
    finish_reason: str | None
    error: str | None
    policy: str | None  # as the proxy reported it
    model: str | None  # as the upstream reported it
    response_id: str | None
    prompt_tokens: int | None
    completion_tokens: int | None
    milliseconds: int
    asked_at: datetime
    reader_version: int
    outcome: str
    value: str | None  # JSON
    cached_tokens: int | None = None  # of the prompt's, those that the provider's cache held
    fingerprint: str | None = None  # the upstream's `system_fingerprint`


class GradeRow(SQLModel, table=True):
    """A grade of a probe's reply. One of a later revision replaces it."""

    __tablename__ = "grades"
    __table_args__ = {"sqlite_with_rowid": False}

    run_id: str = Field(primary_key=True)
    revision: int = Field(primary_key=True)
    question_id: str = Field(primary_key=True)
    repeat: int = Field(primary_key=True)
    name: str = Field(primary_key=True)
    value: str | None  # JSON; None where the judge's reply could not be read
    # The rest are None for a grade that no judge gave.
    judge_reply: str | None
    judge_model: str | None
    prompt_tokens: int | None
    completion_tokens: int | None


class Rereading(SQLModel, table=True):
    """Where a later revision of a run's result read a reply otherwise than its first reading."""

    __tablename__ = "rereadings"

    run_id: str = Field(primary_key=True)
    revision: int = Field(primary_key=True)
    question_id: str = Field(primary_key=True)
    repeat: int = Field(primary_key=True)
    outcome: str
    value: str | None  # JSON


class Result(SQLModel, table=True):
    """A run's scores and findings. Never changed: resuming or re-reading adds a revision."""

    __tablename__ = "results"

    run_id: str = Field(primary_key=True)
    revision: int = Field(primary_key=True)  # from 1
    status: str
    model: str | None  # the name that the upstream reported most
    created_at: datetime
    body: dict[str, Any] = Field(sa_type=JSON)  # as `audit --json` prints it


class Score(SQLModel, table=True):
    """A figure of a result, in a row of its own so that a year of them is quick to read."""

    __tablename__ = "scores"
    __table_args__ = {"sqlite_with_rowid": False}

    run_id: str = Field(primary_key=True)
    revision: int = Field(primary_key=True)
    suite: str = Field(primary_key=True)
    label: str = Field(primary_key=True)
    name: str
    arm: str
    country: str | None
    subject: str | None
    unit: str
    value: float | None
    low: float | None
    high: float | None
