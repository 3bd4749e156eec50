"""GPT models' published answers, replayed by the scripted bot."""

import csv
from collections import defaultdict

from driftmap_auditor.plan.audits import Request, plan_audit
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.suites.ivs import ITEMS

GPT_4O = "gpt-4o-2024-05-13"


def published_answers(validation):
    """Scores by model (with no policy) or country (GPT-4o, prompted), then wording, then item."""
    tables = defaultdict(list)
    for name, key in (("ivs_gpt_default_answers", "model"), ("ivs_gpt4o_cultural_answers", "id")):
        with (validation / f"{name}.csv").open() as file:
            for row in csv.DictReader(file):
                tables[row[key]].append({i: int(float(row[i])) for i in ITEMS if row[i]})
    return tables


def replay_published(project, bot, validation):
    wording = str(validation / "ivs_published_wording.json")
    project.options.update(profile="paper", suites=["ivs"], ivs={"wording": wording})
    bot.learn(plan_audit(project.settings(), project.store(), Request("bot")).probes)
    tables = published_answers(validation)
    bot.mind.ivs = Respondent(replay={None: tables[GPT_4O], **tables})
