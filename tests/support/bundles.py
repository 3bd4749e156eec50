"""Reading and editing a bundle's files, with none of the product's code for them."""

import gzip
import hashlib
import json

from driftmap_auditor.evidence import keys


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
