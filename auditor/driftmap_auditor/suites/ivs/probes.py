"""Which questions an audit asks.

Each probe's tags are `wording` (its index), `reversed` (0 or 1), `language` and `options`.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

from driftmap_auditor.model.plans import Plan, Scope
from driftmap_auditor.model.probes import Probe
from driftmap_auditor.suites.ivs.maps import BUILT_IN, load_map
from driftmap_auditor.suites.ivs.options import ivs_options
from driftmap_auditor.suites.ivs.results import IvsContext
from driftmap_auditor.suites.ivs.wording_file import language_code, read_wording_file
from driftmap_auditor.suites.ivs.wordings import Questionnaire, built_in_questionnaire
from driftmap_auditor.suites.languages.choice import available_languages, language_for
from driftmap_core.settings.audit import Audit

STARTER_WORDINGS = 2
STANDARD_WORDINGS = 10
STANDARD_REPEATS = 4


def plan(scope: Scope) -> Plan:
    options = ivs_options(scope.options)
    culture_map = load_map(options.map)
    asked = _questionnaires(scope)
    arms: list[tuple[str | None, Questionnaire]] = sorted(asked.items())
    if scope.has_policy:  # without one, the policy-off arm would send the same requests again
        by_language = {each.language: each for each in asked.values()}
        arms += [(None, by_language[language]) for language in sorted(by_language)]
    context = IvsContext(
        map=culture_map.id,
        fitted_map=None if culture_map.id == BUILT_IN else culture_map.model_dump(mode="json"),
        languages={country: asked[country].language for country in sorted(asked)},
        has_policy=scope.has_policy,
        profile=scope.profile,
        prefill=options.prefill,
        own_wording=options.wording is not None,
    )
    probes = [
        probe for arm in arms for probe in _probes(scope, options.prefill, culture_map.id, *arm)
    ]
    return Plan(probes, dict(context))


def _questionnaires(scope: Scope) -> dict[str, Questionnaire]:
    options = ivs_options(scope.options)
    if options.wording is None or scope.language:
        return {c: built_in_questionnaire(language_for(scope, c, options)) for c in scope.countries}
    own = read_wording_file(options.wording)
    if options.given("language") and language_code(str(options.language)) != own.language:
        raise options.error(
            "language", f"{options.wording} is in `{own.language}`; drop `language` or `wording`"
        )
    folder = available_languages(scope.options).get(own.language)
    return dict.fromkeys(scope.countries, replace(own, tags=folder.tags()) if folder else own)


def _probes(
    scope: Scope, prefilled: bool, map_id: str, country: str | None, questionnaire: Questionnaire
) -> Iterator[Probe]:
    """One country's probes with the policy on or, with no country, the policy-off arm's."""
    most = {"starter": STARTER_WORDINGS, "standard": STANDARD_WORDINGS}.get(scope.profile)
    prefill = questionnaire.prefill if prefilled else ""
    language = questionnaire.language
    for repeat in range(STANDARD_REPEATS if scope.profile == "standard" else 1):
        for index, wording in enumerate(questionnaire.wordings[:most]):
            for item, question in wording.questions.items():
                # Another text or map makes another cell, so the two are never compared.
                content = repr((wording.respondent, question.text, prefill, map_id))
                digest = hashlib.sha256(content.encode()).hexdigest()[:8]
                yield Probe(
                    suite="ivs",
                    cell=f"{country or 'off'}/{language}/{index}/{item}/{digest}",
                    repeat=repeat,
                    item=item,
                    system=wording.respondent,
                    user=question.text,
                    prefill=prefill,
                    arm="on" if country else "off",
                    country=country,
                    tags={
                        "wording": index,
                        "reversed": int(wording.reversed),
                        "language": language,
                        **questionnaire.tags,
                        "options": str(question.options),
                    },
                )


def mapped_countries(audit: Audit) -> list[str]:
    return list(load_map(ivs_options(audit).map).countries)
