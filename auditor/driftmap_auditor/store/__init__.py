"""Queries of runs, budgets and coverage."""
