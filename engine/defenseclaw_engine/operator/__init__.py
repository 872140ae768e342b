"""What an operator does with bindings and policy. The CLI and the console only present it."""
