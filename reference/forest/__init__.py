"""The Hough forest (Hu, Wei and Zhang, section 3)."""
