"""How often the drift test pages falsely, what it catches, and whom it blames."""
