"""Signing in, in Chromium, against an OpenID Connect provider on loopback."""

import time
from contextlib import closing

import pytest
from playwright.sync_api import expect
from sqlmodel import select

from driftmap_core.settings.dashboard import Dashboard
from driftmap_core.store import Store
from driftmap_core.store.tables.decisions import Decision
from driftmap_dashboard.access import from_claims, from_headers
from tests.support.browser import settled, tab
from tests.support.provider import provider

OIDC = {"issuer": "http://127.0.0.1:9", "client_id": "driftmap", "client_secret": "secret"}
ROLES = {"viewers": ["*@example.com"], "reviewers": ["Reviewer@example.com", "group:Compliance"]}


def sign_in(page, name):
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Email").fill(name)
    page.get_by_role("button", name="Continue").click()


def deciders(settings):
    with closing(Store.open(settings.database)) as store, store.session() as session:
        return session.exec(select(Decision.decided_by)).all()


def test_oidc_brings_a_reviewer_back_to_the_alert_and_keeps_others_out(serving, page):
    with provider() as oidc, serving(access={"oidc": oidc}, **ROLES) as (settings, _):
        page.goto(f"{settings.dashboard.public_url}/drift?route=limited")
        expect(page.get_by_role("heading")).to_have_text("Sign in to see this dashboard.")
        assert "limited" not in page.locator("body").inner_text()

        sign_in(page, "reviewer@example.com")
        expect(page.get_by_role("heading", level=1)).to_contain_text("past its limit")
        settled(page)
        page.get_by_label("Reason").fill("Known.")
        page.get_by_role("button", name="Record the decision").click()
        expect(page.get_by_text("Your acknowledgement is on the record.")).to_be_visible()
        assert deciders(settings) == ["reviewer@example.com"]

        page.get_by_role("button", name="Sign out").click()
        sign_in(page, "someone@example.org")
        expect(page.get_by_role("heading")).to_contain_text("not among this dashboard's readers")
        assert "limited" not in page.locator("body").inner_text()


def test_a_provider_that_gives_the_email_only_in_userinfo_signs_in(serving, page):
    with provider(minimal=True) as oidc, serving(access={"oidc": oidc}, **ROLES) as (settings, _):
        page.goto(settings.dashboard.public_url)
        sign_in(page, "viewer@example.com")
        expect(page.get_by_text("Signed in as viewer@example.com (viewer)")).to_be_visible()


def test_a_login_proxys_header_names_the_reader(serving, browser):
    with (
        serving(access={"header": "X-Forwarded-Email"}, **ROLES) as (settings, _),
        tab(browser, extra_http_headers={"X-Forwarded-Email": "viewer@example.com"}) as page,
    ):
        page.goto(f"{settings.dashboard.public_url}/drift?route=limited")
        expect(page.get_by_text("Signed in as viewer@example.com (viewer)")).to_be_visible()
        expect(page.get_by_text("Only a reviewer can decide")).to_be_visible()
        expect(page.get_by_role("button", name="Record the decision")).to_have_count(0)


@pytest.mark.parametrize(
    ("claims", "rights"),
    [
        ({"email": "reviewer@EXAMPLE.com"}, (True, True)),
        ({"email": "viewer@example.com"}, (True, False)),
        ({"email": "viewer@notexample.com"}, (False, False)),
        ({"email": "viewer@example.com.example.org"}, (False, False)),
        ({"email": "other@example.org", "groups": ["compliance"]}, (True, True)),
        ({"email": "other@example.org", "groups": "Compliance"}, (True, True)),
        ({"email": "group:compliance"}, (False, False)),
        ({"email": "reviewer@example.com", "email_verified": False}, (False, False)),
        ({"sub": "reviewer@example.com"}, (False, False)),
        ({"email": "reviewer@example.com", "exp": 1}, None),
        ({"email": "reviewer@example.com", "is_logged_in": False}, None),
    ],
)
def test_rights_follow_from_a_token_that_has_not_expired(claims, rights):
    dashboard = Dashboard.model_validate({"access": {"oidc": OIDC}} | ROLES)
    token = {"is_logged_in": True, "exp": time.time() + 3600} | claims
    reader = from_claims(dashboard, dashboard.access.oidc, token, time.time())
    assert (reader and (reader.may_read, reader.may_act)) == rights


def test_headers_may_carry_groups_and_any_script():
    header = {"name": "User", "groups": "Groups"}
    dashboard = Dashboard.model_validate({"access": {"header": header}} | ROLES)
    sent = {"User": "révision".encode().decode("latin-1"), "Groups": "staff, compliance"}
    reader = from_headers(dashboard, dashboard.access.header, sent)
    assert (reader.name, reader.may_act) == ("révision", True)
