"""The local service that holds credentials, policy and events."""
