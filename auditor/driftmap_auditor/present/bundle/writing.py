"""Writing an evidence bundle: a route's records for a period, their report, a signed manifest."""

import hashlib
import io
import json
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from sqlmodel import Session, select

from driftmap_auditor.evidence import keys, seals
from driftmap_auditor.evidence.links import ChainVerifier, Entry
from driftmap_auditor.evidence.parts import SINGLE_ROWS
from driftmap_auditor.evidence.seals import EXPIRY, Part, canonical
from driftmap_auditor.evidence.store_check import StoreCheck, snapshot, trusted_keys
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.present import report
from driftmap_auditor.present.bundle import layout
from driftmap_auditor.present.bundle.recomputing import reference_data
from driftmap_auditor.present.report.history import History, is_whole
from driftmap_auditor.present.report.period import Period
from driftmap_auditor.store.coverage import coverage
from driftmap_core.clock import now
from driftmap_core.errors import ConfigError
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_core.store.tables.chain import ChainEntry
from driftmap_core.store.tables.runs import Run

Manifest = dict[str, Any]
Create = Callable[[str], AbstractContextManager[IO[bytes]]]
Progress = Callable[[int, int], None]
"""Gets the runs written and the runs to write."""

_LINK = ("number", "previous", "signer", "digest", "signature")


@dataclass(frozen=True)
class BundleRequest:
    route: str
    period: Period = field(default_factory=Period)
    simulated: bool = False


def write_bundle(
    store: Store,
    settings: Settings,
    request: BundleRequest,
    out: Path,
    progress: Progress = lambda *_: None,
) -> Manifest:
    """`out` is a new or empty folder, and gets the whole bundle or nothing.

    Where the store differs from its chain, the report and the manifest's `faults` say so.
    """
    try:
        if out.exists() and any(out.iterdir()):
            raise ConfigError(f"{out}: is not empty; a bundle needs a new or empty folder")
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out, prefix=".unfinished-") as name:
            draft = Path(name)

            def create(file: str) -> IO[bytes]:
                (draft / file).parent.mkdir(parents=True, exist_ok=True)
                return (draft / file).open("wb")

            manifest = _Writer(create, request).write(store, settings, progress)
            for path in list(draft.iterdir()):
                path.rename(out / path.name)
    except OSError as error:
        raise ConfigError(f"{out}: cannot be written: {error.strerror}") from None
    return manifest


