"""Small programs that run on their own, with the standard library only, so that they start in a few milliseconds."""
