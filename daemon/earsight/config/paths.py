"""Where things are stored: all under `EARSIGHT_HOME`, or else in the XDG folders."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs


@dataclass(frozen=True)
class Paths:
    config_dir: Path
    data_dir: Path

    @classmethod
    def from_environment(cls) -> Self:
        if home := os.environ.get("EARSIGHT_HOME"):
            folder = Path(home).expanduser().absolute()
            return cls(folder, folder)
        return cls(
            platformdirs.user_config_path("earsight"), platformdirs.user_data_path("earsight")
        )

    @property
    def config(self) -> Path:
        return self.config_dir / "config.toml"

    @property
    def environment(self) -> Path:
        return self.config_dir / "environment"

    @property
    def skills(self) -> Path:
        return self.config_dir / "skills"

    @property
    def token(self) -> Path:
        return self.data_dir / "token"

    @property
    def address(self) -> Path:
        """Holds the URL of the running daemon, which locks it for as long as it runs."""
        return self.data_dir / "address"

    @property
    def certificate(self) -> Path:
        return self.data_dir / "https.pem"

    @property
    def database(self) -> Path:
        return self.data_dir / "earsight.db"

    @property
    def privacy(self) -> Path:
        return self.data_dir / "privacy"

    @property
    def workspace(self) -> Path:
        return self.data_dir / "workspace"


def bundled(name: str) -> Path:
    """A top-level folder of the project: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    packed = package / "bundled" / name
    return packed if packed.is_dir() else package.parents[1] / name