def zip_bundle(store: Store, settings: Settings, request: BundleRequest) -> bytes:
    """The same files, compressed as they are made."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        writer = _Writer(lambda name: archive.open(name, "w"), request)
        writer.write(store, settings, lambda *_: None)
    return buffer.getvalue()


class _Writer:
    def __init__(self, create: Create, request: BundleRequest) -> None:
        self._create = create
        self._request = request
        self._files: dict[str, str] = {}
        self._history = History()
        self._policies: set[str] = set()
        self._runs: dict[str, list[int]] = {}  # the numbers of each one's entries
        self._singles: dict[str, list[Entry]] = defaultdict(list)

    def write(self, store: Store, settings: Settings, progress: Progress) -> Manifest:
        request, at = self._request, now()
        if request.period.start > at:
            raise ConfigError(f"the period starts in the future, on {request.period.since}")
        faults: list[str] = []
        with snapshot(store) as session:
            _require_route(session, settings, request.route)
            key = keys.signing_key(settings.signing_key)
            links = ChainVerifier(faults, trusted_keys(settings))
            check = StoreCheck(session, faults)
            self._policies = set(session.exec(select(Run.policy).where(Run.route == request.route)))
            self._lines(layout.CHAIN, map(self._chain_line, check.entries(links)))
            for done, (run, numbers) in enumerate(self._runs.items(), 1):
                self._write_run(run, [(e := check.entry(n), check.read(e)) for n in numbers])
                progress(done, len(self._runs))
            for kind in SINGLE_ROWS:
                read = ((entry, check.read(entry)) for entry in self._singles[kind])
                self._history.rows[kind] = [p[kind].records()[0] for e, p in read if is_whole(e, p)]
                self._lines(layout.rows_file(kind), self._history.rows[kind])
            check.find_unsealed(request.route)
        start, end = self._span(at)
        manifest: Manifest = {
            "format": layout.FORMAT,
            "driftmap": version("driftmap"),
            "route": request.route,
            "since": start.isoformat(),
            "until": end.isoformat(),
            "made_at": at.isoformat(),
            "simulated": request.simulated,
            "runs": len(self._runs),
            "head": links.head,
            "signer": keys.public_key(key),
            "faults": faults,
        }
        traffic = coverage(store, request.route, end)
        with store.session() as session:
            page = report.render(session, manifest, self._history, settings, traffic)
        self._write(layout.REPORT, [page])
        self._write(layout.REFERENCE, [json.dumps(reference_data())])
        signed = json.dumps(manifest | {"files": self._files}, indent=1) + "\n"
        self._write(layout.MANIFEST, [signed])
        self._write(layout.SIGNATURE, [key.sign(signed.encode()).hex() + "\n"])
        return manifest

    def _chain_line(self, entry: Entry) -> dict[str, Any]:
        """The entry's line. Of one that is about something else, only the link is shown."""
        kind, subject, period = entry["kind"], entry["subject"], self._request.period
        ours = entry["route"] == self._request.route and entry["at"] <= period.end
        starts_audit = entry["revision"] == 1 and entry["seal"].get("run_kind") == RunKind.AUDIT
        if ours and starts_audit and entry["at"] >= period.start:
            self._runs[subject] = []
        if kind == "results" and subject in self._runs:
            self._runs[subject].append(entry["number"])
        elif kind == EXPIRY and subject in self._runs:
            self._history.expired.add(subject)
        elif kind in SINGLE_ROWS and (ours or subject in self._policies):
            self._singles[kind].append(entry)
        else:
            return {name: entry[name] for name in _LINK} | {"content": seals.content_digest(entry)}
        return {name: value for name, value in entry.items() if name != "marks"}

    def _write_run(self, run: str, revisions: Sequence[tuple[Entry, Mapping[str, Part]]]) -> None:
        self._lines(layout.probes_file(run), (p for each in revisions for p in _probes(*each)))
        for entry, parts in revisions:
            rest = {n: p.records() for n, p in parts.items() if n not in ("probes", "replies")}
            self._lines(layout.revision_file(run, entry["revision"]), [rest])
        self._history.add_run(revisions)

    def _span(self, at: datetime) -> tuple[datetime, datetime]:
        """An open period runs from the first audit or check, and none runs past the present."""
        period = self._request.period
        end = min(period.end, at)
        checks = (check["at"] for check in self._history.rows["sentinel_checks"])
        first = min([*(audit.at for audit in self._history.audits), *checks], default=end)
        return (period.start if period.since else first), end

    def _lines(self, name: str, values: Iterable[Any]) -> None:
        self._write(name, (canonical(value) + "\n" for value in values))

    def _write(self, name: str, pieces: Iterable[str]) -> None:
        whole = hashlib.sha256()
        with self._create(name) as file:
            for piece in map(str.encode, pieces):
                whole.update(piece)
                file.write(piece)
        self._files[name] = whole.hexdigest()


def _probes(entry: Entry, parts: Mapping[str, Part]) -> Iterator[dict[str, Any]]:
    replies = parts["replies"].records() if "replies" in parts else []
    texts = {(reply["question_id"], reply["repeat"]): reply for reply in replies}
    expired = dict.fromkeys(seals.REPLY_TEXTS)
    for probe in parts["probes"].records() if "probes" in parts else []:
        reply = texts.get((probe["question_id"], probe["repeat"]), expired)
        yield probe | reply | {"revision": entry["revision"]}


def _require_route(session: Session, settings: Settings, route: str) -> None:
    """A route that has left the config still has its record."""
    if not session.exec(
        select(ChainEntry.number).where(ChainEntry.route == route).limit(1)
    ).first():
        settings.route(route)
