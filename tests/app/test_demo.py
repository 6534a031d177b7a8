import os
import subprocess

import pytest


@pytest.mark.slow
def test_the_demo_runs_the_whole_loop_apart_from_real_data_and_the_users_modules(program, tmp_path):
    for name in ("db", "tasks", "app", "forecourt_app", "flows"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the user\\'s own module was imported')")
    settings = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    settings |= {
        "FORECOURT_HOME": str(tmp_path / "home"),
        "FORECOURT_DATABASE_URL": f"postgresql:///real?host={tmp_path}",
    }

    def forecourt(*arguments):
        return subprocess.run(
            [program, *arguments], env=settings, cwd=tmp_path, capture_output=True, text=True
        )

    try:
        demo = forecourt("demo", "--no-serve")
        assert demo.returncode == 0, demo.stderr
        assert "Traceback" not in demo.stderr
        assert "listings from http://127.0.0.1" in demo.stderr
        assert "decay" in demo.stdout
        assert "Fair price" in demo.stdout
        assert "Made-up" in demo.stdout
        assert "Made-up" in forecourt("--demo", "export", "listings").stderr
    finally:
        forecourt("down")
    assert not (tmp_path / "home/demo/postgres/data/postmaster.pid").exists()
