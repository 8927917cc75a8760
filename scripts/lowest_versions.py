"""Print a pip constraint for each dependency that is installed above the lowest version allowed."""

import tomllib
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
for requirement in map(Requirement, project["dependencies"]):
    [lowest] = [bound.version for bound in requirement.specifier if bound.operator == ">="]
    if Version(version(requirement.name)) > Version(lowest):
        print(f"{requirement.name}=={lowest}")
