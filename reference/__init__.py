"""The two papers in plain NumPy: one short function to an equation."""
