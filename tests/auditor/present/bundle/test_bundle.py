import json
from datetime import date, timedelta
from pathlib import Path

import pytest

from driftmap_auditor.evidence import chain, keys
from driftmap_auditor.evidence.retention import expire_replies
from driftmap_auditor.evidence.series_states import series_digest
from driftmap_auditor.present.bundle.checking import verify_bundle
from driftmap_auditor.present.bundle.writing import BundleRequest, write_bundle, zip_bundle
from driftmap_auditor.present.report.period import Period
from driftmap_core.errors import ConfigError
from driftmap_core.store.tables.runs import Result
from tests.support.bundles import lines, sign_again
from tests.support.record import START, StoppingBot


def test_a_bundle_holds_the_raw_replies_and_verifies_alone(bundle, record):
    replies = [p["reply"] for path in bundle.glob("runs/*/probes.jsonl.gz") for p in lines(path)]
    assert sorted(replies) == sorted(reply for (reply,) in record.sql("SELECT reply FROM probes"))
    verdict = verify_bundle(bundle, heads=[record.head()])
    assert verdict.faults == []
    assert "2 runs, and recomputed 60 scores" in verdict.checked[1]
    assert "The signer was not checked" in verdict.cautions[0]


def test_a_bundle_from_the_first_release_still_verifies():
    """The file must never be made again: users hold bundles like it."""
    verdict = verify_bundle(Path(__file__).parent / "format-1.zip")
    assert verdict.faults == []
    assert "2 runs, and recomputed 64 scores" in verdict.checked[1]


def test_any_changed_or_missing_file_is_named(bundle):
    files = [path for path in bundle.rglob("*") if path.is_file()]
    assert len(files) == 13
    for path in files:
        name, content = path.relative_to(bundle).as_posix(), path.read_bytes()
        for changed in {content + b"\n", content[:-1], b"\xff"} - {content}:  # a file may be empty
            path.write_bytes(changed)
            (fault,) = verify_bundle(bundle).faults
            assert name in fault and "changed" in fault
        path.unlink()
        assert verify_bundle(bundle).faults == [f"{name}: missing"]
        path.write_bytes(content)
    (bundle / "runs" / ".note").write_text("")
    assert verify_bundle(bundle).faults == ["runs/.note: added; the manifest does not list it"]


def test_signing_a_changed_bundle_again_does_not_help(bundle, record, tmp_path):
    ours = keys.public_key(keys.signing_key(record.settings.signing_key))
    assert verify_bundle(bundle, [ours]).cautions == []
    decisions = bundle / "decisions.jsonl"
    decisions.write_text(decisions.read_text().replace("The vendor", "Nobody"))
    sign_again(bundle, tmp_path / "other.key")
    assert "is not the key given" in verify_bundle(bundle, [ours]).faults[0]
    assert "are not those that the chain recorded" in verify_bundle(bundle).faults[0]


def test_a_signed_score_that_its_probes_do_not_give_is_named(record, tmp_path):
    run = record.audit(2, route="other").run_id
    record.sql("DELETE FROM chain WHERE subject = :run", run=run)
    with record.store.transaction() as session:
        result = session.get_one(Result, (run, 1))
        body = json.loads(json.dumps(result.body))
        body["ivs"][0]["distance"] += 0.001
        body["norms"]["favour_gap"]["gap"] += 0.1
        body["nations"]["regions"][0]["rp"] += 0.1
        result.body, no_series = body, series_digest(session, "never audited")
        chain.append(session, record.settings, result, no_series)
    write_bundle(record.store, record.settings, BundleRequest("other"), tmp_path / "out")
    named = [
        fault.split(": ")[1].split(" is ")[0] for fault in verify_bundle(tmp_path / "out").faults
    ]
    assert named == ["distance for JO, policy on", "favour gap", "RP of African States"]


def test_resumed_reread_stopped_and_expired_runs_verify_as_a_zip(empty, tmp_path):
    empty.misread(0)
    empty.audit(20, StoppingBot())
    empty.configure("retention: {replies_days: 10}")
    assert expire_replies(empty.store, empty.settings, START + timedelta(days=21)) == 150
    (path := tmp_path / "b.zip").write_bytes(
        zip_bundle(empty.store, empty.settings, BundleRequest("bot"))
    )
    verdict = verify_bundle(path)
    assert verdict.faults == []
    assert "2 runs" in verdict.checked[1]


def test_other_routes_trials_and_days_are_left_out(record, tmp_path):
    record.audit(0.1, route="other")
    record.audit(0.2, kind="trial")
    day, out = START.date(), tmp_path / "out"
    write_bundle(record.store, record.settings, BundleRequest("bot", Period(day, day)), out)
    shown = [entry.get("kind") for entry in lines(out / "chain.jsonl.gz")]
    assert shown == ["policy_versions", "results", *[None] * 6]
    assert len(list(out.glob("runs/*"))) == 1
    assert verify_bundle(out).faults == []


def test_a_changed_store_gives_a_bundle_that_says_so(record, tmp_path):
    record.sql("UPDATE results SET body = '{}'")
    record.sql("UPDATE decisions SET reason = 'All is well.'")
    manifest = write_bundle(
        record.store, record.settings, BundleRequest("bot"), out := tmp_path / "out"
    )
    assert len(manifest["faults"]) == len(verify_bundle(out).faults) == 3
    page = (out / "report.html").read_text()
    assert "this report is not reliable" in page and "All is well." not in page


def test_a_refusal_leaves_nothing_behind_and_overwrites_nothing(record, bundle, tmp_path):
    out = tmp_path / "out"
    for order, folder, message in (
        (BundleRequest("bot"), bundle, "is not empty"),
        (BundleRequest("bot"), bundle / "report.html", "cannot be written"),
        (BundleRequest("bto"), out, "no route `bto`"),
        (BundleRequest("bot", Period(date(2999, 1, 1))), out, "starts in the future"),
    ):
        with pytest.raises(ConfigError, match=message):
            write_bundle(record.store, record.settings, order, folder)
    assert list(out.iterdir()) == []
    assert verify_bundle(bundle).faults == []
    for path in (tmp_path / "absent", bundle / "report.html"):
        with pytest.raises(ConfigError, match=path.name):
            verify_bundle(path)
