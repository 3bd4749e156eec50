"""Tests whether a few replies are like those that the bot gave before. No I/O."""
