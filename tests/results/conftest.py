import pytest
from click.testing import CliRunner

from mangekyo.cli.main import main


@pytest.fixture(autouse=True)
def _own_folders(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture
def mk():
    """Runs a command in this process, and holds it to an exit code and to no traceback."""

    def run(*arguments, code=0, **options):
        done = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False, **options)
        assert done.exit_code == code, done.output
        return done

    return run
