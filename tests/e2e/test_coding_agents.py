"""Claude Code and Codex edit a file through the gateway, and its secret stays at home."""

import re
import shutil

import pytest

from tests.support import coding_agents
from tests.support.exchange import Reply, ToolCall, strings
from tests.support.process import dead_end
from tests.support.samples import EMAIL, TOKEN

TASK = "In settings.py, rename GITHUB_TOKEN to DEPLOY_TOKEN."
BEFORE = f'OWNER = "{EMAIL}"\nGITHUB_TOKEN = "{TOKEN}"\n'
AFTER = BEFORE.replace("GITHUB_TOKEN", "DEPLOY_TOKEN")


def needs(program):
    reason = f"{program} is not installed: source .ci/install-tools"
    return pytest.mark.skipif(not shutil.which(program), reason=reason)


def edited_line(request):
    """The line as the model was shown it, and as the model would have it."""
    [line] = re.findall(r'GITHUB_TOKEN = ".+"', "\n".join(strings(request.json)))[-1:]
    return line, line.replace("GITHUB_TOKEN", "DEPLOY_TOKEN")


def step(name, arguments, **options):
    return Reply("On it.", [ToolCall(name, arguments, **options)], thinking="One step at a time.")


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "project").mkdir()
    path = tmp_path / "project" / "settings.py"
    path.write_text(BEFORE)
    return path


@pytest.fixture
def edit_with(start_gateway, default_config, provider, settings, tmp_path):
    """Runs an agent, which asks for a model by a name that it knows, served by that provider."""

    def run(agent, model, provider_name):
        providers = dict.fromkeys(default_config["providers"]) | {
            provider_name: {"models": [model]}
        }
        gateway = start_gateway({"providers": providers})
        (home := tmp_path / "home").mkdir()
        dead_end().requests.clear()

        result = agent(TASK, settings.parent, home, gateway.url, gateway.caller().key, model)

        assert result.returncode == 0, result.stdout + result.stderr
        assert settings.read_text() == AFTER
        assert len(provider.requests) == 3
        assert not provider.refusals
        assert TOKEN not in provider.wire
        assert EMAIL not in provider.wire
        assert not dead_end().requests

    return run


@needs("claude")
@pytest.mark.parametrize("provider_name", ["anthropic", "openai", "mistral"])
def test_claude_code_edits_a_line_that_holds_a_secret(edit_with, provider, settings, provider_name):
    def path(request):
        [folder] = re.findall(r"Primary working directory: (.+)", "\n".join(strings(request.json)))
        return f"{folder}/{settings.name}"

    def edit(request):
        old, new = edited_line(request)
        return step("Edit", {"file_path": path(request), "old_string": old, "new_string": new})

    provider.script(
        lambda request: step("Read", {"file_path": path(request)}), edit, Reply("Done.")
    )

    edit_with(coding_agents.claude_code, "claude-sonnet-5-5", provider_name)


@needs("codex")
@pytest.mark.parametrize("provider_name", ["openai", "anthropic", "mistral"])
def test_codex_edits_a_line_that_holds_a_secret(edit_with, provider, provider_name):
    def edit(request):
        old, new = edited_line(request)
        patch = (
            f"*** Begin Patch\n*** Update File: settings.py\n@@\n-{old}\n+{new}\n*** End Patch\n"
        )
        if request.path.endswith("/responses"):
            return step("apply_patch", patch, freeform=True)
        return step("apply_patch", {"input": patch})

    provider.script(step("exec_command", {"cmd": "cat settings.py"}), edit, Reply("Done."))

    edit_with(coding_agents.codex, "gpt-5.5", provider_name)
