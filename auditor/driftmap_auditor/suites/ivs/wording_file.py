"""A user's own questions, from `audit.ivs.wording`."""

from pathlib import Path

from driftmap_auditor.suites.ivs.wordings import Questionnaire
from driftmap_core.errors import ConfigError


def read_wording_file(path: Path) -> Questionnaire:
    raise ConfigError(f"{path}: wording files are not supported yet")
