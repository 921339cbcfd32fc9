"""Cross a field of bodies that attract the ship and each other. Units are the field's own."""
