"""The proxy that editors launch in place of an agent."""
