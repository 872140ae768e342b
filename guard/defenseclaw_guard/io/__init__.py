"""The pipes, the agent's process and the link to the gateway."""
