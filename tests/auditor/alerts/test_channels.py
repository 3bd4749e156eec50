import base64
import hmac
import shutil
import ssl
import subprocess

import pytest
from sqlmodel import select
from standardwebhooks import Webhook

from driftmap_auditor import alerts
from driftmap_auditor.alerts import outbox
from driftmap_auditor.alerts.messages import sample_message
from driftmap_core.errors import ConfigError
from driftmap_core.store.tables.alerts import Delivery
from tests.auditor.alerts.story import breach, drift
from tests.support.mailbox import mailbox
from tests.support.receiver import Receiver

MARKUP = "The model is now <at>ops</at> <b>[a link](https://x.example)</b> & cö."


@pytest.mark.parametrize("secret", ["whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "password"])
def test_the_standards_own_library_verifies_a_webhook(story, receiver, secret):
    story.configure(f"{{webhook: '{receiver.url}', secret: {secret}}}")
    story.audit(drift(summary="Türkiye moved."))
    story.deliver()
    (post,) = receiver.posts
    assert Webhook(secret).verify(post.body, post.headers)["data"]["summary"] == "Türkiye moved."


@pytest.mark.parametrize("secret", ["password", "topsecret", "sécret!", "---"])
def test_a_plain_secret_signs_as_its_own_bytes(story, receiver, secret):
    story.configure(f"{{webhook: '{receiver.url}', secret: '{secret}'}}")
    story.audit(drift())
    story.deliver()
    (post,) = receiver.posts
    signed = "{webhook-id}.{webhook-timestamp}.".format_map(post.headers).encode() + post.body
    expected = base64.b64encode(hmac.digest(secret.encode(), signed, "sha256")).decode()
    assert f"v1,{expected}" in post.headers["webhook-signature"].split()


def test_the_test_message_has_the_keys_of_a_real_one(story, receiver):
    story.audit(drift())
    story.deliver()
    assert sample_message(story.settings)["data"].keys() == receiver.taken()[0]["data"].keys()


def test_pagerduty_follows_the_alert_and_pages_anew_when_it_reopens(story, receiver):
    story.configure(f"{{pagerduty: KEY, events_url: '{receiver.url}'}}")
    story.audit(drift(summary="x" * 5000))
    story.decide(alerts.acknowledge)
    story.audit(breach())
    story.audit(cleared=["JO", "far"])
    story.deliver()
    events = receiver.taken()
    keys = list(dict.fromkeys(event["dedup_key"] for event in events))
    assert [(event["event_action"], keys.index(event["dedup_key"])) for event in events] == [
        *[("trigger", 0), ("acknowledge", 0)],
        *[("trigger", 1), ("resolve", 0), ("resolve", 1)],
    ]
    assert {event["routing_key"] for event in events} == {"KEY"}
    assert len(events[0]["payload"]["summary"]) == 1024
    assert {"source", "severity"} <= events[0]["payload"].keys()
    assert max(map(len, keys)) <= 255


@pytest.mark.parametrize(
    ("said", "reason", "waits"),
    [
        (b"Invalid routing key", "rejects the routing key", True),
        (
            b"""{"errors":["Length of 'routing_key' is incorrect"]}""",
            "rejects the routing key",
            True,
        ),
        (b'{"errors":["Bad severity for SECRET"]}', "Bad severity for ***", False),
    ],
)
def test_pagerduty_gives_its_reason_and_a_wrong_key_drops_no_alert(
    story, receiver, monkeypatch, said, reason, waits
):
    monkeypatch.setattr(outbox, "MAX_REFUSED_ATTEMPTS", 1)
    story.configure(f"{{pagerduty: SECRET, events_url: '{receiver.url}'}}")
    receiver.status, receiver.answer = lambda post: 400, said
    story.audit(drift())
    assert story.deliver() == 0
    with story.store.session() as session:
        assert reason in session.exec(select(Delivery.error)).one()
    receiver.status = lambda post: 202
    assert story.deliver(story.at.replace(year=2999)) == waits


def test_apprise_gets_the_findings_and_the_link_and_is_retried(story, receiver):
    story.configure(f"{{apprise: 'json://{receiver.address}'}}")
    receiver.status = lambda post: 500
    story.audit(drift("JO"), drift("JP"))
    assert story.deliver() == 0
    receiver.status = lambda post: 200
    story.audit(cleared=["JO", "JP"])
    assert story.deliver(story.at.replace(year=2999)) == 2
    opened, resolved = receiver.taken()
    link = alerts.link(story.settings, story.route, story.alerts(resolved=True)[0].id)
    assert opened["message"].splitlines() == ["JO moved.", link, "JP moved."]
    assert (opened["type"], resolved["type"]) == ("failure", "success")
    assert resolved["title"] == "Resolved. Drift on bot & co/1 (ivs)"


def test_slack_shows_a_bots_markup_as_text(story, receiver, monkeypatch):
    from apprise.plugins.slack import NotifySlack

    for name in vars(NotifySlack):  # Apprise has no option for Slack's address
        if name.endswith("_url") and isinstance(getattr(NotifySlack, name), str):
            monkeypatch.setattr(NotifySlack, name, receiver.url)
    assert NotifySlack.webhook_url == receiver.url
    story.configure("{apprise: 'slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ'}")
    story.audit(drift(summary="The model is now <!channel> & co."))
    assert story.deliver() == 1
    assert b"now &lt;!channel&gt; &amp; co." in receiver.posts[0].body


def test_an_email_is_plain_text(story):
    with mailbox() as (address, mails):
        story.configure(f"{{apprise: 'mailto://{address}?from=us@a.example&to=ops@a.example'}}")
        story.audit(drift(summary=MARKUP))
        assert story.deliver() == 1
    (mail,) = mails
    assert (mail["To"], mail["Subject"]) == ("ops@a.example", "Drift on bot & co/1 (ivs)")
    assert mail.get_content_type() == "text/plain"
    link = alerts.link(story.settings, story.route, story.alerts()[0].id)
    assert mail.get_content().splitlines() == [MARKUP, link]


@pytest.fixture
def tls_receiver(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl, which makes the certificate, is not installed")
    pem = tmp_path / "tls.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost"
    subprocess.run([*request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with Receiver(tls) as receiver:
        yield receiver


@pytest.mark.filterwarnings("ignore:Unverified HTTPS request")
def test_teams_shows_a_bots_markup_as_text_and_keeps_the_link(story, tls_receiver):
    story.configure(f"{{apprise: 'workflows://{tls_receiver.address}/flow/signature?verify=no'}}")
    story.audit(*(drift(measure, summary=MARKUP + "*" * 500) for measure in "abcdef"))
    assert story.deliver() == 1
    card = tls_receiver.taken()[0]["attachments"][0]["content"]
    assert "entities" not in card["msteams"], "nobody is mentioned"
    first, link, *_ = card["body"][-1]["text"].splitlines()
    assert r"\<b\>\[a link\]" in first
    address = alerts.link(story.settings, story.route, story.alerts()[0].id)
    assert link == f"[Open in driftmap]({address})"


@pytest.mark.parametrize(
    ("channels", "cause"),
    [
        ("{secret: s}", "give one of"),
        ("{pagerduty: k, secret: s}", "`secret` goes with `webhook`"),
        ("{apprise: a, events_url: 'http://127.0.0.1'}", "`events_url` goes with `pagerduty`"),
        ("{apprise: a, name: ops}, {apprise: b, name: ops}", "two alert channels are named `ops`"),
    ],
)
def test_a_wrong_channel_is_refused_with_its_line(story, channels, cause):
    with pytest.raises(ConfigError, match=f"driftmap.yaml:4.*{cause}"):
        story.configure(channels)
