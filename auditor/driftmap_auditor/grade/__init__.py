"""The step between asking and scoring: grades from several replies, or from a judge."""
