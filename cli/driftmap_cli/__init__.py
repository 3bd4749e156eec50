"""The `driftmap` command, which wires the other packages together."""
