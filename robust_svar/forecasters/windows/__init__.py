"""Convex fits over all the windows of some series, without writing the windows out."""
