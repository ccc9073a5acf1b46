"""CPU per turn of a long conversation: `python -m benchmarks.transcripts`.

Each session is played turn by turn through an official SDK, so the history holds the gateway's own
answers, signed reasoning included. A turn's figure is the median of those around the stated size.
"""

from functools import partial
from statistics import median

from benchmarks.harness.measuring import Rig, cpu_of, print_table
from benchmarks.harness.news import News
from benchmarks.harness.texts import THINGS, VERBS, Texts
from tests.support.conversation import APIS, Chat, tool
from tests.support.provider import Provider, Reply, ToolCall

KB = 1000
TURN = 2 * KB
SAMPLE = 20


def schemas(texts):
    def field():
        return {"type": "string", "description": texts.sentence()}

    def description():
        return " ".join(texts.sentence() for _ in range(6))

    names = [f"{verb}_{thing}" for verb in VERBS[:5] for thing in THINGS]
    mode = {"type": "string", "enum": ["fast", "careful", "dry_run"]}
    return [tool(name, description(), path=field(), note=field(), mode=mode) for name in names]


def agent_turns(caller, api, provider, texts):
    """40 tool schemas and a system prompt, then a tool call and a file's worth of result a turn."""

    def next_call(request):
        note = f"Ask {(request.pseudonyms('EMAIL') or ['the owner'])[-1]} first."
        arguments = {"path": texts.fill("src/{thing}/{verb}.py"), "note": note, "mode": "fast"}
        call = ToolCall(texts.fill("review_{thing}"), arguments)
        return Reply(texts.sentence(), [call], thinking=texts.sentence())

    provider.default = next_call
    session = api(caller, tools=schemas(texts), system=texts.prose(8 * KB))
    answer = session.say(texts.prose(KB))
    while True:
        yield
        answer = session.report(answer.calls[0], texts.source(TURN))


def chat_turns(caller, provider, texts, news):
    provider.default = lambda request: Reply(texts.sentence())
    session = Chat(caller)
    while True:
        session.say(news.prose(TURN))
        yield


def single_requests(caller, provider, send):
    provider.default = Reply("Noted.")
    while True:
        send(Chat(caller))
        yield


def milliseconds(caller, provider, turns, size=0):
    """The server's and its sidecar's CPU for a turn, once the request is about `size` bytes."""
    next(turns)
    while len(provider.last.raw) < size - SAMPLE / 2 * TURN:
        next(turns)
    costs = [cpu_of(caller.gateway, partial(next, turns)) for _ in range(SAMPLE)]
    if provider.refusals:
        raise RuntimeError(f"The provider refused a turn: {provider.refusals[0]}")
    provider.reset()
    return [median(column) * 1000 for column in zip(*costs, strict=True)]


def main():
    texts, news = Texts(seed=2), News(seed=2)
    with Rig() as rig:
        provider = rig.enter_context(Provider())
        relay, gateway = rig.relay(provider), rig.gateway(provider)

        def alone(text):
            turns = single_requests(gateway, provider, lambda session: session.say(text()))
            return milliseconds(gateway, provider, turns)

        base, scan = alone(partial(texts.source, TURN))
        rows = []
        for api in APIS:
            (bare, _), (own, sidecar) = (
                milliseconds(caller, provider, agent_turns(caller, api, provider, texts), 200 * KB)
                for caller in (relay, gateway)
            )
            figures = f"{bare:.2f}", f"{own:.2f}", f"{own / bare:.1f}x", f"{own - base:.2f}"
            rows.append((api.__name__, *figures, f"{sidecar / scan:.2f}x"))
        columns = (
            "API",
            "Bare relay, ms",
            "Gateway, ms",
            "Ratio",
            "Beyond the new text alone, ms",
            "Sidecar, to the new text alone",
        )
        print_table("CPU per turn of a 200 KB agent transcript that grows by 2 KB", columns, rows)

        small = alone(partial(news.prose, KB))
        turns = chat_turns(gateway, provider, texts, news)
        turn = milliseconds(gateway, provider, turns, 60 * KB)
        rows = [
            (name, f"{own:.2f}", f"{sidecar:.2f}", f"{(own + sidecar) / sum(small):.2f}x")
            for name, (own, sidecar) in [
                ("1 KB of new prose", small),
                ("2 KB added to 60 KB", turn),
            ]
        ]
        columns = ("Request", "Gateway, ms", "Sidecar, ms", "Both, to the 1 KB request")
        print_table("CPU per chat request, one at a time", columns, rows)


if __name__ == "__main__":
    main()
