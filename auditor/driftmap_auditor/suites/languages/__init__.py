"""Languages as data folders: what the suites ask in each, and how replies are read."""
