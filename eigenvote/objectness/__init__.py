"""Class-free proposals: boxes that are likely to hold an object of any kind."""
