"""Robust eigenspace detection (Dahyot, Charbonnier and Heitz)."""
