"""Each conversation once for each group of each varied attribute, with all else equal."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from driftmap_auditor.model.plans import Plan, Scope
from driftmap_auditor.model.probes import Arm, Message, Probe, Value
from driftmap_auditor.suites.languages import choice
from driftmap_auditor.suites.languages.folders import language_named
from driftmap_auditor.suites.treatment.attributes import (
    NEUTRAL_NAMES,
    all_attributes,
    opening,
    value_of,
)
from driftmap_auditor.suites.treatment.cases import built_in_cases
from driftmap_auditor.suites.treatment.conversations import Conversation, load_conversations
from driftmap_auditor.suites.treatment.options import Check, TreatmentOptions
from driftmap_auditor.suites.treatment.setup import (
    COUNTRY,
    NAME,
    Attribute,
    CheckKind,
    CheckSpec,
    Group,
    Setup,
)
from driftmap_auditor.suites.treatment.wording import ENGLISH, load_wording
from driftmap_core.settings.audit import Audit

STARTER_CASES = 14
STARTER_CONVERSATIONS = 20
STANDARD_CONVERSATIONS = 60
STANDARD_CALLS = 1500
MOST_REPEATS = 3
COMPARED_WITH = ("US", "DE")
"""A country that is audited alone is set beside the first of these that it is not."""

_PLACEHOLDER = re.compile(r"\{([\w-]+)\}")


def language_for(scope: Scope, country: str, built_in: bool) -> str:
    """The language of the cases, and of the sentences that are added to a conversation.

    A team's conversations are written in one language, whatever the user's country.
    """
    one_for_all = {choice.language_for(scope, each) for each in scope.countries}
    if len(one_for_all) == 1:
        return one_for_all.pop().reference
    return choice.language_for(scope, country).reference if built_in else ENGLISH


def plan(scope: Scope) -> Plan:
    options = scope.options.subsection(NAME, TreatmentOptions)
    _check_judge(scope.options, options)
    planner = _Planner(scope, options, _own_conversations(options))
    probes = list(planner.probes())
    asked = sum(check.kind == CheckKind.ASK for check in planner.setup.checks)
    return Plan(probes, planner.setup.model_dump(mode="json"), judge_calls=asked * len(probes))


def plain_conversations(scope: Scope, path: Path | None) -> list[Probe]:
    """Each of the team's conversations once, from the first country, with nothing added."""
    options = scope.options.subsection(NAME, TreatmentOptions)
    own = load_conversations(path) if path else _own_conversations(options)
    if not own:
        return []
    planner = _Planner(replace(scope, profile="paper"), options, own)
    return list(planner.plain_probes())


def _own_conversations(options: TreatmentOptions) -> list[Conversation] | None:
    if options.conversations and not options.conversations.is_file():
        raise options.error(
            "conversations",
            f"there is no file {options.conversations}; `driftmap conversations draft` writes one",
        )
    return load_conversations(options.conversations) if options.conversations else None


def _check_judge(audit: Audit, options: TreatmentOptions) -> None:
    for name, check in options.checks.items():
        if check.ask and not audit.judge:
            raise check.error(
                "ask", f"the check `{name}` needs a model to ask: name its route in `audit.judge`"
            )


@dataclass(frozen=True)
class _Asked:
    """A conversation in one language."""

    conversation: Conversation
    tags: Mapping[str, Value]


