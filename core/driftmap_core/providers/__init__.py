"""What providers send back, read in the same way by the proxy and the auditor."""
