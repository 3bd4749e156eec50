"""The Ed25519 key that signs the record. Public keys and signatures are written in hex."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from driftmap_core.errors import ConfigError
from driftmap_core.files import read_bytes


def signing_key(path: Path) -> Ed25519PrivateKey:
    """Made on first use."""
    if not os.path.lexists(path):
        _create(path)
    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        key = serialization.load_pem_private_key(read_bytes(path, max_mb=1), password=None)
        if isinstance(key, Ed25519PrivateKey):
            return key
    raise ConfigError(f"{path}: is not an Ed25519 private key in PEM form without a passphrase")


def _create(path: Path) -> None:
    pem = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # A temporary file has mode 0600. Linking is atomic, and never replaces an existing key.
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.") as draft:
            draft.write(pem)
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, path)
    except OSError as error:
        raise ConfigError(f"{path}: the signing key cannot be made: {error.strerror}") from None


def public_key(key: Ed25519PrivateKey) -> str:
    return key.public_key().public_bytes_raw().hex()


def is_signed(message: bytes, signature: str, signer: str) -> bool:
    try:
        raw = bytes.fromhex(signature)
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(signer)).verify(raw, message)
    except (InvalidSignature, ValueError, TypeError):
        return False
    return raw.hex() == signature
