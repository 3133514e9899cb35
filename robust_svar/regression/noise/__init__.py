"""What ordinary noise may do: change its spread, have a long tail, hide a curve, or take few values."""
