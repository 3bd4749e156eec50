"""From a raw reply to an outcome and a value."""
