"""Explains a solution, and checks users' losses, penalties and solvers."""
