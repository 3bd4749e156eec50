"""The types that the steps of an audit share. No I/O."""
