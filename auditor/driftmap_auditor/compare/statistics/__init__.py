"""The drift test: estimates, significance, screening and confirmation."""
