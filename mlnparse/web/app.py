"""The Flask application: its languages, assets and errors. The pages are in `classes` and `essays`."""

import sqlite3
from importlib.resources import files
from typing import Any

from flask import Flask, Response, abort, g, redirect, render_template, request, url_for
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from mlnparse.errors import CorrectionError, MlnparseError
from mlnparse.report.html import page_script, page_style
from mlnparse.text.language import LANGUAGES
from mlnparse.text.messages import translated
from mlnparse.text.wordlists import wordlist
from mlnparse.web import classes, essays
from mlnparse.web.guards import MOST_TYPED_BYTES, MOST_UPLOADED_BYTES, MOST_UPLOADED_FILES
from mlnparse.web.phrases import phrase, phrases, report_words
from mlnparse.web.store import MissingError, StaleError
from mlnparse.web.workbench import Workbench

_TYPES = {"css": "text/css", "js": "text/javascript"}
_OWN_SCRIPTS = ("page.js", "adding.js", "class.js", "essay.js", "rules.js")


def create_app(bench: Workbench, locale: str | None = None) -> Flask:
    """It trusts whoever reaches it: serve it behind a `Guard`."""
    app = Flask(__name__, static_folder=None)
    app.config.update(
        MAX_CONTENT_LENGTH=MOST_TYPED_BYTES,
        MAX_FORM_MEMORY_SIZE=MOST_TYPED_BYTES,
        MAX_FORM_PARTS=MOST_UPLOADED_FILES + 20,
    )
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals |= {"t": phrase, "wordlist": wordlist, "most_bytes": MOST_UPLOADED_BYTES}
    app.jinja_env.globals |= {"phrases": phrases, "report_words": report_words}
    app.jinja_env.filters["translated"] = lambda message: translated(message, g.locale)
    assets = {"css": _joined(".css"), "js": _joined(".js")}

    @app.before_request
    def prepare() -> None:
        preferred = request.accept_languages.best_match(("en", "ja"), "en")
        g.bench, g.locale = bench, bench.store.setting("locale") or locale or preferred

    @app.get("/workbench.<any(css, js):kind>")
    def asset(kind: str) -> Response:
        return Response(assets[kind], mimetype=_TYPES[kind])

    @app.post("/language")
    def language() -> Any:
        if request.form["locale"] not in LANGUAGES:
            abort(400)
        bench.store.set("locale", request.form["locale"])
        return {} if _is_script() else redirect(url_for("classes.home"))

    app.register_blueprint(classes.pages)
    app.register_blueprint(essays.pages)
    for kind in (MlnparseError, HTTPException, sqlite3.OperationalError, OSError, OverflowError):
        app.register_error_handler(kind, _refusal)
    return app


def _joined(suffix: str) -> str:
    """The report's styles or scripts, then the page's own. No request names a file."""
    static = files("mlnparse.web") / "static"
    report, names = (page_script(), _OWN_SCRIPTS) if suffix == ".js" else (page_style(), ("workbench.css",))
    return "\n".join([report, *((static / name).read_text("utf-8") for name in names)])


def _is_script() -> bool:
    return request.accept_mimetypes.best == "application/json"


def _refusal(error: Exception) -> Any:
    status, message = 422, translated(str(error), g.locale)
    if isinstance(error, StaleError):
        status, message = 409, phrase("stale")
    elif isinstance(error, MissingError | OverflowError):
        status, message = 404, phrase("missing")
    elif isinstance(error, CorrectionError):
        rules = [wordlist("workbench", g.locale)["hard_rules"].get(name, name) for name in error.rules]
        numbers = phrase("comma").join(str(unit + 1) for unit in error.units)
        message = phrase("conflict", numbers=numbers, why=phrase("comma").join(rules) or phrase("each_other"))
    elif isinstance(error, HTTPException):
        status = error.code or 500
        message = phrase({404: "missing", 413: "too_large"}.get(status, "bad_request"))
    elif not isinstance(error, MlnparseError):
        status, message = 500, phrase("not_saved", cause=error)
    return ({"error": message} if _is_script() else render_template("error.html", message=message)), status
