"""For each method, facts that either backend must obey without reference to the other."""
