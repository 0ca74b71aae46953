"""The chat's answers, each the first of its session, on a `buildings` result; and the same tools over MCP."""

import asyncio
import os
import sys
from collections.abc import Iterator
from functools import partial

import landshift
from benchmarks.speed import scenes
from benchmarks.speed.bench import Bench, Case, Step
from benchmarks.timing import watched

QUESTIONS = (
    "How many hectares changed?",
    "How much changed in the north-east?",
    "Which quarter has the most patches?",
    "List the five largest patches",
    "avarage size of the patchs over 500 m2 in the south",
    "What might happen next?",
    "Export the patches as CSV",
    "Draw the change over the image",
)


def questions(bench: Bench, side: int) -> Iterator[Step]:
    from landshift.agent.conversation import Conversation
    from landshift.agent.session import Session
    from landshift.agent.workspace import Workspace

    def answer(conversation: Conversation, question: str) -> None:
        assert not conversation.ask(question).declined, question

    folder = bench.result(scenes.aerial, side)
    for question in QUESTIONS:
        session = Session(Workspace(folder, bench.out))
        session.use_result(landshift.open_result(folder))
        yield Step(f'"{question}"', watched(partial(answer, Conversation(session), question)))


def mcp(bench: Bench, side: int) -> Iterator[Step]:
    from mcp import Client, StdioServerParameters

    result = str(bench.result(scenes.aerial, side).relative_to(bench.inputs))
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "landshift", "mcp", str(bench.inputs)], env=dict(os.environ)
    )

    async def session() -> None:
        async with Client(server) as client:
            for tool, arguments in (("open", {"result": result}), ("area", {})):
                assert not (reply := await client.call_tool(tool, arguments)).is_error, reply

    yield Step("Start, open a result, and call a tool", watched(lambda: asyncio.run(session())))


CASES = [Case("questions", questions, in_process=True), Case("mcp", mcp, in_process=True)]
