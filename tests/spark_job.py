"""The Spark job, in local mode on loopback. Only `./build.sh spark` runs this file."""

import random

import pytest

from interchange import random_samples, write
from support import HOTARC, ROOT, hotarc, need, run


def submit(folder, *options, status=0):
    settings = ["spark.ui.enabled=false", "spark.driver.host=127.0.0.1",
                "spark.driver.bindAddress=127.0.0.1", f"spark.local.dir={folder}"]
    return run(need("spark-submit"), "--master", "local[2]",
               *[word for setting in settings for word in ("--conf", setting)],
               ROOT / "examples" / "spark" / "merge_profiles.py", "list", "spark.pb.gz",
               "--hotarc", HOTARC, "--files-per-task=10", *options, cwd=folder, status=status,
               env={"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"},
               timeout=900)


@pytest.fixture
def fleet(tmp_path):
    rng = random.Random(0)
    for number in range(200):
        write(tmp_path / f"host {number}", random_samples(rng), rng=rng)
    (tmp_path / "list").write_text("".join(f"host {number}\n" for number in range(200)))
    return tmp_path


def on_one_machine(folder, *options):
    return hotarc("merge", "--files-from", "list", *options, cwd=folder, text=False).stdout


def test_the_result_is_the_single_machine_result(fleet):
    submit(fleet)
    assert (fleet / "spark.pb.gz").read_bytes() == on_one_machine(fleet)


def test_a_damaged_file_stops_the_job_unless_it_keeps_going(fleet):
    (fleet / "host 57").write_bytes(b"\x1f\x8b\x08 cut")
    result = submit(fleet, status=1)
    assert "host 57: " in result.stdout + result.stderr and not (fleet / "spark.pb.gz").exists()
    result = submit(fleet, "--keep-going")
    assert "host 57: " in result.stdout + result.stderr
    assert (fleet / "spark.pb.gz").read_bytes() == on_one_machine(fleet, "--keep-going")
