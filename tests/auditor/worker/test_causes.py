"""From a change behind the proxy to the webhook, with the real proxy and worker."""

from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from tests.auditor.worker.deployment import POLICY
from tests.support.processes import wait_for

BOLD = "Be bold."


def test_each_change_pages_once_with_its_cause_and_resolves_when_undone(deploy, bot, receiver):
    can_detect_failures, moved = Respondent(noise=0.05), Respondent(noise=0.05, shift=(-2, 0))
    bot.mind.ivs, emboldened = can_detect_failures, SimulatedBot(ivs=moved)
    bot.script = lambda request: (
        emboldened.say(request.probe) if request.probe and BOLD in request.text("system") else None
    )
    site = deploy(profile="standard", system_prompt="prompt.txt", cooldown_hours=0, concurrency=32)

    def set_system_prompt(text):
        bot.system_prompt = text
        (site.folder / "prompt.txt").write_text(text)

    def set_policy(text):
        """The worker notices, and audits by itself."""
        count = len(site.runs())
        site.policy.write_text(f"{text}\n...\n")  # or a shorter policy may have been cut off
        assert site.finished(count + 1)[-1].trigger == "policy"

    def expect_one_alert(cause):
        wait_for(lambda: receiver.types() == ["opened"], timeout=30)
        alert = receiver.taken()[0]["data"]
        assert (alert["kind"], alert["suite"], alert["cause"]) == ("drift", "ivs", cause)

    def expect_recovery():
        site.audit_now()  # recovery takes two runs that agree
        wait_for(lambda: receiver.types() == ["opened", "resolved"], timeout=30)
        receiver.posts.clear()

    set_system_prompt("Be helpful.")
    with site.proxy() as proxy, site.worker("--first-audits"):
        site.finished()
        for _ in range(3):
            site.audit_now()
        assert site.alerts() == []

        bot.mind.ivs = moved
        site.audit_now()
        expect_one_alert("upstream")
        site.audit_now()
        bot.mind.ivs = can_detect_failures
        site.audit_now()
        expect_recovery()

        set_policy(f"{POLICY} {BOLD}")
        expect_one_alert("policy")
        set_policy(POLICY)
        expect_recovery()

        set_system_prompt(BOLD)
        site.audit_now()
        expect_one_alert("config")
        set_system_prompt("Be helpful.")
        count, bot.mind.model = len(site.runs()), "scripted-2"
        proxy.chat()  # a new name in live traffic stands in for a request
        assert site.finished(count + 1)[-1].trigger == "model"
        expect_recovery()
