"""The real worker, with a sentinel that checks every second."""

from tests.auditor.worker.deployment import gauge
from tests.support.chatty import ChattyBot
from tests.support.processes import free_port, wait_for


def test_a_swap_is_found_on_schedule_and_audited_once_under_one_alert(deploy, bot, receiver):
    site, port = deploy(sentinel="{schedule: '* * * * * *', calls: 8}"), free_port()
    site.top["worker"] = f"{{listen: {port}}}"
    site.configure(cooldown_hours=0, monthly_calls=100_000)
    chatty = ChattyBot()
    bot.script = chatty.script
    with site.proxy(), site.worker():
        wait_for(lambda: "ended: steady" in site.log())
        assert gauge(port, "sentinel_status", route="bot", status="steady") == [1]
        chatty.version = 2
        wait_for(lambda: receiver.types() == ["opened", "audited"])
        checks = site.log().count("ended: changed")
        wait_for(lambda: site.log().count("ended: changed") >= checks + 2)
        assert gauge(port, "sentinel_shift", signal="text") == [1]
        assert gauge(port, "alert", suite="sentinel", kind="drift", state="open") == [1]
        assert 0 < gauge(port, "month_budget_used_ratio")[0] < 0.1
    assert [run.trigger for run in site.runs()] == ["sentinel"]
    assert len({message["data"]["id"] for message in receiver.taken()}) == 1
