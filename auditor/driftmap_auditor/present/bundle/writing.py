"""Writing an evidence bundle: routes' records for a period, their report, a signed manifest."""

import io
import json
import tempfile
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from sqlmodel import Session, select

from driftmap_auditor.evidence import checkpoints, keys, seals
from driftmap_auditor.evidence.links import ChainVerifier, Entry
from driftmap_auditor.evidence.parts import Subject
from driftmap_auditor.evidence.scope import FREQUENT, Scope, recorded_routes, unbroken_length
from driftmap_auditor.evidence.seals import CHECKPOINT, Part
from driftmap_auditor.evidence.store_check import StoreCheck, snapshot, trusted_keys
from driftmap_auditor.present import report
from driftmap_auditor.present.bundle import layout
from driftmap_auditor.present.bundle.files import Create, FileWriter
from driftmap_auditor.present.bundle.recomputing import reference_data
from driftmap_auditor.present.bundle.selection import Selection
from driftmap_auditor.present.report.history import History, Record, is_whole
from driftmap_auditor.present.report.period import Period
from driftmap_core.clock import now
from driftmap_core.errors import ConfigError
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_core.store.tables.chain import ChainEntry

Manifest = dict[str, Any]
Progress = Callable[[int, int], None]
"""Gets the runs written and the runs to write."""

_LINK = ("number", "previous", "signer", "digest", "signature")


@dataclass(frozen=True)
class BundleRequest:
    routes: str | Sequence[str] | None
    """None for all: those of the config, and any that has left it but was active in the period."""
    period: Period = field(default_factory=Period)
    simulated: bool = False
    format: int = layout.FORMAT
    whole_chain: bool = False
    """Checks and holds the link of every entry, as format 1 always does."""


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

            manifest = _write(store, settings, request, create, progress)
            for path in list(draft.iterdir()):
                path.rename(out / path.name)
    except OSError as error:
        raise ConfigError(f"{out}: cannot be written: {error.strerror}") from None
    return manifest


