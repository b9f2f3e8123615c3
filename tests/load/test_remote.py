"""Fetching profiles: from a mock, over HTTPS, and from a real Go server, all on loopback."""

import re
import socket
import ssl
import subprocess
import threading

import pytest

from pprof_server import SHOP, Server, shop_pages
from support import ROOT, hotarc, need, report, run, top

CPU = (SHOP / "cpu.prof").read_bytes()
SAMPLES = ("--metric", "samples")
# From google-pprof's table for this profile.
CPU_SAMPLES, LEDGER, LEDGER_SAMPLES = 145, "shop::Ledger<double>::total(long)", 26


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    """The folder that fetched profiles go to."""
    monkeypatch.setenv("PPROF_TMPDIR", str(tmp_path / "saved"))
    return tmp_path / "saved"


@pytest.fixture
def serve():
    servers = []

    def start(pages, **options):
        servers.append(Server(pages, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def failure(*arguments, **options):
    result = hotarc("top", *arguments, status=1, **options)
    assert result.stdout == ""
    return result.stderr


def test_names_come_from_the_server_and_stay_in_the_saved_file(serve, saved):
    server = serve(shop_pages())
    fetched = top(server.host, *SAMPLES)
    assert fetched["total"] == CPU_SAMPLES and fetched.row(LEDGER)["self"] == LEDGER_SAMPLES
    assert fetched.row("main")["total"] == 43
    assert ("GET", "/pprof/profile?seconds=30") in server.requests
    assert server.requests.count(("POST", "/pprof/symbol")) == 1
    (file,) = saved.iterdir()
    assert re.fullmatch(rf"shop\.\d+\.127\.0\.0\.1_{server.port}\.pprof\.profile", file.name)
    assert top(file, *SAMPLES)["rows"] == fetched["rows"]


def test_the_perl_pprof_reads_the_saved_file(serve, saved):
    top(serve(shop_pages()).url)
    table = run(need("google-pprof"), "--text", *saved.iterdir()).stdout
    assert "Total: 145 samples" in table and re.search(r"\b44 +30.3% shop::Ledger::total", table)


def test_with_a_program_only_the_profile_is_fetched(serve, saved):
    server = serve(shop_pages())
    fetched = top(SHOP / "shop", SHOP / "libmix.so", server.url, "--seconds", 7)
    assert server.requests == [("GET", "/pprof/profile?seconds=7")]
    assert fetched.column() == top(SHOP / "shop", SHOP / "cpu.prof").column()
    assert [file.read_bytes() for file in saved.iterdir()] == [CPU]


@pytest.mark.parametrize("page, file, typed, asked", [
    ("heap", "tcmalloc.0002.heap", "", ""),
    ("heap", "jemalloc.1.heap", "", ""),
    ("growth", "growth.heap", "", ""),
    ("contention", "contention.prof", "", ""),
    ("profile", "cpu.prof", "?seconds=2", "?seconds=2"),
    ("pmuprofile", "cpu.prof", "?event=l2&period=9", "?event=l2&period=9&seconds=30"),
    ("wall", "cpu.prof", "", ""),
    ("filteredprofile", "cpu.prof", "?namefilter=a", "?namefilter=a"),
    ("censusprofile", "tcmalloc.0002.heap", "?type=heap", "?type=heap"),
])
def test_every_page(serve, page, file, typed, asked):
    server = serve({f"/app/pprof/{page}": (SHOP / file).read_bytes()})
    fetched = top(SHOP / "shop", f"{server.host}/app/pprof/{page}{typed}")
    assert server.requests == [("GET", f"/app/pprof/{page}{asked}")]
    assert fetched["total"] == top(SHOP / "shop", SHOP / file)["total"] != 0


def test_heap_names_come_from_the_server(serve):
    server = serve(shop_pages("heap", "tcmalloc.0002.heap"))
    local = top(SHOP / "shop", SHOP / "tcmalloc.0002.heap", "--no-inlines")
    assert top(f"{server.url}/pprof/heap").row("main")["total"] == local.row("main")["total"]


@pytest.mark.parametrize("typed, page", [
    ("/app", "/app/pprof/profile"), ("/", "/debug/pprof/profile"),
    ("/files/a.prof", "/files/a.prof"),
    ("/debug/pprof/", "/debug/pprof/profile"), ("/latest", "/latest"),
])
def test_the_page_is_found(serve, typed, page):
    server = serve({"/pprof/profile": b"Welcome to shop 2\n", page: CPU})
    assert top(SHOP / "shop", server.url + typed, *SAMPLES)["total"] == CPU_SAMPLES


def test_a_refused_post_falls_back_on_get(serve):
    pages = shop_pages()
    names = pages["/pprof/symbol"]
    pages["/pprof/symbol"] = lambda asked: (405, b"") if asked.command == "POST" else names(asked)
    assert top(serve(pages).url, *SAMPLES).row(LEDGER)["self"] == LEDGER_SAMPLES


def test_symbols_can_be_handed_to_another_server(serve):
    pages = shop_pages()
    other = serve({"/names": pages["/pprof/symbol"]})
    pages["/pprof/symbol"] = lambda asked: (
        (302, b"", ("location", f"{other.url}/names")) if asked.command == "HEAD"
        else b"num_symbols: 1\n")
    assert top(serve(pages).url, *SAMPLES).row(LEDGER)["self"] == LEDGER_SAMPLES
    assert other.requests == [("POST", "/names")]


def test_inlined_chains_are_demangled(serve):
    heap = b"heap profile: 1: 64 [1: 64] @ heapprofile\n1: 64 [1: 64] @ 0x401001\n"
    server = serve({"/pprof/heap": heap, "/pprof/symbol": lambda asked: (
        b"junk\n---\n0x401000 _Z5outerv--_ZN1A5innerEi\r\n" if asked.body else b"num_symbols: 2")})
    assert top(f"{server.url}/pprof/heap").column("total") == {"outer()": 64, "A::inner(int)": 64}


@pytest.mark.parametrize("reply, reason", [
    (b"num_symbols: 0\n", "stripped"), (b"<html>", "num_symbols"), ((500, b""), "status 500")])
def test_a_server_without_symbols_still_gives_its_profile(serve, reply, reason):
    fetched = top(serve({**shop_pages(), "/pprof/symbol": reply}).url, *SAMPLES)
    assert fetched["total"] == CPU_SAMPLES
    assert any(w["code"] == "no-symbols" and reason in w["message"] for w in fetched["warnings"])


@pytest.mark.parametrize("reply, message", [
    ((500, b"profiler is busy\n"), "HTTP status 500: profiler is busy"),
    ((503, CPU), "HTTP status 503"),
    ((404, b"<html>gone</html>"), "HTTP status 404\n"),
    (b"<html>Please log in</html>", "not with a profile"),
    (b"Service unavailable 503\n", "not with a profile"),
    (b"", "not with a profile"),
    ((200, CPU[:900], ("Content-Length", len(CPU))), " bytes "),
])
def test_an_error_page_is_never_a_profile(serve, saved, reply, message):
    server = serve({"/pprof/heap": reply})
    complaint = failure(f"http://user:secret@{server.host}/pprof/heap")
    assert f"{server.url}/pprof/heap: " in complaint and message in complaint
    assert "secret" not in complaint and not list(saved.iterdir())


def test_redirects_are_followed_only_to_http(serve):
    other = serve({"/moved": CPU})
    server = serve({"/pprof/heap": (302, b"", ("Location", f"{other.url}/moved")),
                    "/pprof/wall": (302, b"", ("Location", f"gopher://{other.host}/moved")),
                    "/pprof/growth": (302, b"", ("Location", "/pprof/growth"))})
    assert top(SHOP / "shop", f"{server.url}/pprof/heap", *SAMPLES)["total"] == CPU_SAMPLES
    assert "refused a redirect" in failure(f"{server.url}/pprof/wall")
    assert "redirects" in failure(f"{server.url}/pprof/growth")
    assert "only http:// and https://" in failure(f"gopher://{other.host}/moved")
    assert other.requests == [("GET", "/moved")]


def test_limits_of_time_and_size(serve):
    released = threading.Event()
    server = serve({"/pprof/heap": lambda _: released.wait(60) and CPU, "/pprof/wall": CPU})
    assert "--timeout" in failure(f"{server.url}/pprof/heap", "--timeout", 1)
    released.set()
    assert "limit of 1024 bytes; raise it with --max-size" in failure(f"{server.url}/pprof/wall",
                                                                      "--max-size", "1K")


def test_a_reply_that_states_a_huge_size_is_refused_at_once(serve):
    server = serve({"/pprof/heap": (200, b"heap", ("Content-Length", 1 << 40))})
    assert "--max-size" in failure(f"{server.url}/pprof/heap")


def test_a_fleet_is_fetched_at_once_and_survives_a_failure(serve, saved):
    all_asked = threading.Barrier(4)

    def page(asked):
        all_asked.wait(60)
        return (500, b"down") if asked.headers["Host"].startswith("2.") else CPU

    server = serve({**shop_pages(), "/pprof/profile": page})
    fetched = top(f"localhost:{server.port}@4/pprof/profile", *SAMPLES)
    assert fetched.row(LEDGER)["self"] == 3 * LEDGER_SAMPLES
    (lost,) = [w["message"] for w in fetched["warnings"] if w["code"] == "host-failed"]
    assert "2.localhost" in lost and "500" in lost
    assert len(list(saved.iterdir())) == 3


def test_no_host_answers():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        complaint = failure(f"localhost:{closed.getsockname()[1]}@2")
    assert all(part in complaint for part in ("0.localhost", "1.localhost", "none of the 2 hosts"))


def test_equal_names_do_not_overwrite_each_other(serve, saved):
    server = serve(shop_pages())
    assert top(server.url, server.url, SHOP / "cpu.prof", *SAMPLES)["total"] == 3 * CPU_SAMPLES
    assert len(list(saved.iterdir())) == 2


@pytest.mark.parametrize("name", ["./{host}", "{host}/cpu.prof", "out/{host}"])
def test_a_mistyped_file_is_not_an_address(serve, tmp_path, saved, name):
    server = serve(shop_pages())
    assert "No such file" in failure(name.format(host=server.host), cwd=tmp_path)
    assert not server.requests and not saved.exists()


def test_a_file_wins_over_an_address(serve, tmp_path):
    server = serve(shop_pages())
    (tmp_path / server.host).write_bytes(CPU)
    assert top(server.host, *SAMPLES, cwd=tmp_path)["total"] == CPU_SAMPLES
    assert not server.requests


@pytest.mark.parametrize("name", [b"../../escape", b"..", b"/", b"-rf \x1b[2J", b"a" * 3000],
                         ids=["parent", "dots", "root", "control", "long"])
def test_the_server_does_not_choose_the_path(serve, tmp_path, name):
    folder = tmp_path / "a" / "b" / "c"
    server = serve({**shop_pages(), "/pprof/cmdline": name})
    result = hotarc("top", server.url, "--save-dir", folder)
    (file,) = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert file.parent == folder and re.fullmatch(r"\w[\w.-]{1,200}", file.name)
    assert str(file) in result.stderr and "\x1b" not in result.stdout + result.stderr


def test_an_unusable_folder_is_reported_before_fetching(serve, tmp_path):
    server = serve(shop_pages())
    (tmp_path / "file").touch()
    assert "--save-dir" in failure(server.url, "--save-dir", tmp_path / "file")
    assert not server.requests


@pytest.mark.parametrize("tool, variable", [("pprof", "PPROF_TMPDIR"), ("jeprof", "JEPROF_TMPDIR")])
def test_the_front_ends_fetch(serve, tmp_path, tool, variable):
    server = serve(shop_pages())
    table = hotarc(tool, "--text", "--seconds=3", server.host,
                   env={variable: str(tmp_path / tool)}).stdout
    assert "Total: 145 samples" in table and re.search(r"\b43 +29.7% main", table)
    assert ("GET", "/pprof/profile?seconds=3") in server.requests
    assert len(list((tmp_path / tool).iterdir())) == 1


def certificate(folder, name):
    files = folder / f"{name}.pem", folder / f"{name}.key"
    run(need("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
        "-nodes", "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1",
        "-out", files[0], "-keyout", files[1])
    return files


def test_https_verifies_both_sides(serve, tmp_path):
    ours, theirs = certificate(tmp_path, "client"), certificate(tmp_path, "server")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=ours[0])
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_cert_chain(*theirs)
    plain = serve({"/cpu": CPU})
    server = serve({**shop_pages(), "/pprof/wall": (302, b"", ("Location", f"{plain.url}/cpu"))},
                   tls=tls)
    trust, identity = ("--tls-ca", theirs[0]), ("--tls-cert", ours[0], "--tls-key", ours[1])

    assert "--tls-ca" in failure(server.url, *identity)
    assert server.url in failure(server.url, *trust)
    assert "host name" in failure(f"https://localhost:{server.port}", *trust, *identity)
    assert not server.requests
    assert top(server.url, *trust, *identity, *SAMPLES).row(LEDGER)["self"] == LEDGER_SAMPLES
    assert "not HTTPS" in failure(f"{server.url}/pprof/wall", *trust, *identity)
    assert not plain.requests


@pytest.fixture(scope="module")
def go_server(tmp_path_factory):
    program = tmp_path_factory.mktemp("go") / "server"
    run(need("go"), "build", "-o", program, ROOT / "tests" / "programs" / "go_server.go",
        env={"CGO_ENABLED": "0", "GOTOOLCHAIN": "local"}, timeout=900)
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield process.stdout.readline().decode().strip()


def test_go_heap_and_goroutines(go_server):
    pages = f"{go_server}/debug/pprof"
    assert top(f"{pages}/heap?gc=1").row("main.hoard")["self"] == 8 << 20
    assert top(f"{pages}/heap?gc=1&debug=1").row("main.hoard")["self"] == 8 << 20
    assert top(f"{pages}/allocs")["metric"] == "alloc_space"
    assert top(f"{pages}/goroutine").row("main.idle")["total"] == 5
    assert "status 404: Unknown profile" in failure(f"{pages}/nothing")
    assert "not with a profile" in failure(f"{pages}/cmdline")


def test_go_cpu(go_server, saved):
    labels = report("labels", go_server, "--seconds", 1)
    assert ("job", "spin") in [(row["key"], row["value"]) for row in labels["rows"]]
    assert "main.spin" in run("go", "tool", "pprof", "-top", *saved.iterdir(), timeout=900).stdout
