"""The only code that calls the steps in order."""
