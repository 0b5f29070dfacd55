"""Debian's source packages, fetched without changing the system's own list of sources."""

import subprocess
import tarfile
from pathlib import Path


def fetch(package: str, folder: Path) -> Path:
    """Gives the root of the unpacked source, which is kept for the next run."""
    root = folder / package
    if not root.exists():
        downloads = folder / "apt"
        (downloads / "partial").mkdir(parents=True, exist_ok=True)
        targets = subprocess.check_output(
            ["apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main"],
            text=True)
        lines = sorted({line for line in targets.splitlines() if "debian" in line})
        (folder / "sources.list").write_text("\n".join(lines) + "\n")
        apt = ["apt-get", "-qq", "-o", f"Dir::Etc::SourceList={folder / 'sources.list'}",
               "-o", "Dir::Etc::SourceParts=-", "-o", f"Dir::State::Lists={downloads}",
               "-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache="]
        subprocess.run([*apt, "update"], check=True)
        files = subprocess.check_output([*apt, "source", "--print-uris", package], text=True)
        uri, name, _, digest = next(line.split() for line in files.splitlines() if ".orig." in line)
        subprocess.run(["/usr/lib/apt/apt-helper", "-qq", "download-file", uri.strip("'"),
                        folder / name, digest], check=True)
        with tarfile.open(folder / name) as archive:
            archive.extractall(folder / "unpacking")
        (folder / "unpacking").rename(root)
    top, = root.iterdir()
    return top
