import re
from pathlib import Path

from driftmap_policies.errors import ErrorCode

DOCS = Path(__file__).parents[2] / "docs" / "proxy.md"


def test_the_docs_list_each_error_code_with_its_status():
    rows = re.findall(r"^\| (\d{3}[\d, ]*) \| ([^|]+) \|", DOCS.read_text(), re.MULTILINE)
    listed = {code: statuses for statuses, codes in rows for code in re.findall(r"\w+", codes)}
    assert set(listed) == set(ErrorCode) - {ErrorCode.CLIENT_CLOSED}
    for code, statuses in listed.items():
        assert str(ErrorCode(code).status) in statuses
