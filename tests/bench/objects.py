"""The benchmark of a lake in an object store."""

from __future__ import annotations

import contextlib
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

import datasets
from engines import serve
from race import Contender, race

if TYPE_CHECKING:
    from benchmarks import Options

DELAY = 0.030
LISTING_LIFE = 3.0  # how long pail reuses one


class Store(ThreadingHTTPServer):
    """As much of S3 as pail needs to read a folder of fewer than 1,000 files."""

    request_queue_size = 256

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
        self.sizes = {key: path.stat().st_size for key, path in self.files.items()}
        self.requests: list[int] = []  # the bytes of each answer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Store

    def do_GET(self) -> None:
        time.sleep(DELAY)
        url = urlsplit(self.path)
        key = unquote(url.path).removeprefix("/lake").removeprefix("/")
        if key:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            self.begin(206, last + 1 - first, ("Content-Range", f"bytes {first}-{last}/{self.server.sizes[key]}"))
            with self.server.files[key].open("rb") as file:
                self.connection.sendfile(file, first, last + 1 - first)
        else:
            listing = self.listing(dict(parse_qsl(url.query)).get("prefix", ""))
            self.begin(200, len(listing))
            self.wfile.write(listing)

    def begin(self, status: int, length: int, *headers: tuple[str, str]) -> None:
        self.server.requests.append(length)
        self.send_response_only(status)
        for header in (("Content-Length", str(length)), ("ETag", '"1"'), *headers):
            self.send_header(*header)
        self.end_headers()

    def listing(self, prefix: str) -> bytes:
        objects = "".join(f"<Contents><Key>{escape(key)}</Key><Size>{size}</Size><ETag>1</ETag><LastModified>2024-01-01T00:00:00Z</LastModified></Contents>"
                          for key, size in self.server.sizes.items() if key.startswith(prefix))
        return f"<ListBucketResult><Name>lake</Name><IsTruncated>false</IsTruncated>{objects}</ListBucketResult>".encode()


@contextlib.contextmanager
def _store(folder: Path) -> Iterator[Store]:
    with Store(folder) as store:
        threading.Thread(target=store.serve_forever, daemon=True).start()
        try:
            yield store
        finally:
            store.shutdown()


def _variables(store: Store) -> dict[str, str]:
    endpoint = f"http://127.0.0.1:{store.server_port}"
    return {"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false", "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
            "AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}


def _after_a_pause(store: Store, contender: Contender, sql: str) -> tuple[float, int, int]:
    """Returns the seconds, the requests and the bytes of a run whose listing has expired."""
    time.sleep(LISTING_LIFE)
    store.requests.clear()
    start = time.perf_counter()
    contender.run(sql)
    return time.perf_counter() - start, len(store.requests), sum(store.requests)


@dataclass(frozen=True)
class DistantLake:
    """The store runs in this process, so it shares the cores with pail. Neither side declares buckets."""

    about: str

    def run(self, options: Options) -> bool:
        data = datasets.tpch_bucketed(options.small)
        queries = options.chosen(data.queries) if options.only else {"q06": data.queries["q06"]}
        with _store(data.folder / "lake") as store, tempfile.TemporaryDirectory(prefix="pail-bench-") as empty:
            plain = datasets.DataSet(Path(empty), {})
            with serve(options.pail, plain, lake="s3://lake", variables=_variables(store)) as distant, \
                    serve(options.pail, plain, lake=str(data.folder / "lake")) as local:
                on_s3 = distant.connect("S3")
                passed = race(on_s3, local.connect("local"), queries, options.runs)
                for name, sql in queries.items() if passed else ():
                    seconds, requests, size = min(_after_a_pause(store, on_s3, sql) for _ in range(options.runs))
                    print(f"{name}, once its listing has expired: {seconds * 1000:.1f} ms, for {requests} requests and {size / 2**20:.1f} MiB.")
        return passed
