"""What records each finished request: metrics, traces and the traffic log."""
