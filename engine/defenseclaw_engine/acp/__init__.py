"""The Agent Client Protocol: frames, methods and the shapes that agents use."""
