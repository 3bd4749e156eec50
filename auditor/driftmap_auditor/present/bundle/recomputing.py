"""Running each suite's recomputation on a bundle's records."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from driftmap_auditor.model.recomputation import Method, Recomputed, Record
from driftmap_auditor.suites import find_suite, loaded_suites
from driftmap_core.errors import ConfigError

NOT_INSTALLED = "not installed, or fails to load"
NO_METHOD = "the suite gives no recomputation"
NO_REFERENCE = "the bundle was made without the suite installed"


def reference_data() -> Record:
    """The content of `reference.json`: each suite's data under `suites`.

    Release 0.1.0 wrote and reads the same keys at the top level, so they stand there too.
    """
    by_suite = {s.name: s.recomputation.reference() for s in loaded_suites() if s.recomputation}
    merged = {key: data[key] for data in reversed(by_suite.values()) for key in data}
    return merged | {"suites": by_suite}


class Recomputer:
    def __init__(self, reference: Record) -> None:
        self._reference = reference
        self.skipped: dict[str, set[str]] = defaultdict(set)
        """By reason, the suites whose scores were not recomputed."""

    def recompute(
        self, seal: Record, body: Record, probes: Sequence[Record], contexts: Record
    ) -> Iterator[Recomputed]:
        """Each figure that the result states for these suites, beside its recomputation."""
        for suite, context in contexts.items():
            if (method := self._method(suite, seal)) is None:
                continue
            counted = [
                probe
                for probe in probes
                if probe["suite"] == suite and not probe["confirming"]
                if probe["outcome"] != "error"
            ]
            found = method(body[suite], counted, context, self._reference_of(suite))
            yield from (each for each in found if each.stated is not None)

    def _reference_of(self, suite: str) -> Record:
        by_suite: Record | None = self._reference.get("suites")
        return self._reference if by_suite is None else by_suite[suite]

    def _method(self, name: str, seal: Record) -> Method | None:
        # A seal of release 0.1.0 has one number for all suites.
        number = seal["methods"].get(name) if "methods" in seal else seal["scoring"]
        if (suite := find_suite(name)) is None:
            reason = NOT_INSTALLED
        elif suite.recomputation is None or number is None:
            reason = NO_METHOD
        elif name not in self._reference.get("suites", [name]):
            reason = NO_REFERENCE
        elif number in suite.recomputation.methods:
            return suite.recomputation.methods[number]
        else:
            raise ConfigError(
                f"the bundle was scored by method {number} of the suite `{name}`, which the "
                "installed version lacks: upgrade to check it"
            )
        self.skipped[reason].add(name)
        return None

    def cautions(self) -> list[str]:
        return [
            f"The scores of {', '.join(sorted(names))} were not recomputed ({reason}). "
            "Their records were checked against the chain."
            for reason, names in self.skipped.items()
        ]
