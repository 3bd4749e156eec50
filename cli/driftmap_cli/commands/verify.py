"""`driftmap verify` and `driftmap public-key`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from driftmap_cli.options import ConfigOption
from driftmap_cli.runtime import configure_for_one_job
from driftmap_core.errors import ConfigError

FAILED = 1


def verify(
    bundle: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="A bundle, or a zip of one. Without it, the store."),
    ] = None,
    public_key: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY", help="Trust only this signer: a key, or a file with one. Repeatable."
        ),
    ] = None,
    head: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NUMBER:DIGEST",
            help="A head from an earlier report or webhook, which the chain must hold. Repeatable.",
        ),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Check that a bundle, or the store, is as it was signed."""
    configure_for_one_job()

    from driftmap_cli.terminal import say

    keys, heads = [_public_key(text) for text in public_key or ()], head or ()
    if bundle:
        from driftmap_auditor.present.bundle.checking import verify_bundle

        verification = verify_bundle(bundle, keys, heads)
    else:
        from driftmap_auditor.evidence.store_check import verify_store
        from driftmap_core.settings import load_settings
        from driftmap_core.store import Store

        settings = load_settings(config)
        verification = verify_store(Store.open(settings.database), settings, keys, heads)
    what = "the bundle" if bundle else "the store"
    fail_on(verification.faults, f"{what} is not as it was signed")
    say(f"OK: {what} is as it was signed.", "bold green")
    for line in verification.checked:
        say(line)
    for line in verification.cautions:
        say(line, "yellow")


def public_key(config: ConfigOption = None) -> None:
    """Print the public half of the signing key, for `verify --public-key`."""
    from driftmap_auditor.evidence import keys
    from driftmap_core.settings import load_settings

    print(keys.public_key(keys.signing_key(load_settings(config).signing_key)))


def fail_on(faults: Sequence[str], meaning: str) -> None:
    from driftmap_cli.terminal import say

    if faults:
        say("\n".join(f"- {' '.join(fault.splitlines())}" for fault in faults))
        say(f"FAILED: {meaning}.", "bold red")
        raise typer.Exit(FAILED)


def _public_key(text: str) -> str:
    from driftmap_core.files import read_text
    from driftmap_core.settings import parse_public_key

    try:
        return parse_public_key(text)
    except ValueError as error:
        cause = f"--public-key {error}, or a file that holds them"
    try:
        return parse_public_key(read_text(Path(text), max_mb=1))
    except (ValueError, ConfigError):
        raise ConfigError(cause) from None
