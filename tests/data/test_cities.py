import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from helpers import DATA, as_dict, needs_real_data

import railnb
from railnb.data.built_in import city_file
from railnb.data.download import Original, fetch, originals


@needs_real_data
@pytest.mark.parametrize(
    ("name", "slot", "totals", "stations"),
    [
        ("hangzhou", None, {"in": 30_433_257, "out": 30_449_524}, 80),
        ("beijing", None, {"in": 129_173_554, "out": 129_173_554}, 276),
        ("beijing", "10min", {"in": 129_173_554, "out": 129_173_554}, 276),
        ("taipei", None, {"in": 926_243_974, "out": 926_243_974}, 108),
        ("medellin", None, {"in": 1_934_785_128}, 12),
        ("new-york", None, {"in": 99_818_554}, 6),
        ("guadalajara", None, {"in": 49_766 + 57_750}, 1),
    ],
)
def test_real_totals(name, slot, totals, stations):
    frame = railnb.load(name, data=DATA, slot=slot, all_hours=True).counts.to_frame()
    assert frame.groupby("direction")["count"].sum().to_dict() == totals
    assert frame.station.nunique() == stations


@needs_real_data
def test_bogota_accounts_for_every_passenger_and_init_reads_its_layout(tmp_path):
    city = railnb.load("bogota", data=DATA)
    assert city.ledger.passengers[0] == 60_925_629 + 57_320_789 + 54_380_014
    assert city.counts.series.station.str.fullmatch(r"\d{5}").all()
    assert railnb.init(city.files[-1:], tmp_path / "city.yml") == []
    assert np.nansum(railnb.load(tmp_path / "city.yml").counts.values) == 54_380_014


@needs_real_data
def test_init_reads_taipei_as_its_city_file_does(tmp_path):
    city = railnb.load("taipei", data=DATA, last_day="2015-11-10")
    assert railnb.init(city.files, tmp_path / "city.yml") == []
    found = railnb.load(tmp_path / "city.yml", last_day="2015-11-10")
    assert as_dict(found.counts.to_frame()) == as_dict(city.counts.to_frame())


@needs_real_data
def test_the_manifest_says_when_a_file_is_not_the_original():
    hangzhou = railnb.load("hangzhou", data=DATA).inputs()
    assert hangzhou["HZME_INFLOW.h5"] == {"sha256": originals(city_file("hangzhou"))[0].sha256}
    city = railnb.load("guadalajara", data=DATA)
    published = {each.file: each.sha256 for each in originals(city_file("guadalajara"))}[
        "2016_03.csv"
    ]
    listed = city.inputs()["2016_03.csv"]
    assert ("note" in listed) == (listed["sha256"] != published)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("suzhou-sim", (93, 20, 69)),
        ("changsha-sim", (1, 28, 66)),
        ("beijing-sim", (6, 14, 192)),
        ("nanjing-sim", (26, 14, 68)),
    ],
)
def test_simulated_cities_are_seeded_and_have_the_papers_shapes(name, shape):
    city = railnb.load(name)
    assert city.simulated
    assert city.counts.values.shape == shape
    np.testing.assert_array_equal(city.counts.values, railnb.load(name).counts.values)


def test_simulated_sizes():
    assert railnb.load("changsha-sim").counts.values.sum() == pytest.approx(217_000, rel=0.04)
    assert railnb.load("nanjing-sim", size=50_000).trips.ledger.rows[0] == pytest.approx(
        50_000, rel=0.05
    )


BODY = b"time,count\n" * 500


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write({"/good": BODY, "/changed": BODY[::-1], "/cut": BODY[:100]}[self.path])

    def log_message(self, *_):
        pass


@pytest.fixture
def served():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        digest = hashlib.sha256(BODY).hexdigest()
        yield (
            server,
            lambda path: Original(
                "town", "a.csv", f"http://127.0.0.1:{server.server_port}{path}", digest
            ),
        )
        server.shutdown()


def test_download(served, tmp_path):
    assert fetch(served[1]("/good"), tmp_path).read_bytes() == BODY


@pytest.mark.parametrize("path", ["/changed", "/cut"])
def test_a_bad_download_leaves_nothing(served, tmp_path, path):
    with pytest.raises(
        railnb.InputError, match="hash is not" if path == "/changed" else "Could not download"
    ):
        fetch(served[1](path), tmp_path)
    assert not list(tmp_path.glob("town/*"))


def test_offline_the_message_says_where_to_put_the_file(served, tmp_path):
    server, original = served
    server.shutdown()
    server.server_close()
    with pytest.raises(railnb.InputError, match=f"save it as {tmp_path}/town/a.csv"):
        fetch(original("/good"), tmp_path)
