"""What to confine an agent to, and the mechanisms that can do it."""
