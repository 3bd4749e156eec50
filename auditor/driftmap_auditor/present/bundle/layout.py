"""Where things are in a bundle. Format 2 has the files of format 1, with the large ones in gzip."""

from dataclasses import dataclass

FORMATS = (1, 2)
FORMAT = 2
MANIFEST = "manifest.json"
SIGNATURE = "manifest.sig"
REPORT = "report.html"
GZIP = ".gz"


@dataclass(frozen=True)
class Layout:
    format: int

    @property
    def chain(self) -> str:
        return self._large("chain.jsonl")

    @property
    def reference(self) -> str:
        return self._large("reference.json")

    def rows(self, kind: str) -> str:
        name = f"{kind}.jsonl"
        return self._large(name) if kind == "sentinel_checks" else name

    def probes(self, run: str) -> str:
        return self._large(f"runs/{run}/probes.jsonl")

    def revision(self, run: str, revision: int) -> str:
        return self._large(f"runs/{run}/revision-{revision}.json")

    def _large(self, name: str) -> str:
        return name if self.format == 1 else name + GZIP
