"""Training and running the Hough forest detectors."""
