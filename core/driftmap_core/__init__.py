"""Settings, countries, the store and telemetry: what every other package builds on."""