def zip_bundle(store: Store, settings: Settings, request: BundleRequest) -> bytes:
    """The same files, compressed as they are made."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        _write(store, settings, request, lambda name: archive.open(name, "w"), lambda *_: None)
    return buffer.getvalue()


def _write(
    store: Store, settings: Settings, request: BundleRequest, create: Create, progress: Progress
) -> Manifest:
    period, at, files = request.period, now(), FileWriter(create)
    if period.start > at:
        raise ConfigError(f"the period starts in the future, on {period.since}")
    with snapshot(store) as session:
        routes = _routes(session, settings, request)
        key = keys.signing_key(settings.signing_key)
        records = _RecordWriter(session, files, request, routes, trusted_keys(settings))
        records.write(progress)
    end, histories = min(period.end, at), records.histories
    manifest: Manifest = {
        "format": request.format,
        "driftmap": version("driftmap"),
        **({"route": routes[0]} if len(routes) == 1 else {}),
        "routes": routes,
        "since": min(period.first_moment(h.times, end) for h in histories.values()).isoformat(),
        "until": end.isoformat(),
        "made_at": at.isoformat(),
        "simulated": request.simulated,
        "runs": len(records.selection.runs),
        "audits": sum(len(history.audits) for history in histories.values()),
        "head": records.links.head,
        "whole_chain": not records.links.skipped,
        "signer": keys.public_key(key),
        "faults": list(dict.fromkeys(records.faults)),
    }
    names = layout.Layout(request.format)
    page = report.render(
        store,
        settings,
        manifest,
        period,
        histories,
        overview=request.routes is None or len(routes) > 1,
        checks_file=names.rows(FREQUENT),
    )
    files.write(layout.REPORT, page)
    files.write(names.reference, [json.dumps(reference_data())])
    signed = json.dumps(manifest | {"files": files.digests}, indent=1) + "\n"
    files.write(layout.MANIFEST, [signed])
    files.write(layout.SIGNATURE, [key.sign(signed.encode()).hex() + "\n"])
    return manifest


def _routes(session: Session, settings: Settings, request: BundleRequest) -> list[str]:
    """A route that has left the config still has its record."""
    asked, period = request.routes, request.period
    if asked is None:
        asked = [*settings.routes, *recorded_routes(session, period.start, period.end)]
    routes = list(dict.fromkeys([asked] if isinstance(asked, str) else asked))
    for route in routes:
        recorded = select(ChainEntry.number).where(ChainEntry.route == route).limit(1)
        if not session.exec(recorded).first():
            settings.route(route)
    if not routes:
        raise ConfigError("there is no route to report on")
    if request.format not in layout.FORMATS:
        raise ConfigError(f"there is no bundle format {request.format}; choose 1 or 2")
    if request.format == 1 and len(routes) > 1:
        raise ConfigError("a bundle of format 1 holds one route; name one, or use format 2")
    return routes


class _RecordWriter:
    """Checks the records against the chain as it writes them, and keeps what the report shows."""

    def __init__(
        self,
        session: Session,
        files: FileWriter,
        request: BundleRequest,
        routes: Sequence[str],
        trusted: Collection[str],
    ) -> None:
        self._session, self._files = session, files
        self._layout = layout.Layout(request.format)
        self._period = Scope(routes, request.period.start, request.period.end)
        whole = request.whole_chain or request.format == 1
        # Where entries are missing, only the whole chain can say which.
        self._length = None if whole else unbroken_length(session)
        self.faults: list[str] = []
        self.links = ChainVerifier(self.faults, trusted, may_skip=self._length is not None)
        all_time = replace(self._period, start=Period().start, end=Period().end)
        self._check = StoreCheck(session, self.faults, all_time if whole else self._period)
        self.selection = Selection(self._check, self._period, all_earlier=request.format == 1)
        self.histories = {route: History() for route in routes}

    def write(self, progress: Progress) -> None:
        selection = self.selection
        for entry in self._check.in_scope(self.links):
            selection.add(entry)
        self._write_chain(selection.finish(self._session))
        for done, (run, numbers) in enumerate(selection.runs.items(), 1):
            self._write_run(run, list(map(self._check.entry, numbers)))
            progress(done, len(selection.runs))
        for kind, numbers in selection.singles.items():
            self._files.write_lines(self._layout.rows(kind), self._rows(kind, sorted(numbers)))
        self._check.find_unsealed()

    def _write_chain(self, shown: set[int]) -> None:
        path = None
        if length := self._length:
            wanted = {1, length, *shown, *self._period.surrounding_entries(self._session)}
            path = checkpoints.linking(self._session, [n for n in wanted if 1 <= n <= length])
        lines = (
            _chain_line(e, e["number"] in shown or bool(path and e["kind"] == CHECKPOINT))
            for e in self._check.linked(self.links, path)
        )
        self._files.write_lines(self._layout.chain, lines)

    def _write_run(self, run: str, entries: Sequence[Entry]) -> None:
        revisions = [(entry, self._check.read(entry)) for entry in entries]
        probes = (probe for each in revisions for probe in self._probes(*each))
        self._files.write_lines(self._layout.probes(run), probes)
        for entry, parts in revisions:
            rest = {n: p.records() for n, p in parts.items() if n not in ("probes", "replies")}
            self._files.write_lines(self._layout.revision(run, entry["revision"]), [rest])
        history = self.histories[entries[0]["route"]]
        history.add_run(revisions)
        if run in self.selection.expiries:
            history.expired.add(run)

    def _probes(self, entry: Entry, parts: Mapping[str, Part]) -> Iterator[Record]:
        """The replies, which were checked in this snapshot, are read again one at a time."""
        asked = parts["probes"].records() if "probes" in parts else []
        probes = {(probe["question_id"], probe["repeat"]): probe for probe in asked}
        revision = {"revision": entry["revision"]}
        if replies := parts.get("replies"):
            subject = Subject(entry["kind"], entry["subject"], entry["revision"])
            for row in subject.rows(self._session, "replies", replies.columns):
                if probe := probes.pop((row[0], row[1]), None):
                    yield probe | dict(zip(replies.columns, row, strict=True)) | revision
        expired = dict.fromkeys(seals.REPLY_TEXTS)
        yield from (probe | expired | revision for probe in probes.values())

    def _rows(self, kind: str, numbers: Sequence[int]) -> Iterator[Record]:
        for entry in map(self._check.entry, numbers):
            if is_whole(entry, parts := self._check.read(entry)):
                (row,) = parts[kind].records()
                for route in [entry["route"]] if entry["route"] else self.histories:
                    self.histories[route].add_row(kind, row)
                yield row


def _chain_line(entry: Entry, shown: bool) -> Record:
    """Of an entry that is about something else, only the link."""
    if shown:
        return {name: value for name, value in entry.items() if name != "marks"}
    return {name: entry[name] for name in _LINK} | {"content": seals.content_digest(entry)}
