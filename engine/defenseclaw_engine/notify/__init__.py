"""Which events someone is told of, how they are grouped, and how a message reaches a service."""
