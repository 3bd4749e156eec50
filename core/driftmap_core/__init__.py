"""Settings, countries, the store and telemetry, shared by all other packages."""
