"""A server of pprof pages on the loopback interface, which records what it is asked."""

import bisect
import http.server
import re
import threading
from urllib.parse import urlsplit

from support import DATA, run

SHOP = DATA / "gperftools"


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        url = urlsplit(self.path)
        self.query = url.query
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.requests.append((self.command, self.path))
        page = self.server.pages.get(url.path, (404, b"no such page\n"))
        reply = page(self) if callable(page) else page
        status, body, *headers = reply if isinstance(reply, tuple) else (200, reply)
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.send_header("Connection", "close")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_POST = do_HEAD = answer

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    """`pages` maps a path to a body, to (status, body, *headers), or to a function giving one."""

    request_queue_size = 64

    def __init__(self, pages, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.pages, self.requests = pages, []
        self.port = self.server_address[1]
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        """Several tests make the client hang up."""


def symbol_page(profile):
    """Names the addresses of a profile of `shop` from nm's table, mangled as servers send them."""
    table = []
    for module in "shop", "libmix.so":
        mapping = rf"(?m)^([0-9a-f]+)-\S+ r--p 00000000 .*/{module}$".encode()
        base = int(re.search(mapping, profile[profile.rfind(b"\0") + 1:])[1], 16)
        for fields in map(str.split, run("nm", "-S", SHOP / module).stdout.splitlines()):
            if len(fields) == 4 and fields[2] in "tTW":
                table.append((base + int(fields[0], 16), int(fields[1], 16), fields[3]))
    table.sort()

    def page(request):
        asked = request.body or (request.query if request.query.startswith("0x") else "")
        if not asked:
            return f"num_symbols: {len(table)}\n".encode()
        lines = []
        for address in (int(word, 16) for word in asked.split("+")):
            start, size, name = table[bisect.bisect(table, (address + 1,)) - 1]
            if start <= address < start + size:
                lines.append(f"{address:#x}\t{name}\n")
        return "".join(lines).encode()

    return page


def shop_pages(page="profile", file="cpu.prof", prefix=""):
    profile = (SHOP / file).read_bytes()
    return {f"{prefix}/pprof/{page}": profile, f"{prefix}/pprof/symbol": symbol_page(profile),
            f"{prefix}/pprof/cmdline": b"/srv/bin/shop\0--serve\0"}
