"""Losses as the kernels take them: their values, slopes and proximal operators."""
