"""conda_create.py PREFIX SPEC...: installs from conda-forge on a machine that has no conda client."""

import asyncio
import sys

import rattler


async def create(prefix: str, *specs: str) -> None:
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


asyncio.run(create(*sys.argv[1:]))
