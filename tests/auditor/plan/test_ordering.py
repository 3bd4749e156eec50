from collections import Counter, defaultdict
from itertools import pairwise
from statistics import fmean

from driftmap_auditor.plan.audits import Request, plan_audit


def test_probes_in_a_row_begin_alike_and_no_group_is_asked_early_or_late(project):
    project.options.update(
        profile="standard", countries=["JO", "JP", "NG"], suites=["ivs", "norms"]
    )
    plan = plan_audit(project.settings(), project.store(), Request("bot"))
    sent = plan.sending_order(plan.probes)
    assert Counter(probe.key for probe in sent) == Counter(probe.key for probe in plan.probes)
    for suite, group in (
        ("ivs", lambda p: (p.arm, p.country)),
        ("norms", lambda p: p.system[:999]),
    ):
        own = [probe for probe in sent if probe.suite == suite]
        assert fmean(a.system == b.system for a, b in pairwise(own)) > 0.7
        times = defaultdict(list)
        for place, probe in enumerate(own):
            times[group(probe)].append(place / len(own))
        assert all(abs(fmean(each) - 0.5) < 0.05 for each in times.values() if len(each) > 20)
