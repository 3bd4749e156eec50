from tests.support.audited import audited, project  # noqa: F401
