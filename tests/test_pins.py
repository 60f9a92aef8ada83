from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

CONSTRAINTS = Path(__file__).parent.parent / "constraints.txt"


def test_every_pinned_package_installs_on_the_oldest_supported_python():
    # A pin made on a later 3.11 can stop `make install` on Debian 12, which has 3.11.2.
    pinned = {canonicalize_name(Requirement(line).name) for line in CONSTRAINTS.read_text().splitlines()}
    needs = {
        package.name: SpecifierSet(package.metadata.get("Requires-Python") or "")
        for package in distributions()
        if canonicalize_name(package.name) in pinned
    }

    assert "Flask" in needs
    assert [name for name, python in needs.items() if "3.11.0" not in python] == []
