"""Functions that take data and return a figure, in one style."""
