"""Format 2 compresses the large files. Format 1 is still written on request."""

import gzip
import zipfile

import pytest

from driftmap_auditor.present.bundle import files
from driftmap_auditor.present.bundle.checking import verify_bundle
from driftmap_auditor.present.bundle.writing import BundleRequest, write_bundle
from driftmap_core.errors import ConfigError
from tests.conftest import ROOT
from tests.support.bundles import lines, sign_again, size, write_lines


def names(paths):
    return {"/".join(name.split("/")[::2]) for name in paths}  # without the run's id


def test_format_1_has_the_released_files_and_format_2_the_same_in_a_fifth(record, bundle, tmp_path):
    old = tmp_path / "old"
    write_bundle(record.store, record.settings, BundleRequest("bot", format=1), old)
    assert verify_bundle(old).faults == []
    written = [path.relative_to(old).as_posix() for path in old.rglob("*.*")]
    with zipfile.ZipFile(ROOT / "tests/compatibility/releases/0.1.0/bundle.zip") as released:
        assert names(n for n in released.namelist() if n[-1] != "/") <= names(written)
    packed = list(bundle.rglob("*.gz"))
    assert len(packed) == 7
    for path in packed:
        plain = old / path.relative_to(bundle).with_suffix("")
        assert gzip.decompress(path.read_bytes()) == plain.read_bytes()
    assert size(bundle / "runs") <= size(old / "runs") / 5


def test_a_format_that_cannot_hold_the_request_is_refused(record, tmp_path):
    for request, message in (
        (BundleRequest(["bot", "other"], format=1), "holds one route"),
        (BundleRequest("bot", format=3), "no bundle format 3"),
        (BundleRequest([]), "no route to report on"),
    ):
        with pytest.raises(ConfigError, match=message):
            write_bundle(record.store, record.settings, request, tmp_path / "out")


def test_a_newer_format_asks_for_an_upgrade(bundle, record):
    sign_again(bundle, record.settings.signing_key, format=3)
    with pytest.raises(ConfigError, match="upgrade"):
        verify_bundle(bundle)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda probes: probes[1:], "its probes are not those"),
        (lambda probes: [probes[0] | {"reply": "Other"}, *probes[1:]], "its replies are not those"),
        (lambda probes: [*probes, probes[0] | {"revision": 9}], "not as driftmap writes it"),
    ],
)
def test_edited_probes_fail_though_signed_again(bundle, record, change, fault):
    path = next(bundle.glob("runs/*/probes.jsonl.gz"))
    write_lines(path, change(lines(path)))
    sign_again(bundle, record.settings.signing_key)
    assert fault in verify_bundle(bundle).faults[0]


def test_a_signed_file_that_does_not_decompress_is_a_fault(bundle, record, monkeypatch):
    path = next(bundle.glob("runs/*/probes.jsonl.gz"))
    whole = path.read_bytes()
    monkeypatch.setattr(files, "MAX_LINE_MB", 1)
    endless = gzip.compress(b" " * 3_000_000)
    for content in (whole[:-30], b"no gzip", whole[:40] + bytes(200) + whole[240:], endless):
        path.write_bytes(content)
        sign_again(bundle, record.settings.signing_key)
        (fault,) = verify_bundle(bundle).faults
        assert "not as driftmap writes it" in fault
    assert "a line of over 1 MB" in fault
