"""Where things are in a bundle, in format 1."""

FORMAT = 1
MANIFEST = "manifest.json"
SIGNATURE = "manifest.sig"
REPORT = "report.html"
CHAIN = "chain.jsonl"
REFERENCE = "reference.json"


def rows_file(kind: str) -> str:
    return f"{kind}.jsonl"


def probes_file(run: str) -> str:
    return f"runs/{run}/probes.jsonl"


def revision_file(run: str, revision: int) -> str:
    return f"runs/{run}/revision-{revision}.json"
