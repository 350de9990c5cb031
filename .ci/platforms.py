"""Checks that the dependencies resolve to wheels on each common machine. Nothing is installed."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

# Name: uv's platform, the version of macOS, and the optional packages that the machine must get.
MACHINES = {
    "Linux": ("x86_64-manylinux_2_28", None, {"torch", "onnxruntime", "mip"}),
    "ARM Linux": ("aarch64-manylinux_2_28", None, {"torch", "onnxruntime", "mip"}),
    "Windows": ("x86_64-pc-windows-msvc", None, {"torch", "onnxruntime", "mip"}),
    "macOS 15": ("aarch64-apple-darwin", 15, {"torch", "onnxruntime", "mip"}),
    "macOS 14": ("aarch64-apple-darwin", 14, {"torch", "onnxruntime"}),
    "macOS 13": ("aarch64-apple-darwin", 13, {"torch", "onnxruntime"}),
    "Intel macOS 15": ("x86_64-apple-darwin", 15, {"mip"}),
    "Intel macOS 13": ("x86_64-apple-darwin", 13, set()),
}


def wanted(platform: str, macos: int | None) -> list[Requirement]:
    """The requirements whose markers hold. One reads the kernel's version, which uv does not model."""
    processor = platform.partition("-")[0]
    markers = {"sys_platform": "linux", "platform_machine": processor, "platform_version": "#1 SMP"}
    if "windows" in platform:
        markers = {"sys_platform": "win32", "platform_machine": "AMD64", "platform_version": "10.0.26100"}
    elif macos:
        markers = {
            "sys_platform": "darwin",
            "platform_machine": processor.replace("aarch64", "arm64"),
            "platform_version": f"Darwin Kernel Version {macos + 9}.6.0: Mon Jul 29 21:14:30 PDT 2024",
        }
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    requirements = map(Requirement, project["dependencies"])
    return [each for each in requirements if not each.marker or each.marker.evaluate(markers)]


def problem(platform: str, macos: int | None, expected: set[str]) -> str | None:
    requirements = wanted(platform, macos)
    if lacking := expected - {each.name for each in requirements}:
        return f"the markers leave out {', '.join(sorted(lacking))}"
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--python-platform", platform]
    # unidic-lite is data alone, and is published only as source.
    command += ["--only-binary", ":all:", "--no-binary", "unidic-lite"]
    lines = "\n".join(f"{each.name}{each.specifier}" for each in requirements)
    environment = os.environ | ({"MACOSX_DEPLOYMENT_TARGET": f"{macos}.0"} if macos else {})
    done = subprocess.run(command, input=lines, env=environment, capture_output=True, text=True)
    return done.stderr if done.returncode else None


if __name__ == "__main__":
    problems = {name: problem(*machine) for name, machine in MACHINES.items()}
    for name, found in problems.items():
        print(f"{name}: {found or 'resolves'}")
    sys.exit(any(problems.values()))
