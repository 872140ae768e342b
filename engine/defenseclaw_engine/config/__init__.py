"""config.yaml: its models, loading, editing and profile resolution."""
