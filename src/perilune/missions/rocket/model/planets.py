"""The `[planet]` table: Earth, the Moon, Mars, or a planet given by numbers."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from perilune.core.settings import Settings
from perilune.physics.atmosphere import Air, exponential, us_1976

KNOWN: dict[str, dict[str, Any]] = {
    "earth": {"radius_m": 6_371_000, "mu_m3_s2": 3.986004418e14, "spin_rad_s": 7.292115e-5}
    | {"atmosphere": "us1976"},
    "moon": {"radius_m": 1_738_090, "mu_m3_s2": 4.902778e12, "spin_rad_s": 2.6617e-6},
    "mars": {"radius_m": 3_396_190, "mu_m3_s2": 4.282837e13, "spin_rad_s": 7.088218e-5}
    | {
        "atmosphere": "exponential",
        "density_kg_m3": 0.02,
        "scale_height_m": 11_100,
        "sound_m_s": 240,
    },
}


class Planet(Settings):
    name: str = "custom"  # a known name fills in what is not given
    radius_m: float = Field(ge=1000, le=1e9)
    mu_m3_s2: float | None = Field(None, gt=0)
    surface_gravity_m_s2: float | None = Field(None, gt=0, le=1000)  # in place of mu_m3_s2
    rotates: bool = False
    spin_rad_s: float = Field(0.0, ge=-1e-3, le=1e-3)
    atmosphere: Literal["none", "us1976", "exponential"] = "none"
    # Of an exponential atmosphere.
    density_kg_m3: float = Field(1.225, gt=0, le=100)
    scale_height_m: float = Field(8500.0, ge=100, le=1e6)
    sound_m_s: float = Field(340.0, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        name = str(given.get("name", "custom")).strip().lower()
        gravity_keys = {"mu_m3_s2", "surface_gravity_m_s2"} & given.keys()
        if name not in KNOWN and not ("radius_m" in given and gravity_keys):
            raise ValueError(f"name one of {', '.join(KNOWN)}, or give radius_m and mu_m3_s2.")
        known = dict(KNOWN.get(name, {}))
        if "surface_gravity_m_s2" in given:
            known.pop("mu_m3_s2", None)
        return known | given

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.mu_m3_s2 is None) == (self.surface_gravity_m_s2 is None):
            raise ValueError("give one of mu_m3_s2 and surface_gravity_m_s2.")
        if self.rotates and not self.spin_rad_s:
            raise ValueError("a planet that rotates needs spin_rad_s.")
        if not 1e-3 <= (gravity_m_s2 := self.mu / self.radius_m**2) <= 1000:
            raise ValueError(
                f"its surface gravity would be {gravity_m_s2:.3g} m/s². Are its units m and s?"
            )
        return self

    def idle_settings(self) -> dict[str, str]:
        idle = {} if self.rotates else {"spin_rad_s": "planet.rotates is false"}
        if self.atmosphere != "exponential":
            why = 'planet.atmosphere is not "exponential"'
            idle |= dict.fromkeys(("density_kg_m3", "scale_height_m", "sound_m_s"), why)
        return {f"planet.{key}": why for key, why in idle.items() if self.is_changed(key)}

    def is_changed(self, dotted: str) -> bool:
        """A known planet's own figures are its defaults."""
        known = KNOWN.get(self.name.strip().lower(), {})
        return (
            getattr(self, dotted) != known[dotted]
            if dotted in known
            else super().is_changed(dotted)
        )

    @property
    def has_air(self) -> bool:
        return self.atmosphere != "none"

    @property
    def mu(self) -> float:
        return self.mu_m3_s2 or (self.surface_gravity_m_s2 or 0.0) * self.radius_m**2

    def air(self, altitude_m: Any) -> Air:
        if self.atmosphere == "us1976":
            return us_1976(altitude_m)
        return exponential(altitude_m, self.density_kg_m3, self.scale_height_m, self.sound_m_s)
