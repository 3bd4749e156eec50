from tests.support.recorded import _original, _original_bundle, bundle, empty, filled, record  # noqa: F401
