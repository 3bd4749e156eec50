"""The evidence bundle: writing one, and verifying one."""
