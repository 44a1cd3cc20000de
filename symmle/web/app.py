"""The routes, and the guards around them."""

from __future__ import annotations

import mimetypes
import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import msgspec
from flask import Flask, Response, abort, render_template, request, send_file
from waitress import create_server
from werkzeug.exceptions import HTTPException

from symmle.errors import Error
from symmle.render.library import OURS
from symmle.render.settings import DERIVATION_FORMATS
from symmle.web import jobs, sources
from symmle.web.faults import Fault, fault
from symmle.web.form import USED_WITH, Form
from symmle.web.pool import Pool

Request = TypeVar("Request")

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 4 * 2**20
MAX_UPLOAD_BYTES = 2 * 2**20  # which leaves room for Base64 and the form

_HEADERS = {
    # MathML aligns its cells with style attributes, and a plot is a data URI.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "style-src-attr 'unsafe-inline'; img-src data:; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}
_FORMAT_NAMES = {
    "text": "plain text",
    "markdown": "Markdown",
    "github": "for GitHub",
    "latex": "LaTeX",
    "beamer": "slides",
    "html": "HTML",
    "pdf": "PDF",
    "docx": "Word",
    "json": "JSON",
}
_JOBS: dict[str, tuple[type, Callable[[Any], object]]] = {
    "read": (jobs.Reading, jobs.read),
    "derive": (jobs.Deriving, jobs.derive),
    "download": (jobs.Downloading, jobs.download),
    "check": (jobs.Checking, jobs.check),
    "example": (sources.Example, sources.example),
}


def create_app(pool: Pool) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # the registry of Windows may say otherwise
    app = Flask(__name__)
    # Any other name for this machine may be a site that has rebound its own to us.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    app.jinja_options = {"autoescape": True, "trim_blocks": True, "lstrip_blocks": True}
    choices = {
        "examples": sources.examples(),
        "families": sources.families(),
        "formats": [(name, _FORMAT_NAMES.get(name, name), "") for name in DERIVATION_FORMATS],
    }

    def run(job: Callable[[Any], object], item: object, form: Form | None = None) -> Response:
        answer = pool.run(job, item, request.environ.get("waitress.client_disconnected", bool))
        if isinstance(answer, Error):
            return _json(fault(answer, form), 422)
        if isinstance(answer, jobs.File):
            headers = {"Content-Disposition": f"attachment; filename=symmle{answer.suffix}"}
            return Response(answer.content, mimetype="application/octet-stream", headers=headers)
        return _json(answer)

    @app.get("/")
    def page() -> str:
        return render_template(
            "page.j2", used_with=USED_WITH, max_upload=MAX_UPLOAD_BYTES, **choices
        )

    @app.get("/document.css")
    def document_style() -> Response:
        return send_file(OURS / "formats" / "document.css")

    @app.post(f"/<any({', '.join(_JOBS)}):name>")
    def ask(name: str) -> Response:
        kind, job = _JOBS[name]
        asked: object = _decoded(kind)
        return run(job, asked, getattr(asked, "form", None))

    @app.post("/upload")
    def upload() -> Response:
        asked = _decoded(sources.Upload)
        suffix = re.search(r"\.[A-Za-z0-9]{1,8}\Z", asked.name)
        # The copy is made here, since a worker that is stopped cannot tidy up.
        with TemporaryDirectory() as folder:
            path = Path(folder, f"uploaded-file{suffix[0] if suffix else ''}")
            path.write_bytes(asked.content)
            return run(sources.uploaded, (asked, path))

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        large = f"the request is larger than {MAX_REQUEST_BYTES // 2**20} MiB"
        cause = large if error.code == 413 else str(error.description)
        return _json(Fault(cause), error.code or 500)

    @app.after_request
    def guard(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return app


def _decoded(kind: type[Request]) -> Request:
    # Another site's page cannot send this content type without a permission that we never give.
    if not request.is_json:
        abort(415, "the request must be application/json")
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        abort(400, f"the request cannot be read: {error}")


def _json(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, mimetype="application/json")


def listen(pool: Pool, port: int) -> Any:
    """A waitress server that holds the port. Its `run` answers requests until interrupted."""
    try:
        return create_server(
            create_app(pool),
            host=HOST,
            port=port,
            threads=64,  # they only wait for workers
            connection_limit=400,
            channel_request_lookahead=1,  # to notice that a client has gone
            max_request_body_size=4 * MAX_REQUEST_BYTES,  # below this, Flask words the refusal
        )
    except OSError as error:
        cause = f"port {port} cannot be used: {str(error.strerror).lower()}; choose one with --port"
        raise Error(cause) from None
