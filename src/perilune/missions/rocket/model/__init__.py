"""The rocket and its world, whatever its goal."""
