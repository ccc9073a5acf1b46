"""Claude Code and Codex, set up as docs/clients/ says, in a scratch home with telemetry off."""

import subprocess

import tomlkit

from tests.support.process import clean_environment, dead_end


def run(command, workspace, home, **env):
    return subprocess.run(
        command,
        cwd=workspace,
        env=clean_environment(HOME=home, HTTP_PROXY=dead_end().url, **env),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=180,
    )


def claude_code(task, workspace, home, url, key, model):
    return run(
        ["claude", "--print", task, "--permission-mode", "acceptEdits"],
        workspace,
        home,
        ANTHROPIC_BASE_URL=url,
        ANTHROPIC_AUTH_TOKEN=key,
        ANTHROPIC_MODEL=model,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1,
        CLAUDE_CODE_MAX_RETRIES=0,
        DISABLE_AUTOUPDATER=1,
        DISABLE_ERROR_REPORTING=1,
        DISABLE_TELEMETRY=1,
    )


def codex(task, workspace, home, url, key, model):
    config = {
        "model": model,
        "model_provider": "nymgate",
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
        "otel": {"metrics_exporter": "none"},
        "features": {"plugins": False, "apps": False},
        "model_providers": {
            "nymgate": {
                "name": "Nymgate",
                "base_url": f"{url}/v1",
                "env_key": "NYMGATE_API_KEY",
                "request_max_retries": 0,
                "stream_max_retries": 0,
            }
        },
    }
    (home / ".codex").mkdir()
    (home / ".codex" / "config.toml").write_text(tomlkit.dumps(config))
    command = ["codex", "exec", "--skip-git-repo-check", "--sandbox", "workspace-write", task]
    return run(command, workspace, home, NYMGATE_API_KEY=key)
