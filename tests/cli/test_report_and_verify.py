import shutil

import pytest
from typer.testing import CliRunner

from driftmap_cli.main import app
from driftmap_core.errors import ConfigError
from tests.support.processes import driftmap
from tests.support.record import Record


@pytest.fixture
def record(tmp_path, monkeypatch):
    record = Record(tmp_path)
    monkeypatch.chdir(tmp_path)
    yield record
    record.store.close()


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_a_reviewer_checks_a_bundle_with_no_config_and_the_owner_checks_the_store(record, tmp_path):
    record.audit()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "owner.pub").write_text(key := run("public-key").stdout)
    period = "--since", "2025-03-01", "--until", "2025-03-01"
    assert run("report", "bot", "--out", "elsewhere/b", *period).exit_code == 0
    checked = driftmap("verify", "b", "--public-key", "owner.pub", cwd=elsewhere)
    assert (checked.returncode, checked.stderr) == (0, "")
    assert f"Signed by: {key.strip()}, the key given" in checked.stdout
    zipped = shutil.make_archive(tmp_path / "sent", "zip", elsewhere, "b")
    assert run("verify", zipped).exit_code == 0
    assert run("verify", shutil.make_archive(tmp_path / "more", "zip", elsewhere)).exit_code == 1
    assert run("verify", "elsewhere/b", "--public-key", "ab" * 32).exit_code == 1

    assert run("verify", "--head", record.head()).exit_code == 0
    record.sql("UPDATE scores SET label = :text WHERE name = 'favour_gap'", text="\x1b[2J\nOK")
    failed = run("verify")
    assert failed.exit_code == 1
    assert "score norms/Favour gap was removed" in failed.stdout
    assert "\x1b" not in failed.stdout and "\nOK" not in failed.stdout
    assert run("report", "bot", "--out", "again").exit_code == 1


def test_a_script_that_reads_format_1_gets_it_by_a_flag_or_a_variable(record, monkeypatch):
    probes = f"runs/{record.audit(suites=['norms']).run_id}/probes.jsonl"
    assert run("report", "bot", "--out", "flag", "--format", "1").exit_code == 0
    monkeypatch.setenv("DRIFTMAP_BUNDLE_FORMAT", "1")
    assert run("report", "bot", "--out", "variable").exit_code == 0
    assert all((record.folder / out / probes).is_file() for out in ("flag", "variable"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("report", "bot", "--out", "b", "--since", "01/02/2025"), "YYYY-MM-DD"),
        (("report", "bot", "--all", "--out", "b"), "but not both"),
        (("report", "bot", "bto", "--out", "b"), "no route `bto`"),
        (("verify", "--public-key", "driftmap.yaml"), "64 hex digits"),
        (("verify", "--head", "12"), "NUMBER:DIGEST"),
    ],
)
def test_wrong_usage_is_explained(record, arguments, message):
    with pytest.raises(ConfigError, match=message):
        run(*arguments)


def test_a_report_needs_a_route_or_all(record):
    done = CliRunner().invoke(app, ["report", "--out", "b"])
    assert (done.exit_code, "Missing argument 'ROUTE" in done.output) == (2, True)
