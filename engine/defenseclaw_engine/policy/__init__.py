"""Findings and a profile in, a verdict out."""
