"""What is pinned for a launch, and whether it still holds. Also starts the gateway's process."""
