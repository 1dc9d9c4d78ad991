"""Builds a program against this checkout, with a user's default release settings."""

import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WORK = ROOT / "target" / "columns"


def build(name: str, source: str) -> Path:
    """Returns the executable."""
    WORK.mkdir(parents=True, exist_ok=True)
    (WORK / f"{name}.rs").write_text(source, encoding="utf-8")
    manifest = f"""[package]
name = "columns"
edition = "2024"
[[bin]]
name = "{name}"
path = "{name}.rs"
[dependencies]
fastrand = "2"
matchregex = {{ path = "../../runtime" }}
[workspace]
"""
    (WORK / "Cargo.toml").write_text(manifest, encoding="utf-8")
    subprocess.run(["cargo", "build", "--quiet", "--release", "--target-dir", "."], cwd=WORK, check=True)
    return WORK / "release" / name
