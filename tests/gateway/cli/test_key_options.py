import pytest
from typer.testing import CliRunner

from nymgate.cli.keys import app


@pytest.mark.parametrize(
    ("options", "culprit"),
    [
        (["--days", "inf"], "--days"),
        (["--days", "0"], "--days"),
        (["--admin", "--model", "answer"], "--model"),
        (["--root", "--user", "ana"], "--user"),
    ],
)
def test_a_key_that_could_not_work_as_asked_is_not_made(options, culprit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    result = CliRunner().invoke(app, ["create", "app", *options])

    assert result.exit_code == 2
    assert culprit in result.output
    assert not list(tmp_path.iterdir())
