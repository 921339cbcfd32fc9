"""Physics that missions share: vectors, gravity among many bodies, and a rigid body."""
