"""Each suite's sample of questions, once in each language.

A probe has its own suite's tags, and that suite's name under `of`.
"""

from dataclasses import replace

from driftmap_auditor.model.plans import Plan, Scope
from driftmap_auditor.model.probes import UNREADABLE, Probe, Reading
from driftmap_auditor.suites.languages.choice import available_languages, described, language_for
from driftmap_auditor.suites.languages.folders import ENGLISH
from driftmap_auditor.suites.registry import find_suite, get_suite
from driftmap_core.settings.audit import LANGUAGE_EFFECT

NAME = LANGUAGE_EFFECT


def plan(scope: Scope) -> Plan:
    """It has no probes where every country is audited in English."""
    chosen = {language_for(scope, country) for country in scope.countries}
    others = sorted((each for each in chosen if not each.is_english), key=lambda each: each.code)
    languages = [available_languages(scope.options)[ENGLISH], *others] if others else []
    probes, contexts = [], {}
    for suite in filter(None, map(find_suite, scope.options.suite_names)):
        if suite.language_sample is None:
            continue
        for language in languages:
            sample = suite.language_sample.plan(replace(scope, language=language.reference))
            contexts[suite.name] = sample.context
            tags = {"language": language.code, **language.tags(), "of": suite.name}
            probes += [
                replace(
                    probe,
                    suite=NAME,
                    cell=f"{language.code}/{suite.name}/{probe.cell}",
                    tags={**probe.tags, **tags},
                )
                for probe in sample.probes
            ]
    return Plan(probes, {"languages": described(*others), "suites": contexts})


def read(probe: Probe, text: str) -> Reading:
    reading = get_suite(str(probe.tags["of"])).read(probe, text)
    return UNREADABLE if reading == Reading("answered") else reading


def question_kind(probe: Probe) -> str | None:
    kind_of = get_suite(str(probe.tags["of"])).question_kind
    return kind_of(probe) if kind_of else None
