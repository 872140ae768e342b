"""The sandbox's only ways out: the proxy, the loopback ports and the ssh agent."""
