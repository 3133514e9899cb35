"""What the cells of a column mean: numbers, times, or the codes of a transformation."""
