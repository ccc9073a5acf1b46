"""A file that a model reads through a tool and writes out again comes back as it was."""

import base64
import json
import random
import re
import textwrap

import pytest

from tests.support.conversation import Messages, tool
from tests.support.exchange import Reply, ToolCall
from tests.support.samples import EMAIL, NAME, TOKEN

KEY_LINES = textwrap.wrap(base64.b64encode(random.Random(1).randbytes(300)).decode(), 64)
KEY = "\n".join(["-----BEGIN PRIVATE KEY-----", *KEY_LINES, "-----END PRIVATE KEY-----"])
PASSWORD = "h7\\Qz$1'x9Lp&w"
# Each file, and what of it must not leave.
FILES = {
    "a private key": (f"# Deploy key\n{KEY}\n# End\n", KEY_LINES),
    "a key in YAML": (f"tls:\n  key: |\n{textwrap.indent(KEY, '    ')}\nport: 443\n", KEY_LINES),
    "a key in JSON": (json.dumps({"private_key": f"{KEY}\n"}, indent=2) + "\n", KEY_LINES),
    "escapes in JSON": (json.dumps({"owner": "Zoë Müller", "password": PASSWORD}), ["x9Lp"]),
    "an env file": (f'DB_PASSWORD="{PASSWORD}"\r\nGH_TOKEN={TOKEN}\r\n', ["x9Lp", TOKEN]),
    "a postal address": (f"{NAME}\n14 Alder Close\nReading RG1 4QT\n{EMAIL}\n", ["Alder", "Varga"]),
    "a wrapped name": ("It was signed for by Ilse\nVarga at the door.\n", ["Ilse"]),
}


def numbered(text):
    """As Claude Code's Read tool shows a file."""
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(text.split("\n"), 1))


@pytest.mark.parametrize("show", [str, numbered], ids=["as it is", "with line numbers"])
@pytest.mark.parametrize(("content", "private"), FILES.values(), ids=FILES)
def test_the_copy_equals_the_file(caller, provider, content, private, show):
    def write_it_back(request):
        shown = request.json["messages"][-1]["content"][0]["content"]
        seen = re.sub(r"^\d+\t", "", shown, flags=re.MULTILINE)
        return Reply(tool_calls=[ToolCall("write", {"content": seen})])

    provider.script(Reply(tool_calls=[ToolCall("read", {})]), write_it_back)
    conversation = Messages(caller, stream=True, tools=[tool("read"), tool("write")])
    [read] = conversation.say("Copy the file.").calls

    [write] = conversation.report(read, show(content)).calls
    conversation.report(write, "Written.")

    assert write.arguments["content"] == content
    assert not [part for part in private if part in provider.wire]
