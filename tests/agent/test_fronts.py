"""`chat` and `mcp`, as people and clients meet them."""

import io
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import anyio
import mcp
import pytest

from landshift.agent.conversation import Conversation
from landshift.agent.server import server_for
from landshift.agent.tools import TOOLS
from landshift.cli.app import run


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_one_question_needs_no_extra(folder, tmp_path):
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['openai', 'httpx2', 'mcp', 'anyio', 'torch']));"
        "from landshift.cli.app import main; main()"
    )
    arguments = ["chat", folder / "result", "--ask", "acres lost in the north?", "--json"]
    said = json.loads(subprocess.check_output([sys.executable, "-c", script, *arguments]))
    assert "64.25 acres" in said["answer"]
    assert said["calls"] == [{"tool": "area", "arguments": {"kind": "loss", "part": "north", "unit": "acres"}}]
    assert not any(tmp_path.iterdir())


def test_a_conversation_about_two_images_is_kept(folder, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("how many patches?\n\nonly those over 5 ha\n/save\nquit\nloss?\n"))
    images = [str(folder / name) for name in ("before.tif", "after.tif")]
    assert run(["chat", *images, "--model", "dndvi", "--transcript", "talk.md"]) == 0
    out, err = capsys.readouterr()
    assert [line[:19] for line in out.splitlines()] == ["There are 5 patches", "There are 2 patches"]
    assert "[regions(over=5.0)]" in err
    assert (tmp_path / "talk.md").read_text() == (tmp_path / "landshift-output/chat.md").read_text()
    assert "    > only those over 5 ha\n    [regions(over=5.0)]\n    There are 2" in (tmp_path / "talk.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "not a result"),
        (["{}/before.tif"], "later image"),
        (["{}/before.tif", "{}/lost.tif"], "does not exist"),
        (["{}/result", "--model", "dndvi"], "already made"),
        (["{}/result", "--transcript", "{}/zones.geojson"], "already exists"),
        (["{}/result", "--llm", "tiny"], "--endpoint"),
    ],
)
def test_bad_input(folder, capsys, arguments, cause):
    assert run(["chat", *(text.format(folder) for text in arguments), "--ask", "what changed?"]) == 2
    assert cause in capsys.readouterr().err


def test_threads_may_share_a_conversation(session):
    conversation = Conversation(session)
    expected = {"loss in the north half": "26 ha", "loss in the south half": "5.8 ha", "gain in Otter Creek": "3 ha"}
    with ThreadPoolExecutor(4) as pool:
        turns = list(pool.map(conversation.ask, list(expected) * 4))
    assert all(f"covers {expected[turn.question]}" in turn.answer for turn in turns)
    assert len(conversation.turns) == 12


def test_mcp_lists_the_tools_and_reports_faults(session):
    async def use():
        async with mcp.Client(server_for(session)) as client:
            calls = [("area", {"part": "up"}), ("inspect", {"image": "../x.tif"}), ("nothing", {})]
            return (await client.list_tools()).tools, [await client.call_tool(*each) for each in calls]

    tools, replies = anyio.run(use)
    assert [tool.name for tool in tools] == list(TOOLS)
    assert all(tool.description and tool.input_schema["type"] == "object" for tool in tools)
    assert all(reply.is_error for reply in replies)
    assert "outside the opened folder" in replies[1].content[0].text


def test_mcp_on_standard_input_and_output(folder):
    command = ["-m", "landshift", "mcp", str(folder), "-o", "out"]
    server = mcp.StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))

    async def use():
        async with mcp.Client(server) as client:
            await client.call_tool("detect", {"before": "before.tif", "after": "after.tif", "model": "dndvi"})
            return await client.call_tool("regions", {"first": 1})

    reply = anyio.run(use)
    assert reply.structured_content["regions"][0]["area"] == pytest.approx(20, rel=0.05)
    assert reply.content[0].text.startswith("The largest patch covers")


@pytest.mark.parametrize(
    "flag", [("--model", "nope"), ("--threshold", "7"), ("--aoi", "lost.gpkg"), ("--send-images",)]
)
def test_a_bad_flag_exits_2_before_any_question(folder, flag):
    assert run(["chat", str(folder / "before.tif"), str(folder / "after.tif"), "--ask", "hello", *flag]) == 2
