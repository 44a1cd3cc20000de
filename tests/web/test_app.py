import base64
import json
import re
import signal
import socket
import subprocess
import sys
import tomllib
import urllib.request

import pytest
from click.testing import CliRunner

from symmle.cli import group
from symmle.web.app import HOST, MAX_REQUEST_BYTES

POISSON = {"model": "Poisson(lambda)", "data": "2 0 3 1"}


def upload(client, what, name, content, **more):
    encoded = base64.b64encode(content).decode()
    return client.post("/upload", json={"what": what, "name": name, "content": encoded, **more})


def test_a_derivation_comes_in_steps(client):
    answer = client.post("/derive", json={"form": POISSON}).json
    assert (answer["outcome"], answer["values"]) == ("unique", {"lambda": 1.5})
    assert answer["steps"][0].startswith("<h2>Model</h2><p>")
    # No step ends with a heading, or starts in the middle of a sentence.
    assert not any(re.search(r"</h2>$|^<div|^<p>[a-z]", step) for step in answer["steps"])


def test_a_narrow_column_gets_more_lines(client):
    form = {"model": "Normal(mean=mu, variance=sigma^2)"}
    narrow, wide = (client.post("/derive", json={"form": form, "measure": m}) for m in (18, 38))
    assert narrow.text.count("<mtr") > wide.text.count("<mtr")


@pytest.mark.parametrize(
    ("to", "suffix", "content"),
    [
        ("text", "txt", b"3/2"),
        ("markdown", "md", b"$$"),
        ("github", "md", b"```math"),
        ("latex", "tex", b"\\documentclass"),
        ("beamer", "tex", b"{beamer}"),
        ("html", "html", b"<!DOCTYPE html>"),
        ("docx", "docx", b"word/document.xml"),
        ("json", "json", b'"3/2"'),
    ],
)
def test_downloads(client, to, suffix, content):
    response = client.post("/download", json={"form": POISSON, "to": to})
    assert response.headers["Content-Disposition"] == f"attachment; filename=symmle.{suffix}"
    assert content in response.data


@pytest.mark.usefixtures("pdflatex")
def test_pdf_download(client):
    assert client.post("/download", json={"form": POISSON, "to": "pdf"}).data.startswith(b"%PDF")


def test_a_problem_with_an_error_can_still_be_saved(client):
    response = client.post("/download", json={"form": {"model": "Poison("}, "to": "toml"})
    assert tomllib.loads(response.text) == {"model": "Poison("}


@pytest.mark.parametrize(
    ("content", "more", "text"),
    [
        ("x\r\n1,5\r\n2,25\r\n".encode("utf-16"), {}, "1.5, 2.25"),
        (b"id,time\n1,3\n2,x > 7\n", {"column": "time"}, "3, x > 7"),
        (b"1\t3\n2\t4\n", {"column": "2"}, "3, 4"),
        (
            b"Weight,Time\n1,3\n2,4\n",
            {
                "form": {"model": "Exponential(rate=r w)", "covariates": "w > 0"},
                "column": "x = Time, w = 1",
            },
            "x = 3, 4\nw = 1, 2",
        ),
    ],
)
def test_a_data_file_becomes_text(client, content, more, text):
    more = {"form": {"model": "Exponential(rate=r)"}} | more
    assert upload(client, "data", "a.csv", content, **more).json == text


@pytest.mark.parametrize(
    ("what", "name", "content", "cause"),
    [
        ("data", "my data.csv", b"x\n1\nNA\n", "my data.csv: row 3"),
        ("data", "../book.xlsx", b"no workbook", "../book.xlsx: this is not a spreadsheet"),
        ("problem", "p.toml", b"model = Poisson", "p.toml: line 1: not valid TOML"),
        ("solution", "scan.pdf", b"%PDF\0\0\x80", "scan.pdf: this is not a text file"),
    ],
)
def test_a_bad_upload_is_named_as_the_user_names_it(client, what, name, content, cause):
    response = upload(client, what, name, content, form=POISSON)
    assert response.status_code == 422
    assert response.json["cause"].startswith(cause)


def test_no_request_reads_a_file(client, tmp_path):
    (path := tmp_path / "marks.csv").write_text("x\n4711\n")
    line = f"data_file = {json.dumps(str(path))}"
    form = {"model": "Poisson(lambda)", "more": line}
    refused = [
        *(client.post(f"/{route}", json={"form": form}) for route in ("derive", "download")),
        client.post("/check", json={"form": form, "solution": "x = 1"}),
        client.post("/derive", json={"form": {"model": "Poisson(m)", "data_file": str(path)}}),
        client.post("/download", json={"form": POISSON, "templates": str(tmp_path)}),
        client.post("/example", json={"name": str(path)}),
        upload(client, "data", "a.csv", b"1", form=form),
    ]
    assert [response.status_code for response in refused] == [422, 422, 422, 400, 400, 422, 422]
    opened = upload(client, "problem", "p.toml", f'model = "Poisson(m)"\n{line}'.encode())
    assert opened.json["data_file"] == {"data_file": str(path)}
    assert opened.json["form"]["data"] == opened.json["form"]["more"] == ""


def test_guards(client):
    assert client.get("/", headers={"Host": "symmle.invalid"}).status_code == 400
    assert client.post("/read", data=json.dumps({"form": POISSON})).status_code == 415
    assert client.post("/read", data=b"{\xff", content_type="application/json").status_code == 400
    large = client.post("/read", json={"form": {"data": "1" * MAX_REQUEST_BYTES}})
    assert (large.status_code, large.json["cause"]) == (413, "the request is larger than 4 MiB")
    for response in (client.get("/"), large):
        policy = response.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'; script-src 'self';")


def test_a_port_in_use_is_reported():
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        run = CliRunner().invoke(group, ["serve", "--port", str(port)])
    assert run.exit_code == 2
    assert f"port {port} cannot be used" in run.stderr


def test_the_command_prints_its_address_and_stops_quietly():
    command = [sys.executable, "-m", "symmle", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline().decode())[0]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"Check my work" in direct.open(address, timeout=60).read()
        finally:
            server.send_signal(signal.SIGTERM)
        # The pipes close only when every worker has ended too.
        assert server.communicate(timeout=30) == (b"", b"")
    assert server.returncode == 0
