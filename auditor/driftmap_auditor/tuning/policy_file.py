"""The tuned policy, as a file for someone to review."""

import io
import json
from collections.abc import Sequence
from typing import Any

from ruamel.yaml import YAML

from driftmap_auditor.tuning.results import CURRENT, NO_POLICY, Tuned
from driftmap_policies import Policy, load_policy


def tuned_policy(policy: Policy | None, tuned: Sequence[Tuned], run_id: str) -> str:
    """Countries that were not tuned keep what they get today."""
    if policy:
        content: dict[str, Any] = json.loads(policy.content)
    else:
        content = {"prompt": load_policy("cultural").prompt, "other_countries": False}
    rules = content.pop("countries", {})
    for country in tuned:
        if country["choice"] == NO_POLICY:
            rules[country["country"]] = {"enabled": False}
        elif country["choice"] != CURRENT:
            text = next(c["text"] for c in country["candidates"] if c["name"] == country["choice"])
            rules[country["country"]] = {"prompt": text}

    yaml, out = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = False, 100
    out.write(f"# Written by `driftmap tune` (run {run_id}). Review it before you deploy it.\n")
    out.writelines(f"# {country['summary']}\n" for country in tuned)
    yaml.dump(content, out)
    if rules:
        yaml.dump({"countries": rules}, out)
    return out.getvalue()
