"""All that the guard shares with the gateway. Light to import."""
