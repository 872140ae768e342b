"""Ships events to an OpenTelemetry endpoint, from a process of its own so that it can never slow a verdict."""
