"""Objectness from normed gradients (Hu, Wei and Zhang, section 2)."""
