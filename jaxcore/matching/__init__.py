"""The default eigenspace detector: candidates from a few eigenimages, then a robust fit at each."""
