"""The cause of a finding, its details and its wording."""
