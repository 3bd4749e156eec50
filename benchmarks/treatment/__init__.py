"""How often the treatment suite finds a planted gap, and how often one that is not there."""
