"""The least-propellant ascent or landing. These modules need CasADi."""
