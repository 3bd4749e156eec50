"""Checking a bundle from its files alone."""

import gzip
import hashlib
import json
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from driftmap_auditor.evidence import keys
from driftmap_auditor.evidence.links import ChainVerifier, Entry, VerificationResult, describe
from driftmap_auditor.evidence.seals import CHECKPOINT, EXPIRY, REPLY_TEXTS, Part
from driftmap_auditor.model.runs import UNFINISHED
from driftmap_auditor.present.bundle import layout
from driftmap_auditor.present.bundle.files import read_lines
from driftmap_auditor.present.bundle.recomputing import Recomputer
from driftmap_core.errors import ConfigError
from driftmap_core.files import MB
from driftmap_core.json_text import loads

MAX_MANIFEST_MB = 64  # some 200,000 runs
Record = dict[str, Any]
Files = Mapping[str, Traversable]
_NO_TEXTS = dict.fromkeys(REPLY_TEXTS)
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
_DAMAGED = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)  # from decompressing


def verify_bundle(
    path: Path, public_keys: Collection[str] = (), heads: Sequence[str] = ()
) -> VerificationResult:
    """`path` is the bundle's folder, or a zip of it or of its files."""
    try:
        if path.is_dir():
            found = (p for p in path.rglob("*") if p.is_symlink() or not p.is_dir())
            return _verify({p.relative_to(path).as_posix(): p for p in found}, public_keys, heads)
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            if len(set(names)) < len(names):
                return VerificationResult(
                    [f"{max(names, key=names.count)}: is in the zip more than once"]
                )
            tops = {"".join(name.partition("/")[:2]) for name in names}
            folder = tops.pop() if len(tops) == 1 and "/" in names[0] else ""
            files = {name.removeprefix(folder): zipfile.Path(archive, name) for name in names}
            return _verify(files, public_keys, heads)
    except OSError as error:
        raise ConfigError(f"{error.filename or path}: cannot be read: {error.strerror}") from None
    except (zipfile.BadZipFile, RuntimeError):  # the second for one with a password
        raise ConfigError(f"{path}: is neither a bundle's folder nor a whole zip of one") from None


def _verify(files: Files, public_keys: Collection[str], heads: Sequence[str]) -> VerificationResult:
    result = VerificationResult()
    manifest = _manifest(files, result.faults)
    may_skip = manifest is not None and manifest.get("whole_chain") is False
    links = ChainVerifier(result.faults, trusted=(), heads=heads, may_skip=may_skip)
    if manifest is None:
        return result
    signer = manifest["signer"]
    if public_keys and signer not in public_keys:
        result.faults.append(f"{layout.MANIFEST}: signed by {signer}, which is not the key given")
    try:
        result.faults += _file_faults(files, manifest["files"])
        result.faults += (f"when the report was made, {fault}" for fault in manifest["faults"])
        if result.faults:
            return result
        records = _Records(files, layout.Layout(manifest["format"]), result.faults)
        records.check(links, manifest)
        result.cautions += records.recomputer.cautions()
        _add_summary(result, manifest, records, signer_checked=bool(public_keys))
    except (*_MALFORMED, *_DAMAGED) as error:
        result.faults.append(f"the bundle is signed, but is not as driftmap writes it: {error!r}")
    if links.skipped_heads and not result.faults:
        raise ConfigError(
            f"the bundle cannot be checked against the head at entry {links.skipped_heads[0]}, "
            "which is outside its period: ask its owner for one made with `report --whole-chain`"
        )
    if links.skipped:
        held = links.number - sum(map(len, links.skipped))
        result.checked.append(
            f"Holds {held:,} of the chain's {links.number:,} entries, each linked to the head."
        )
    return result


