"""The dashboard's requests. Pages come as pieces of HTML, from the report's own templates."""

import tempfile
from itertools import islice
from pathlib import Path
from typing import cast

from flask import Blueprint, Flask, Response, request
from flask.typing import ResponseReturnValue
from jinja2 import PackageLoader
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.utils import secure_filename

from mangekyo.api import history, reports
from mangekyo.api.devices import list_workloads
from mangekyo.api.importing import store_file
from mangekyo.errors import MangekyoError, UsageError
from mangekyo.measure import options as parse
from mangekyo.names import api_title, choose
from mangekyo.report.charts.style import API_COLOURS, THEMES
from mangekyo.report.page import html
from mangekyo.report.page.findings import findings
from mangekyo.report.page.model import table
from mangekyo.report.page.of_runs import page_of
from mangekyo.report.page.tables import results_table, run_line
from mangekyo.report.subject import Subject, grouped
from mangekyo.results.filters import Filters
from mangekyo.results.metrics import METRICS
from mangekyo.results.pairing import AXES
from mangekyo.results.reader import MAX_BYTES
from mangekyo.results.store import read_each
from mangekyo.ui.choices import bench_options, command_line, saved_runs
from mangekyo.ui.guard import guard
from mangekyo.ui.session import Busy, Session

LISTED = 200

_QUIET_SECONDS = 50
_NOT_LIVE = ("Compute ms", "Render ms", "Watts", "Bound")
_TEMPLATES = html.environment(PackageLoader(__package__))


def _render(name: str, **values: object) -> str:
    return _TEMPLATES.get_template(name).render(values)


def application(session: Session, token: str, theme: str) -> Flask:
    app = Flask(__name__, static_url_path=f"/{token}/static")
    app.config["MAX_CONTENT_LENGTH"] = MAX_BYTES
    guard(app, token)
    for part in (_shell(theme), _measuring(session), _saved()):
        app.register_blueprint(part, url_prefix=f"/{token}")

    @app.errorhandler(MangekyoError)
    def explain(error: MangekyoError) -> ResponseReturnValue:
        # A mistake in a form is an answer like any other, and no error of the browser's.
        status = 200 if request.headers.get("X-Mangekyo") else 409 if type(error) is Busy else 400
        return {"error": str(error)}, status

    @app.errorhandler(RequestEntityTooLarge)
    def too_large(error: RequestEntityTooLarge) -> ResponseReturnValue:
        return {"error": f"the file is over the limit of {MAX_BYTES >> 20} MB"}, 413

    return app


def _shell(theme: str) -> Blueprint:
    routes = Blueprint("shell", __name__)

    @routes.get("/")
    def index() -> str:
        return _render("index.html", theme=theme, axes=AXES, metrics=METRICS)

    @routes.get("/page.<any(css, js):kind>")
    def shared_with_reports(kind: str) -> Response:
        mimetype = "text/css" if kind == "css" else "text/javascript"
        return Response(html.asset(f"page.{kind}"), mimetype=mimetype)

    @routes.get("/charts.js")
    def chart_library() -> Response:
        return Response(reports.chart_library(), mimetype="text/javascript")

    return routes


def _measuring(session: Session) -> Blueprint:
    routes = Blueprint("measuring", __name__)

    @routes.get("/form")
    def form() -> ResponseReturnValue:
        found = session.inventory()
        apis = [(name, api_title(name), API_COLOURS[name]) for name in found.backends()]
        suites = grouped(list_workloads(), lambda workload: workload.suite or "other")
        missing = {api_title(name): why for name, why in found.missing.items()}
        return {
            "html": _render("form.html", gpus=found.gpus, apis=apis, suites=suites, missing=missing)
        }

    @routes.post("/command")
    def command() -> ResponseReturnValue:
        from mangekyo.measure.cases import tests_of

        options = bench_options(request.get_data())
        answer = {"command": command_line(options)}
        checked = cast(parse.Options, options)
        try:
            for check in (parse.check_options, parse.budget_of, parse.repeats_of):
                check(checked)
            tests = grouped(tests_of(checked), lambda test: test.name)
        except UsageError as error:
            return answer | {"objection": str(error)}
        workloads = [each for each in list_workloads() if each.name in tests]
        return answer | {"plan": _render("plan.html", workloads=workloads, tests=tests)}

    @routes.post("/start")
    def start() -> ResponseReturnValue:
        session.start(bench_options(request.get_data()))
        return {}

    @routes.post("/stop")
    def stop() -> ResponseReturnValue:
        session.stop()
        return {}

    @routes.get("/state")
    def state() -> ResponseReturnValue:
        now = session.after(request.args.get("after", -1, type=int), _QUIET_SECONDS)
        subject = Subject([now.run] if now.run else [])
        said = findings(subject) if subject.points and not now.running else []
        return {
            "version": now.version,
            "running": now.running,
            "picture": now.picture_version,
            "pictured": now.pictured,
            "status": _render("status.html", state=now, findings=said),
            "rows": _render("rows.html", rows=results_table(subject, _NOT_LIVE)),
        }

    @routes.get("/frame.png")
    def frame() -> Response:
        picture = session.state.picture
        return Response(picture, 200 if picture else 204, mimetype="image/png")

    return routes


def _filters() -> Filters:
    label = request.args.get("label", "").strip()
    gpu, workload = request.args.get("gpu"), request.args.get("workload")
    return Filters(label=label and f"*{label}*", gpu=gpu, workload=workload)


def _saved() -> Blueprint:
    routes = Blueprint("saved", __name__)

    @routes.get("/runs")
    def runs() -> ResponseReturnValue:
        entries = history.listing(**_filters())
        shown = list(read_each(islice(entries, LISTED)))
        note = (
            f"These are the newest {LISTED}: a filter finds others." if next(entries, None) else ""
        )
        listed = table(map(run_line, shown), len(shown), note)
        filtered = any(request.args.values())
        return {"html": _render("runs.html", runs=shown, listed=listed, filtered=filtered)}

    def chosen() -> Subject:
        named = saved_runs(request.args.getlist("run"))
        by, metric = request.args.get("by") or None, request.args.get("metric") or "score"
        return reports.subject_of(named, not named, by, metric, **_filters())

    @routes.get("/view")
    def view() -> ResponseReturnValue:
        return {"html": _render("view.html", page=page_of(chosen()))}

    @routes.get("/export.<any(html, md, csv, json, xml):format>")
    def export(format: str) -> Response:
        if format in ("html", "md"):
            theme = choose("theme", request.args.get("theme", "dark"), THEMES)
            content = reports.rendered(page_of(chosen()), format, theme)
        else:
            named = saved_runs(request.args.getlist("run"))
            content = b"".join(history.exported(*named, format=format, **_filters()))
        saved_as = {"Content-Disposition": f"attachment; filename=mangekyo.{format}"}
        return Response(content, headers=saved_as, mimetype="application/octet-stream")

    @routes.post("/import")
    def import_() -> ResponseReturnValue:
        name = secure_filename(request.args.get("name", "")[-100:]) or "upload"
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / name
            path.write_bytes(request.get_data())
            try:
                imported = store_file(path, None)
            except UsageError as error:
                raise UsageError(str(error).replace(str(path), name)) from None
        return {"runs": len(imported), "new": sum(each.is_new for each in imported)}

    return routes
