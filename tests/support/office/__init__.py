"""A developer's surroundings, made inside the private namespaces of tests/working_day/run."""
