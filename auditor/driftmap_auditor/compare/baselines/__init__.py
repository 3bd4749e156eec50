"""Baselines in the store and in exported files."""
