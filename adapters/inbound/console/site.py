"""The console's routes. Every request passes the guard, and every page requires signing in."""

from collections.abc import Awaitable, Callable
from functools import cache, partial
from hashlib import sha256
from importlib import import_module
from pkgutil import iter_modules
from urllib.parse import quote, urlencode

from anyio import to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from waypost.adapters.bootstrap import App
from waypost.adapters.inbound.console import guard, pages
from waypost.adapters.inbound.console.access import SESSION_SECONDS, Access, Person
from waypost.adapters.inbound.console.links import ROOT, url
from waypost.adapters.inbound.console.page import Call, Page, View, see
from waypost.adapters.inbound.console.pulse import Pulse
from waypost.adapters.inbound.http.exposure import Exposure
from waypost.adapters.outbound.html.environment import asset, environment
from waypost.application.approvals import inbox
from waypost.domain.core.errors import (
    DamagedRun,
    InvalidInput,
    LimitExceeded,
    NotFound,
    Refused,
    StoreError,
    WaypostError,
)

Form = dict[str, str]
Handle = Callable[[Request, Form], Response]

_PACKAGE = "waypost.adapters.inbound.console"
_BY_ERROR = {"Unknown host": 421, "Other site": 403, "No approver": 403, "Too many tries": 429}
_BY_TYPE = {InvalidInput: 400, NotFound: 404, LimitExceeded: 413, DamagedRun: 500, StoreError: 503}


class Site:
    def __init__(self, app: App, exposure: Exposure, with_key: bool) -> None:
        self.access = Access(app, with_key, exposure.is_shared)
        self._exposure, self._most = exposure, app.settings.limits.call_bytes
        self._app_of = cache(partial(App, app.project))
        self._pulse = Pulse(app.workspace)
        modules = (
            import_module(f"{pages.__name__}.{m.name}") for m in iter_modules(pages.__path__)
        )
        self._pages: list[Page] = [page for module in modules for page in module.PAGES]
        own, style = partial(asset, package=_PACKAGE), asset("page.css") + asset("figures.css")
        self._assets = {
            "console.css": ("text/css", style + own("console.css")),
            "console.js": ("text/javascript", asset("page.js") + own("live.js")),
            "icon.svg": ("image/svg+xml", own("icon.svg")),
        }  # fmt: skip
        self._templates = environment(_PACKAGE, zone=None)
        self._templates.globals |= {
            "url": url,
            "project": app.project.folder.name,
            "tabs": sorted((page.tab, ROOT + page.path) for page in self._pages if page.tab),
            "edition": sha256(repr(self._assets).encode()).hexdigest()[:10],
            "has_key": with_key,
        }

    def routes(self) -> list[Route]:
        def route(path: str, handle: Handle, method: str = "GET") -> Route:
            return Route(path, self._endpoint(handle), methods=[method])

        return [
            route("/", lambda *_: see(url())),
            route(ROOT, lambda request, _: see(f"{url()}?{request.url.query}".rstrip("?"))),
            route(f"{ROOT}/assets/{{name}}", self._asset),
            route(f"{ROOT}/pulse", self._beat),
            route(f"{ROOT}/sign-in", self._sign_in, "POST"),
            route(f"{ROOT}/sign-out", self._sign_out, "POST"),
            *(route(ROOT + p.path, partial(self._show, p), p.method) for p in self._pages),
            route(f"{ROOT}/{{rest:path}}", partial(self._show, Page("", _no_such_page))),
        ]

    def _endpoint(self, handle: Handle) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            try:
                guard.require_own_site(request, self._exposure)
                is_post = request.method == "POST"
                form = await guard.read_form(request, self._most) if is_post else {}
                response = await to_thread.run_sync(handle, request, form)
            except WaypostError as error:
                response = PlainTextResponse(error.message, _status(error))
            except ClientDisconnect:
                response = Response(None, 400)
            response.headers.update(guard.HEADERS)
            response.headers.setdefault("Cache-Control", "no-store")
            return response

        return endpoint

    def _show(self, page: Page, request: Request, form: Form) -> Response:
        query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "key"])
        address = quote(request.scope["path"]) + f"?{query}" * bool(query)
        if key := request.query_params.get("key"):
            is_key = not key.startswith("wp_")  # a token does not belong in an address
            person = self.access.sign_in(key, _peer(request)) if is_key else None
            return self._admit(request, person, address) if person else see(address)
        if not (person := self._person(request)):
            back = address if request.method == "GET" else url()
            return self._render(View("sign_in.html", {"back": back, "wrong": False}, 401))
        app = self._app_of(person.caller)
        # Read the pulse first, so that a change made while the page is built causes a reload.
        frame = {"person": person, "pulse": self._pulse.now(), "address": address}
        try:
            if page.method == "POST":
                guard.require_own_form(form, person)
                _require_approver(person)
            view = page.view(Call(app, request.path_params, request.query_params, form))
        except WaypostError as error:
            view = View("error.html", {"error": error}, _status(error))
        if isinstance(view, Response):
            return view
        now = app.workspace.clock()
        return self._render(view, **frame, now=now, waiting=inbox.count(app.workspace))

    def _render(self, view: View, **frame: object) -> Response:
        html = self._templates.get_template(view.template).render(frame | view.values)
        return HTMLResponse(html.encode(errors="replace"), view.status)

    def _person(self, request: Request) -> Person | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        cookie = request.cookies.get(self.access.cookie, "")
        secret = token.strip() if scheme.lower() == "bearer" else cookie
        return self.access.identify(secret, _peer(request))

    def _beat(self, request: Request, _: Form) -> Response:
        return (
            PlainTextResponse(self._pulse.now()) if self._person(request) else Response(None, 401)
        )

    def _asset(self, request: Request, _: Form) -> Response:
        if not (found := self._assets.get(request.path_params["name"])):
            raise NotFound("No such page", "There is no such file.")
        return Response(found[1], 200, {"Cache-Control": "max-age=86400"}, found[0])

    def _sign_in(self, request: Request, form: Form) -> Response:
        back = form.get("back", "")
        back = back if back.startswith(f"{ROOT}/") else url()
        offered = form.get("secret", "").strip().rpartition("key=")[2]
        if person := self.access.sign_in(offered, _peer(request)):
            return self._admit(request, person, back)
        return self._render(View("sign_in.html", {"back": back, "wrong": True}, 401))

    def _sign_out(self, request: Request, form: Form) -> Response:
        if person := self._person(request):
            guard.require_own_form(form, person)
        response = see(url())
        response.delete_cookie(self.access.cookie, ROOT)
        return response

    def _admit(self, request: Request, person: Person, address: str) -> Response:
        """Set the session cookie. It is `Lax`, so that the link in a notice opens the page."""
        origin = request.headers.get("origin", request.url.scheme)
        response = see(address)
        response.set_cookie(
            self.access.cookie, person.secret, SESSION_SECONDS, path=ROOT,
            secure=origin.startswith("https"), httponly=True, samesite="lax",
        )  # fmt: skip
        return response


def _require_approver(person: Person) -> None:
    person.caller.require_undriven()
    if person.caller.read_only:
        raise Refused(
            "No approver",
            f"The token '{person.caller.actor}' may read, but only an approver's may answer or end "
            "a run. `waypost token add NAME --approver` makes one.",
        )


def _no_such_page(_: Call) -> View:
    raise NotFound("No such page", "There is no page at this address.")


def _status(error: WaypostError) -> int:
    return _BY_ERROR.get(error.error) or _BY_TYPE.get(type(error), 409)


def _peer(request: Request) -> str:
    return request.client.host if request.client else ""
