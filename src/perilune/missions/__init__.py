"""The missions, a folder each, and the bridges to and from Gymnasium."""
