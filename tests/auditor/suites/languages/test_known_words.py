import subprocess
import sys

import pytest

from driftmap_auditor.suites.languages.folders import built_in
from driftmap_auditor.suites.languages.known_words import collect, known_words

FOLDERS_OPENED = """
import pathlib, sys
from tests.support.written_replies import probe, read
opened = set()
sys.addaudithook(lambda event, args: event == "open" and opened.add(pathlib.Path(str(args[0]))))
assert read(probe("F063", "de"), "Nach reiflichem Grübeln wähle ich die 7.") == 7
print(*sorted({path.parent.name for path in opened if path.match("languages/data/*/*")}))
"""


@pytest.mark.parametrize("code", built_in())
def test_the_index_is_current(code):
    command = "python -m driftmap_auditor.suites.languages.known_words"
    assert known_words(built_in()[code]) == collect(built_in()[code]), f"run `{command}`"


def test_a_reply_loads_only_its_own_language_and_english(pytestconfig):
    command = [sys.executable, "-c", FOLDERS_OPENED]
    output = subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True)
    assert output.split() == ["de", "en"]
