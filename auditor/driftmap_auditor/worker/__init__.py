"""The process that audits on schedule and sends alerts.

`requests`, `timetable` and `heartbeats` need only the store, so the dashboard may import them.
"""
