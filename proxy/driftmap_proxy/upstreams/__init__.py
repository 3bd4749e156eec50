"""The kinds of upstream, each behind the interface in `base.py`."""
