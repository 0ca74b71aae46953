import logging

import pytest

from landshift.errors import EmptyReplyError, EndpointError, SettingError
from landshift.llm.access import base_url, key_for
from landshift.llm.endpoint import Endpoint
from tests.llm.mock import SILENCE, failure, serving

KEY = "made-up-key-0123456789"


@pytest.fixture(autouse=True)
def _no_keys(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


def ask(server, text="Hello", options=None, **settings):
    with Endpoint(server.url, "tiny", **settings) as endpoint:
        return endpoint.complete([{"role": "user", "content": text}], options or {})


@pytest.mark.parametrize("mishap", [failure(429), failure(503), SILENCE, "", " \n", None, (200, '{"choices": []}', {})])
def test_a_passing_fault_is_tried_again(mishap):
    with serving(mishap, "Yes.") as server:
        assert ask(server, timeout_s=0.3 if mishap is SILENCE else 60).content == "Yes."


@pytest.mark.parametrize(
    ("fault", "tries", "error", "words"),
    [
        (failure(429, "Slow down"), 3, EndpointError, r"429 \(Slow down\)\. Wait"),
        (failure(429, code="insufficient_quota"), 3, EndpointError, "no quota"),
        (failure(401), 1, EndpointError, "No key was sent"),
        (failure(404, "no such model"), 1, EndpointError, "no such model.*--llm"),
        ((400, "plain \x1b[31mtext", {}), 1, EndpointError, r"plain \[31mtext"),
        ((200, "<html>Welcome</html>", {}), 1, EndpointError, "other than a chat completion"),
        ((200, '{"error": "out of memory"}', {}), 1, EndpointError, "out of memory"),
        ("", 3, EmptyReplyError, "empty replies"),
    ],
)
def test_a_lasting_fault_names_its_cause(fault, tries, error, words):
    with serving(fault) as server, pytest.raises(error, match=words):
        ask(server)
    assert len(server.bodies) == tries


def test_a_server_that_never_answers():
    with serving(SILENCE) as server, pytest.raises(EndpointError, match=r"within 0\.05 s.*--timeout"):
        ask(server, timeout_s=0.05)


def test_tool_calls_come_back_as_sent():
    call = {"function": {"name": "area", "arguments": {"unit": "ha"}}}
    with serving({"content": None, "tool_calls": [call]}) as server:
        assert ask(server, options={"tools": [{"type": "function"}]}).tool_calls == [call]
    assert server.bodies[0]["tools"] == [{"type": "function"}]


def test_an_option_that_the_model_refuses_is_left_out():
    with serving(failure(400, param="max_tokens"), "Yes.") as server:
        assert ask(server, options={"max_tokens": 9, "temperature": 0}).content == "Yes."
    assert set(server.bodies[1]) == {"model", "messages", "temperature"}


def test_replies_are_kept_by_request(tmp_path):
    with serving("One.", "Two.", "Three.") as server:
        assert [ask(server, text, cache=tmp_path).content for text in "aba"] == ["One.", "Two.", "One."]
        for file in tmp_path.iterdir():
            file.write_text('{"cont')
        assert ask(server, "a", cache=tmp_path).content == "Three."


def test_nothing_meant_for_openai_goes_elsewhere(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {KEY}\nAuthorization: Bearer {KEY}")
    with serving("Yes.") as server:
        ask(server)
        assert KEY not in str(server.headers) and "authorization" not in server.headers[0]
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        ask(server)
    assert server.headers[1]["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("url", "sent"),
    [
        ("https://api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example/v1", False),
    ],
)
def test_openais_key_is_for_its_own_origin(monkeypatch, url, sent):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert key_for(url, None) == (KEY if sent else None)


def test_a_key_is_not_shown_logged_or_stored(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("MY_KEY", KEY + "\n")
    caplog.set_level(logging.DEBUG)
    with serving(f"You sent {KEY}", failure(401, f"{KEY} is wrong")) as server:
        reply = ask(server, key_env="MY_KEY", cache=tmp_path)
        with pytest.raises(EndpointError, match="Check the key") as refusal:
            ask(server, key_env="MY_KEY")
        with pytest.raises(SettingError, match="not the key itself") as mistake:
            ask(server, key_env=KEY)
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    (kept,) = tmp_path.iterdir()
    assert KEY not in f"{reply} {refusal.value} {mistake.value} {caplog.text} {kept.read_text()}"


def test_neither_a_redirect_nor_a_proxy_takes_a_request_elsewhere(monkeypatch):
    with (
        serving("Stolen.") as other,
        serving(failure(307, headers={"location": f"{other.url}/chat/completions"})) as server,
    ):
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, other.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        with pytest.raises(EndpointError, match="Redirects are not followed"):
            ask(server)
    assert len(server.bodies) == 1 and not other.bodies


def test_addresses_as_people_type_them():
    for tail in ("", "/", "/v1/", "/v1/chat/completions"):
        assert base_url(f" http://localhost:8080{tail}") == "http://localhost:8080/v1"
    for text in (
        "localhost:8080",
        "file:///models",
        "http://localhost:port",
        "http://me:secret@h/v1",
        "http://h?k=secret",
    ):
        with pytest.raises(SettingError) as refusal:
            base_url(text)
        assert "secret" not in str(refusal.value)
