"""Datasets, their readers, and the examples that the trainers see."""
