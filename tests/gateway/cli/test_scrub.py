import subprocess

import pytest

from tests.support.process import NYMGATE, clean_environment


@pytest.fixture
def scrub(tmp_path):
    def scrub(*arguments, stdin=b""):
        command = [NYMGATE, "scrub", *arguments]
        return subprocess.run(
            command, input=stdin, capture_output=True, cwd=tmp_path, env=clean_environment()
        )

    return scrub


def test_standard_input_goes_to_standard_output(scrub):
    done = scrub("--profile", "strict", stdin=b"Please pay Ilse Varga $500.\r\n")
    assert (done.stdout, done.stderr) == (b"Please pay <PERSON> <AMOUNT>.\r\n", b"")


def test_piped_json_lines_stay_json(scrub):
    assert scrub(stdin=b'{"phone": 4155550132}\n').stdout == b'{"phone": "<PHONE>"}\n'


def test_a_file_can_replace_itself_and_keeps_its_mark_and_mode(scrub, tmp_path):
    path = tmp_path / "people.CSV"
    path.write_text("\ufeffphone;plan\n4155550132;gold\n")
    path.chmod(0o600)
    assert scrub(path, "-o", path).returncode == 0
    assert path.read_text() == "\ufeffphone;plan\n<PHONE>;gold\n"
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'"a@b.example"\n' * 500 + b"{oops\n", b"line 501 is not JSON"),
        ('"é"'.encode("latin-1"), b"save it as UTF-8"),
        ('"a@b.example"'.encode("utf-16-le"), b"UTF-16"),
    ],
    ids=["broken", "latin-1", "utf-16"],
)
def test_a_failure_names_its_cause_and_leaves_the_file(scrub, tmp_path, content, cause):
    path = tmp_path / "rows.jsonl"
    path.write_bytes(content)
    done = scrub(path, "-o", path)
    assert done.returncode == 1
    assert cause in done.stderr
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], content)


def test_the_configured_policy_applies(scrub, tmp_path):
    (tmp_path / "nymgate.toml").write_text(
        '[redaction]\nallow = ["help@corp.example"]\ndeny = {PROJECT = ["moonshot"]}\n'
    )
    done = scrub(stdin=b"mail help@corp.example or a@corp.example on moonshot")
    assert done.stdout == b"mail help@corp.example or <EMAIL> on <PROJECT>"


def test_with_redaction_off_nothing_passes_for_scrubbed(scrub, tmp_path):
    (tmp_path / "nymgate.toml").write_text('[redaction]\nprofile = "off"\n')
    done = scrub(stdin=b"a@corp.example")
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"--profile" in done.stderr
