"""Making a bundle, and reading and editing its files as someone else's program would."""

import gzip
import hashlib
import html
import json
import re
from datetime import timedelta

from driftmap_auditor.evidence import keys
from driftmap_auditor.present.bundle.writing import BundleRequest, write_bundle
from driftmap_auditor.present.report.period import Period
from tests.support.record import START


def write(record, first=None, last=None, route="bot", name="out", **order):
    days = [None if n is None else START.date() + timedelta(days=n) for n in (first, last)]
    out = record.folder / name
    write_bundle(record.store, record.settings, BundleRequest(route, Period(*days), **order), out)
    return out / "report.html"


def words(path):
    text = re.sub(r"<style>.*?</style>|<[^>]+>", " ", path.read_text(), flags=re.DOTALL)
    return " ".join(html.unescape(text).split())


def lines(path):
    content = path.read_bytes()
    content = gzip.decompress(content) if path.suffix == ".gz" else content
    return [json.loads(line) for line in content.splitlines()]


def write_lines(path, values):
    content = "".join(json.dumps(value) + "\n" for value in values).encode()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)


def size(bundle):
    return sum(path.stat().st_size for path in bundle.rglob("*") if path.is_file())


def sign_again(bundle, key_file, **changes):
    """As anyone can, with a key of their own."""
    key, manifest = keys.signing_key(key_file), json.loads((bundle / "manifest.json").read_text())
    manifest |= {"signer": keys.public_key(key), **changes}
    for name in manifest["files"]:
        manifest["files"][name] = hashlib.sha256((bundle / name).read_bytes()).hexdigest()
    (bundle / "manifest.json").write_text(text := json.dumps(manifest))
    (bundle / "manifest.sig").write_text(key.sign(text.encode()).hex() + "\n")
