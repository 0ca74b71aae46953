"""Who is let in, and what an upload may be. No socket is opened."""

import pytest

pytest.importorskip("nicegui")

from fastapi import FastAPI, WebSocket
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from landshift.web.access import Access
from landshift.web.desks import Desks
from landshift.web.routes import tab_routes

TOKEN = "abcdefghij0123456789"


def client_of(token=None, address="http://localhost:8080"):
    app = FastAPI()
    app.get("/")(lambda: "the page")

    @app.websocket("/socket")
    async def socket(connection: WebSocket):
        await connection.accept()
        await connection.send_text("let in")

    return TestClient(Access(app, {"office"}, token, "landshift-8080"), address)


def socket_opens(client, headers):
    try:
        with client.websocket_connect(
            str(client.base_url.copy_with(scheme="ws", path="/socket")), headers=headers
        ) as socket:
            return socket.receive_text() == "let in"
    except WebSocketDisconnect:
        return False


@pytest.mark.parametrize(
    ("headers", "let_in"),
    [
        ({}, True),
        ({"host": "127.0.0.1:8080", "origin": "http://127.0.0.1:8080"}, True),
        ({"host": "[::1]:8080"}, True),
        ({"host": "Office:8080", "origin": "https://office:8080"}, True),
        ({"host": "other.example:8080"}, False),
        ({"host": "localhost.other.example"}, False),
        ({"host": "other.example", "origin": "http://other.example"}, False),
        ({"host": "192.0.2.7:8080"}, False),
        ({"origin": "http://other.example"}, False),
        ({"origin": "http://localhost:9000"}, False),
        ({"origin": "null"}, False),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"}, False),
        ({"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"}, False),
    ],
)
def test_other_sites_names_and_origins_are_refused(headers, let_in):
    client = client_of()
    assert client.get("/", headers=headers).status_code == (200 if let_in else 403)
    assert socket_opens(client, dict(headers)) == let_in


def test_a_link_from_elsewhere_may_be_followed_but_not_framed():
    reply = client_of().get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"})
    assert reply.status_code == 200 and "frame-ancestors 'none'" in reply.headers["content-security-policy"]


def test_a_token_is_needed_once_and_leaves_the_address():
    client = client_of(TOKEN, "http://192.0.2.7:8080")
    for query in ("", "?token=", "?token=wrong", "?token=é"):
        assert client.get(f"/{query}").status_code == 401
    assert not socket_opens(client, {})
    reply = client.get(f"/?token={TOKEN}&result=map")
    assert reply.json() == "the page" and str(reply.url) == "http://192.0.2.7:8080/?result=map"
    assert socket_opens(client, {})
    assert client.get("/", headers={"origin": "http://other.example"}).status_code == 403
    assert client.get(f"/?token={TOKEN}", headers={"host": "other.example"}).status_code == 403


@pytest.fixture
def tab(tmp_path):
    desks, app = Desks(tmp_path, None, upload_limit_bytes=1000), FastAPI()
    app.include_router(tab_routes(desks))
    desk = desks.of_tab("one")
    yield desks, desk, TestClient(app, f"http://localhost/tabs/{desk.key}/")
    desks.close()


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_an_upload_keeps_to_its_limit_and_its_folder(tab, tmp_path):
    _, desk, client = tab

    def upload(name, content):
        return client.put("uploads/batch", params={"name": name}, content=content)

    assert upload("red.tif", bytes(600)).status_code == 204
    assert [file.read_bytes() for file in files_in(desk.workspace.output)] == [bytes(600)]
    refusal = upload("green.tif", bytes(600))
    assert refusal.status_code == 413 and "0.001 MB" in refusal.json()["detail"]
    assert upload("unstated.tif", iter([bytes(600)] * 2)).status_code == 413
    for name in ("../up.tif", "..\\up.tif", str(tmp_path / "up.tif"), "", ".", "a\nb", "x" * 300):
        assert upload(name, b"x").status_code == 400
    assert not files_in(tmp_path)


def test_a_tab_gets_only_the_files_that_it_was_offered(tab):
    desks, desk, client = tab
    (file := desk.workspace.new_path("report.html")).write_text("mine")
    reply = client.get(f"http://localhost{desk.offer(file)}")
    assert reply.text == "mine" and reply.headers["content-disposition"].startswith("attachment")
    for key, number in ((desk.key, 1), (desk.key, -1), (desks.of_tab("two").key, 0), ("guess", 0)):
        assert client.get(f"http://localhost/tabs/{key}/files/{number}").status_code == 404
