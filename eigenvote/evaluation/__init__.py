"""Scoring detections against a dataset."""
