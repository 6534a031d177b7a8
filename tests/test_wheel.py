import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(shutil.which("uv") is None, reason="There is no uv on the PATH.")
def test_the_wheel_holds_every_file_of_the_packages_and_nothing_else(tmp_path):
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        shipped = {Path(name) for name in archive.namelist() if ".dist-info/" not in name}
    packages = {marker.parent for marker in ROOT.glob("*/__init__.py")} - {ROOT / "benchmarks"}
    paths = (path for package in packages for path in package.rglob("[!.]*"))
    assert shipped == {
        path.relative_to(ROOT) for path in paths if path.is_file() and "__pycache__" not in path.parts
    }
    assert {path.suffix for path in shipped} >= {".html", ".css", ".js", ".svg", ".toml", ".yaml"}
    assert Path("migrations/versions/0001_first_schema.py") in shipped
