"""Penalties as the kernels take them: their values and proximal operators."""
