from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from driftmap_auditor.alerts import outbox
from driftmap_core.clock import now
from tests.auditor.alerts.story import Story, drift
from tests.support.proxy import refusing_port


def test_a_receiver_that_is_down_gets_everything_later_in_order(story, receiver):
    receiver.status = lambda post: 503
    story.audit(drift())
    story.audit(cleared=["JO"])
    start, tries = now(), []
    for second in range(16):
        story.deliver(start + timedelta(seconds=second))
        tries += [second] * (len(receiver.posts) - len(tries))
    assert tries == [0, 2, 6, 14]
    receiver.status = lambda post: 200
    assert story.deliver(start + timedelta(seconds=30)) == 2
    assert receiver.types() == ["opened", "resolved"]
    assert len({post.headers["webhook-id"] for post in receiver.posts[:5]}) == 1


def test_a_dead_channel_holds_up_no_other_and_keeps_its_address_secret(story, receiver, caplog):
    with refusing_port() as port:
        story.configure(
            f"{{webhook: 'http://127.0.0.1:{port}/hush'}}, {{webhook: '{receiver.url}'}}"
        )
        story.audit(drift())
        assert story.deliver() == 1
    with story.store.session() as session:
        (waiting,) = outbox.pending(session, "webhook")
    assert "cannot be reached" in waiting.error
    assert "hush" not in caplog.text + waiting.error + str(waiting.message)


def test_a_redirect_is_no_delivery(story, receiver):
    receiver.status = lambda post: 302
    story.audit(drift())
    assert (story.deliver(), len(receiver.posts)) == (0, 1)


def test_a_message_that_is_always_rejected_lets_later_ones_pass_in_the_end(story, receiver):
    receiver.status = lambda post: 400 if post.json["type"] == "alert.opened" else 200
    story.audit(drift())
    story.audit(cleared=["JO"])
    with story.store.transaction() as session:
        outbox.pending(session, "webhook")[0].attempts = outbox.MAX_REFUSED_ATTEMPTS - 3
    for hour in range(3):
        assert receiver.types() == []
        story.deliver(now() + timedelta(hours=hour))
    assert receiver.types() == ["resolved"]


def test_a_process_without_the_secrets_queues_for_one_that_has_them(story, receiver, monkeypatch):
    channel = "{webhook: '${TEST_HOOK}', secret: '${TEST_SECRET}'}"
    story.configure(channel)
    story.audit(drift())
    assert story.deliver() == 0
    monkeypatch.setenv("TEST_HOOK", receiver.url)
    monkeypatch.setenv("TEST_SECRET", "whsec_c2VjcmV0")
    story.configure(channel)
    assert story.deliver() == 1


def test_several_senders_at_once_send_each_message_once(store, tmp_path, receiver):
    story = Story(store, tmp_path, f"{{webhook: '{receiver.url}'}}")
    for measure in "abcdefgh":
        story.audit(drift(measure))
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(lambda _: story.deliver(), range(4))) == 8
    assert [message["data"]["events"] for message in receiver.taken()] == list(range(1, 9))
