"""Languages as data folders: what the suites ask in each, and the words that replies are read by."""