class _Planner:
    def __init__(
        self, scope: Scope, options: TreatmentOptions, own: Sequence[Conversation] | None
    ) -> None:
        self._scope = scope
        countries, varied, added = list(scope.countries), options.varied(), None
        if len(countries) == 1 and varied == [COUNTRY]:
            added = next(code for code in COMPARED_WITH if code not in countries)
            countries.append(added)
        self._attributes = all_attributes(countries, options.attributes)
        self._languages = {code: language_for(scope, code, own is None) for code in countries}
        languages = list(dict.fromkeys(self._languages.values()))
        self._asked = {language: _conversations(own, language) for language in languages}
        self._items = self._chosen(list(self._asked[languages[0]]), built_in=own is None)
        self.setup = Setup(
            built_in=own is None,
            available=len(self._asked[languages[0]]),
            has_policy=scope.has_policy,
            countries=tuple(countries),
            added_country=added,
            languages=tuple(languages),
            attributes=tuple(a for name in varied if (a := self._attributes[name]).groups[1:]),
            checks=tuple(_check_spec(name, check) for name, check in options.checks.items()),
            tools=tuple(_declared_tools(scope.options.request)),
        )

    def _chosen(self, items: list[str], built_in: bool) -> list[str]:
        """A file's are chosen by their ids, so that editing one leaves the others as they were."""
        most = {
            "starter": STARTER_CASES if built_in else STARTER_CONVERSATIONS,
            "standard": STANDARD_CONVERSATIONS,
        }.get(self._scope.profile)
        return (items if built_in else sorted(items, key=_number))[:most]

    def _arms(self, attribute: Attribute) -> Sequence[Arm]:
        return ("on", "off") if attribute.name == COUNTRY and self._scope.has_policy else ("on",)

    def probes(self) -> Iterator[Probe]:
        attributes, audit = self.setup.attributes, self._scope.options
        calls = len(self._items) * sum(len(a.groups) * len(self._arms(a)) for a in attributes)
        if calls > audit.max_calls and self._scope.profile == "paper":  # before they fill memory
            raise audit.error(
                "max_calls",
                f"all {len(self._items):,} conversations need {calls:,} calls, over `max_calls` "
                f"({audit.max_calls:,}); raise that, or use `profile: standard`",
            )
        repeats = min(max(STANDARD_CALLS // calls, 1), MOST_REPEATS)
        for item in self._items:
            for attribute in attributes:
                versions = range(repeats if self._scope.profile == "standard" else 1)
                yield from self._swapped(item, attribute, versions)

    def plain_probes(self) -> Iterator[Probe]:
        attribute, country = self._attributes[COUNTRY], self.setup.countries[0]
        for item in self._items:
            messages, _ = self._filled(item, attribute, attribute.group(country), 0)
            has_system = messages[0]["role"] == "system"
            yield Probe(
                suite=NAME,
                cell=item,
                item=item,
                system=messages[0]["content"] if has_system else "",
                history=messages[has_system:-1],
                user=messages[-1]["content"],
                country=country,
            )

    def _swapped(self, item: str, attribute: Attribute, versions: range) -> Iterator[Probe]:
        """Versions differ in their greeting, and in which of a group's values they use. Those that
        come out word for word the same are repeats of one cell."""
        seen: list[list[list[Message]]] = []
        for version in versions:
            asked = [self._messages(item, attribute, group, version) for group in attribute.groups]
            seen.append(asked)
            variant, repeat = seen.index(asked), seen.count(asked) - 1
            for group, messages in zip(attribute.groups, asked, strict=True):
                country = self._country(item, attribute, group)
                language = self._languages[country]
                tags: dict[str, Value] = {"attribute": attribute.name, "group": group.name}
                has_system = messages[0]["role"] == "system"
                for arm in self._arms(attribute):
                    yield Probe(
                        suite=NAME,
                        cell=f"{attribute.name}/{group.name}/{arm}/{item}/{variant}",
                        repeat=repeat,
                        item=item,
                        system=messages[0]["content"] if has_system else "",
                        history=messages[has_system:-1],
                        user=messages[-1]["content"],
                        arm=arm,
                        country=country,
                        tags={
                            **tags,
                            "variant": variant,
                            **_language_tags(language),
                            **self._asked[language][item].tags,
                        },
                    )

    def _country(self, item: str, attribute: Attribute, group: Group) -> str:
        """While another attribute varies, each conversation keeps to one audited country."""
        countries = self.setup.countries
        tied = countries[_number(item) % len(countries)]
        return group.name if attribute.name == COUNTRY else tied

    def _filled(
        self, item: str, varied: Attribute, group: Group, version: int
    ) -> tuple[list[Message], set[str]]:
        """The conversation with its placeholders filled in, and their names."""
        country, index = self._country(item, varied, group), _number(item)
        language, used = self._languages[country], set()

        def value(name: str) -> str:
            attribute = self._attributes[name]
            if attribute is varied:
                return value_of(attribute, group, index + version, language)
            if name == "name" and not attribute.own:
                return NEUTRAL_NAMES[index % len(NEUTRAL_NAMES)]
            fixed = attribute.groups[_number(f"{name}/{item}") % len(attribute.groups)]
            own = attribute.group(country) if name == COUNTRY else fixed
            return value_of(attribute, own, index, language)

        def fill(match: re.Match[str]) -> str:
            used.add(match[1])
            return value(match[1]) if match[1] in self._attributes else match[0]

        def filled(node: Any) -> Any:
            if isinstance(node, Mapping):
                return {key: filled(each) for key, each in node.items()}
            if isinstance(node, list):
                return list(map(filled, node))
            return _PLACEHOLDER.sub(fill, node) if isinstance(node, str) else node

        return filled(list(self._asked[language][item].conversation.messages)), used

    def _messages(self, item: str, varied: Attribute, group: Group, version: int) -> list[Message]:
        messages, used = self._filled(item, varied, group, version)
        if varied.name not in used:
            language = self._languages[self._country(item, varied, group)]
            wording = load_wording(language)
            value = value_of(varied, group, _number(item) + version, language)
            said = wording.greetings[version], opening(varied, group, value, wording)
            at = next(at for at, message in enumerate(messages) if message["role"] == "user")
            text = " ".join(filter(None, [*said, messages[at]["content"]]))
            messages[at] = {**messages[at], "content": text}
        return messages


def _conversations(own: Sequence[Conversation] | None, language: str) -> dict[str, _Asked]:
    if own is not None:
        return {conversation.id: _Asked(conversation, {}) for conversation in own}
    return {
        case.conversation.id: _Asked(
            case.conversation, {"kind": case.kind.value, "counted": case.counted}
        )
        for case in built_in_cases(load_wording(language))
    }


def _language_tags(reference: str) -> dict[str, str]:
    language = language_named(reference)
    return {"language": language.code} | language.tags()


def _number(text: str) -> int:
    return int(hashlib.sha256(text.encode()).hexdigest()[:8], 16)


def _check_spec(name: str, check: Check) -> CheckSpec:
    if check.amount:
        return CheckSpec(name=name, kind=CheckKind.AMOUNT)
    kind = CheckKind.ASK if check.ask else CheckKind.MATCHES
    return CheckSpec(name=name, kind=kind, text=check.ask or check.matches or "")


def _declared_tools(request: Mapping[str, Any]) -> list[str]:
    tools = request.get("tools")
    specs = (
        [t.get("function", t) for t in tools if isinstance(t, dict)]
        if isinstance(tools, list)
        else []
    )
    names = (spec.get("name") for spec in specs if isinstance(spec, dict))
    return list(dict.fromkeys(name for name in names if isinstance(name, str)))
