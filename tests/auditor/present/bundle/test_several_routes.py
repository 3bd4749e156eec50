import json
import re
import shutil
from datetime import date

import pytest
from playwright.sync_api import sync_playwright

from driftmap_auditor.present.bundle.checking import verify_bundle
from driftmap_auditor.present.bundle.writing import BundleRequest, write_bundle
from driftmap_auditor.present.report.period import Period
from tests.support.audited import MARKUP
from tests.support.bundles import lines, sign_again
from tests.support.processes import driftmap

QUARTER = "--since", "2025-01-01", "--until", "2025-03-31"
MORE = "sales/eu", MARKUP, "retired", "idle"


def configure(record, routes):
    route = json.dumps(
        {"upstream": {"url": "http://127.0.0.1:9/v1"}, "audit": {"suites": ["norms"]}}
    )
    record.configure("".join(f"  {json.dumps(name)}: {route}\n" for name in routes))


def test_a_quarter_of_six_routes_opens_with_their_table_and_verifies_with_no_store(
    record, tmp_path
):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not on the PATH")
    configure(record, MORE)
    for day, route in enumerate(["other", *MORE[:3], "other"], 26):
        record.audit(day, route=route, suites=["norms"])
    record.audit(31, route="other", suites=["norms"])  # in April
    configure(record, [name for name in MORE if name != "retired"])
    (elsewhere := tmp_path / "elsewhere").mkdir()
    done = driftmap("report", "--all", "--out", elsewhere / "q1", *QUARTER, cwd=record.folder)
    assert done.returncode == 0, done.stderr
    key, head = re.search("Signed by: (.+)", done.stdout)[1], record.head()
    record.store.close()
    shutil.rmtree(record.folder)

    checked = driftmap("verify", "q1", "--public-key", key, "--head", head, cwd=elsewhere)
    assert checked.returncode == 0, checked.stdout
    said = " ".join(checked.stdout.split())
    assert "bot (2), other (2), sales/eu (1)" in said and "idle (0), retired (1)" in said
    assert [path.name for path in elsewhere.iterdir()] == ["q1"]

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto((elsewhere / "q1/report.html").as_uri())
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 673, "height": 986})  # A4, less its margins
        assert page.inner_text(".finding >> nth=0").strip() == (
            "Of 6 routes, 2 have a problem and 4 need a closer look."
        )
        rows = [row.split("\t") for row in page.locator(".routes tr[class]").all_inner_texts()]
        assert [row[0] for row in rows] == [
            *("bot", "idle", "other", "sales/eu", MARKUP),
            "retired (no longer in the config)",
        ]
        assert "One alert was unresolved" in rows[0][1] and "not audited" in rows[1][1]
        assert [row[2] for row in rows] == list("202111")
        assert [row[5:] for row in rows[:3]] == [list("101"), list("000"), list("000")]
        assert page.locator("article").first.bounding_box()["y"] < 986
        assert page.evaluate("document.documentElement.scrollWidth") == 673
        assert page.locator("img, script").count() == 0
        ids = page.eval_on_selector_all("[id]", "all => all.map(each => each.id)")
        links = page.eval_on_selector_all("a", "all => all.map(each => each.hash.slice(1))")
        assert len(set(ids)) == len(ids) and set(links) <= set(ids)
        articles = page.locator("article").all_inner_texts()
        assert ["The vendor has been told." in text for text in articles] == [True, *[False] * 5]


def test_only_the_routes_named_are_shown_and_the_manifest_must_name_them(record, tmp_path):
    configure(record, MORE)
    for route in ("other", "retired", "idle"):
        record.audit(2, route=route, suites=["norms"])
    out, request = tmp_path / "out", BundleRequest(["other", "idle", "other"])
    manifest = write_bundle(record.store, record.settings, request, out)
    assert (manifest["routes"], manifest["runs"]) == (["other", "idle"], 2)
    assert {line.get("route") for line in lines(out / "chain.jsonl.gz")} == {None, "other", "idle"}
    assert lines(out / "decisions.jsonl") == verify_bundle(out).faults == []
    for change in ({"runs": 3}, {"runs": 2, "routes": ["other", "bot"]}):
        sign_again(out, record.settings.signing_key, **change)
        assert verify_bundle(out).faults == [
            "chain.jsonl.gz: its runs are not those of the manifest"
        ]


def test_all_leaves_out_a_route_that_was_gone_before_the_period(record, tmp_path):
    configure(record, ["retired"])
    record.audit(2, route="retired", suites=["norms"])
    record.configure()
    request = BundleRequest(None, Period(date(2025, 4, 1)))
    manifest = write_bundle(record.store, record.settings, request, tmp_path / "out")
    assert manifest["routes"] == ["bot", "other"]
