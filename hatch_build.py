"""Adds Kingfisher to what is installed, on a machine for which it has a wheel.

No dependency marker tells glibc from musl, and to build Kingfisher takes Rust and a C++ toolchain.
"""

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

WHEELS = {
    f"{system}_{chip}"
    for system in ("manylinux_2_28", "macosx_11_0")
    for chip in ("x86_64", "aarch64", "arm64")
}


class AddKingfisher(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        if not WHEELS.isdisjoint(platform_tags()):
            build_data["dependencies"] += self.metadata.core.optional_dependencies["kingfisher"]
