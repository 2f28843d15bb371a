"""Data sets, splits, preprocessing, the partial-data simulator and neighbour search."""
