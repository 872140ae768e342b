"""`defenseclaw doctor`: tries what a guarded launch needs, and names each fix."""
