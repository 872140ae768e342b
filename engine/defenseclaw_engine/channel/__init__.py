"""The sealed connection between a guard and its gateway. Light to import."""
