"""The lab as a page on this machine. It serves its own files and numbers, nothing else."""

import json
from contextlib import suppress
from dataclasses import asdict
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer
from typing import Any
from urllib.parse import parse_qsl

from bandwise.catalogue import sensors as catalogue
from bandwise.errors import BandwiseError, InputError
from bandwise.lab import curve
from bandwise.lab.run import ESTIMATES, run, to_csv
from bandwise.lab.settings import EXPERIMENTS, RANGES, Settings, sensor_names
from bandwise.strict_json import to_json

LOOPBACK = "127.0.0.1"
MAX_ADDRESS_CHARACTERS = 2000

_PAGE = Path(__file__).parent / "page"
_FILES = {
    "/": ("index.html", "text/html"),
    "/lab.css": ("lab.css", "text/css"),
    "/lab.js": ("lab.js", "text/javascript"),
    "/chart.js": ("chart.js", "text/javascript"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class LabServer(ThreadingHTTPServer):
    """Listens on loopback from the moment it is made. Port 0 takes any free one."""

    def __init__(self, port: int) -> None:
        try:
            super().__init__((LOOPBACK, port), _Handler)
        except OSError as error:
            raise InputError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
            ) from error
        # Fill the caches now, so that no visitor waits for that.
        for experiment in EXPERIMENTS:
            run(experiment.settings)
        for name in catalogue.names():
            catalogue.load(name)

    def server_bind(self) -> None:
        # HTTPServer would look up its own name, which may ask the network.
        TCPServer.server_bind(self)

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.server_address[1]}/"


class _Handler(BaseHTTPRequestHandler):
    timeout = 30

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        # Another site can point its own name at this machine; its requests then carry that name.
        if self.headers.get("Host", "").lower().partition(":")[0] not in (LOOPBACK, "localhost"):
            self._reply(f"Open the lab at {LOOPBACK} or localhost.", status=HTTPStatus.FORBIDDEN)
        elif len(self.path) > MAX_ADDRESS_CHARACTERS:
            self._reply("The link is too long.", status=HTTPStatus.REQUEST_URI_TOO_LONG)
        elif path in _FILES:
            name, kind = _FILES[path]
            self._reply((_PAGE / name).read_text("utf-8"), kind)
        elif path == "/setup.json":
            self._reply(to_json(_setup()), "application/json")
        elif path in ("/run.json", "/run.csv"):
            self._run(dict(parse_qsl(query, keep_blank_values=True)), as_csv=path == "/run.csv")
        else:
            self._reply("There is no such page.", status=HTTPStatus.NOT_FOUND)

    def _run(self, given: dict[str, str], *, as_csv: bool) -> None:
        try:
            result = run(Settings.from_text(given))
        except BandwiseError as error:
            self._reply(str(error), status=HTTPStatus.BAD_REQUEST)
        else:
            if as_csv:
                self._reply(to_csv(result), "text/csv")
            else:
                self._reply(json.dumps(result, allow_nan=False), "application/json")

    def _reply(self, text: str, kind: str = "text/plain", status: int = HTTPStatus.OK) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        # A browser that is closed or reloaded drops its connections.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """A line for every step of a slider would help nobody."""


def _setup() -> dict[str, Any]:
    """What the page needs once: the controls' limits, the presets and the curve."""
    spectrum = curve.spectrum()
    return {
        "defaults": asdict(Settings()),
        "ranges": RANGES,
        "sensors": sensor_names(),
        "estimates": ESTIMATES,
        "experiments": [{**e._asdict(), "settings": asdict(e.settings)} for e in EXPERIMENTS],
        "curve": {"nm": spectrum.wavelength.values.tolist(), "value": spectrum.values.tolist()},
    }
