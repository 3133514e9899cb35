"""What tells a wrong record from a real event."""