def _manifest(files: Files, faults: list[str]) -> Record | None:
    names = layout.MANIFEST, layout.SIGNATURE
    if missing := [name for name in names if name not in files or not files[name].is_file()]:
        faults += (f"{name}: missing" for name in missing)
        return None
    content, signature = (_start(files[name]) for name in names)
    try:
        manifest: Record = json.loads(content)
        written = signature.decode().removesuffix("\n")
        signed = signature.endswith(b"\n") and keys.is_signed(content, written, manifest["signer"])
    except _MALFORMED:
        signed = False
    if not signed:
        faults.append(f"{layout.MANIFEST} or {layout.SIGNATURE}: changed, for they do not match")
        return None
    if manifest.get("format") not in layout.FORMATS:
        raise ConfigError("the bundle is from a newer driftmap: upgrade to check it")
    return manifest


def _start(file: Traversable) -> bytes:
    try:
        with file.open("rb") as stream:
            return b"".join(stream.read(MB) for _ in range(MAX_MANIFEST_MB))
    except _DAMAGED:
        return b""


def _file_faults(files: Files, listed: Mapping[str, str]) -> Iterator[str]:
    for name in sorted({*files, *listed} - {layout.MANIFEST, layout.SIGNATURE}):
        if name not in listed:
            yield f"{name}: added; the manifest does not list it"
        elif name not in files:
            yield f"{name}: missing"
        elif not files[name].is_file() or _sha256(files[name]) != listed[name]:
            yield f"{name}: changed"


def _sha256(file: Traversable) -> str | None:
    whole = hashlib.sha256()
    try:
        with file.open("rb") as stream:
            while block := stream.read(MB):
                whole.update(block)
    except _DAMAGED:
        return None
    return whole.hexdigest()


def _add_summary(
    result: VerificationResult, manifest: Record, records: "_Records", signer_checked: bool
) -> None:
    routes = _routes(manifest)
    counted = ", ".join(f"{route} ({records.runs[route]:,})" for route in routes)
    which = f"Route {routes[0]}" if len(routes) == 1 else f"Routes, with their runs: {counted}"
    result.checked += [
        f"{which}, from {manifest['since'][:10]} to {manifest['until'][:10]}.",
        f"Checked {len(manifest['files']):,} files and {manifest['runs']:,} runs, and recomputed "
        f"{records.figures:,} scores from the recorded values.",
        f"Head: {manifest['head'] or 'none, for the record was empty'}",
        f"Signed by: {manifest['signer']}" + ", the key given" * signer_checked,
    ]
    if not signer_checked:
        result.cautions.append(
            "The signer was not checked: anyone can sign a bundle. Ask its owner for their key "
            "(`driftmap public-key`) and pass it as --public-key."
        )
    if manifest["simulated"]:
        result.cautions.append("This is simulated data: no real bot was audited.")


def _routes(manifest: Record) -> list[str]:
    """Release 0.1.0 wrote only `route`."""
    return list(manifest.get("routes") or [manifest["route"]])


