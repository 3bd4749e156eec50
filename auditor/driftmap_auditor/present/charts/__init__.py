"""Charts that belong to no suite."""
