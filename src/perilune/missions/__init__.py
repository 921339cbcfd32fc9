"""The missions, a folder each."""
