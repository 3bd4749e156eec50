import pytest

from driftmap_core.truncation import Truncation, truncation

FILE = b"""routes:
  one:
    upstream: {url: "http://one"}
    policy: cultural

  two:
    upstream: {url: "http://two"}
    policy: cultural
"""


def test_a_file_cut_off_at_any_byte_is_noticed():
    for size in range(1, len(FILE.rstrip())):
        assert truncation(FILE, FILE[:size]) is Truncation.LIKELY, size


def test_an_edited_file_cut_off_at_any_byte_is_doubted():
    edited = FILE.replace(b"http://one", b"http://new")
    for size in range(1, len(edited.rstrip())):
        assert truncation(FILE, edited[:size]), size


def test_a_file_that_had_an_end_marker_is_never_taken_without_it():
    assert truncation(FILE + b"...\n", b"listen: a\n" + FILE) is Truncation.LIKELY


@pytest.mark.parametrize(
    "now",
    [
        FILE,
        FILE.rstrip(),
        FILE + b"keys: {web: a}\n",
        FILE.replace(b"http://two", b"http://new"),
        FILE.removesuffix(b"cultural\n") + b"persona\n",
        FILE.removesuffix(b"cultural\n") + b"null\n",
        FILE.partition(b"  two")[0] + b"...\n",
    ],
)
def test_ordinary_edits_are_not_doubted(now):
    assert truncation(FILE, now) is Truncation.NONE
