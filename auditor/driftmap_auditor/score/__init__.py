"""From answers to the result of a run."""