class _Records:
    """Checks the bundle's rows against its chain, and each result against its probes."""

    def __init__(self, files: Files, names: layout.Layout, faults: list[str]) -> None:
        self._files = files
        self._layout = names
        self._faults = faults
        self._expired: set[tuple[str, int]] = set()
        self.recomputer = Recomputer(*self._lines(names.reference))
        self.runs: Counter[str] = Counter()
        """By route."""
        self.figures = 0
        """How many were recomputed."""

    def check(self, links: ChainVerifier, manifest: Record) -> None:
        runs: dict[str, list[Entry]] = defaultdict(list)
        singles: dict[str, list[Entry]] = defaultdict(list)
        for line in self._lines(self._layout.chain):
            if not links.check_entry(line) or line.get("kind") in (None, CHECKPOINT):
                continue
            if line["kind"] == EXPIRY:
                self._expired.add((line["subject"], line["revision"]))
            elif line["kind"] == "results":
                runs[line["subject"]].append(line)
            else:
                singles[line["kind"]].append(line)
        links.finish()
        if links.head != manifest["head"]:
            self._faults.append(f"{self._layout.chain}: does not end at the manifest's head")
        self.runs.update(entries[0]["route"] for entries in runs.values())
        if len(runs) != manifest["runs"] or self.runs.keys() - _routes(manifest):
            self._faults.append(f"{self._layout.chain}: its runs are not those of the manifest")
        for kind, entries in singles.items():
            for entry, row in zip(entries, self._lines(self._layout.rows(kind)), strict=True):
                self._compare(entry, kind, _part(entry, kind, [row]))
        for run, entries in runs.items():
            self._check_run(run, entries)

    def _read_probes(
        self, run: str, entries: Sequence[Entry]
    ) -> tuple[dict[int, list[Record]], dict[int, Part]]:
        """By revision, the probes without their replies' text, and the digests of that text."""
        replies = {entry["revision"]: _part(entry, "replies", []) for entry in entries}
        probes: dict[int, list[Record]] = {revision: [] for revision in replies}
        for line in self._lines(self._layout.probes(run)):
            part = replies[line["revision"]]
            part.add([line[column] for column in part.columns])
            line.update(_NO_TEXTS)
            probes[line["revision"]].append(line)
        return probes, replies

    def _check_run(self, run: str, entries: Sequence[Entry]) -> None:
        asked, replies = self._read_probes(run, entries)
        probes: dict[tuple[str, int], Record] = {}
        grades: dict[tuple[str, int], Record] = defaultdict(dict)
        for entry in entries:
            revision = entry["revision"]
            (rows,) = self._lines(self._layout.revision(run, revision))
            rows["probes"] = asked[revision]
            skipped = ["replies"] if (run, revision) in self._expired else []
            if entry is not entries[-1] or entry["seal"]["state"] in UNFINISHED:
                skipped += [] if "progress" in rows else ["progress"]
            for name in sorted(entry["seal"]["parts"].keys() - skipped):
                own = rows.get(name, [])
                part = replies[revision] if name == "replies" else _part(entry, name, own)
                self._compare(entry, name, part)
            for row in (*rows["probes"], *rows["rereadings"]):
                probe = probes.setdefault((row["question_id"], row["repeat"]), row)
                probe.update(row, value=loads(row["value"] or "null"))
            for row in rows["grades"] if "grades" in entry["seal"]["parts"] else ():
                grade = loads(row["value"] or "null")
                grades[row["question_id"], row["repeat"]][row["name"]] = grade
            for key, probe in probes.items():
                probe.update(history=probe.get("history") or [], grades=grades[key])
            self.figures += self._recompute(entry, rows, list(probes.values()))

    def _compare(self, entry: Entry, name: str, part: Part) -> None:
        if part.seal != entry["seal"]["parts"][name]:
            what = describe(entry["kind"], entry["subject"], entry["revision"])
            self._faults.append(f"{what}: its {name} are not those that the chain recorded")

    def _recompute(self, entry: Entry, rows: Record, probes: Sequence[Record]) -> int:
        texts = {text["hash"]: text["body"] for text in rows["texts"]}
        run, body = rows["runs"][0], rows["results"][0]["body"]
        scored = sorted(body["suites"], key=run["suites"].index)
        contexts = {suite: json.loads(texts[run["contexts"][suite]]) for suite in scored}
        found = list(self.recomputer.recompute(entry["seal"], body, probes, contexts))
        what = describe(entry["kind"], entry["subject"], entry["revision"])
        self._faults += (
            f"{what}: {each.label} is stated as {each.stated}, but its probes give "
            + ("none" if each.recomputed is None else f"{each.recomputed:.6g}")
            for each in found
            if not each.agrees
        )
        return len(found)

    def _lines(self, name: str) -> Iterator[Record]:
        return read_lines(self._files[name])


def _part(entry: Entry, name: str, rows: Sequence[Record]) -> Part:
    seal = entry["seal"]["parts"][name]
    values = ([row[column] for column in seal["columns"]] for row in rows)
    return Part(seal["columns"], seal["keys"], values, keys_only=True)
