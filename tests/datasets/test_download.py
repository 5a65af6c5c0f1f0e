import hashlib
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from lcr_tf.datasets import DATASETS, find_local, get_cache_directory, locate
from lcr_tf.datasets.catalogue import Dataset, Part, Source
from lcr_tf.errors import DataNotFoundError, InputError


def hash_bytes(content):
    return hashlib.sha256(content).hexdigest()


def write_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def write_archive(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return hash_bytes(path.read_bytes())


@pytest.fixture
def register_dataset(monkeypatch):
    def register(path, *sources):
        monkeypatch.setitem(DATASETS, "toy", Dataset("Toy", "us", {"data": Part(path, sources)}))

    return register


def test_locate_prefers_data_directory_then_cache_then_download(
    register_dataset, server, tmp_path, monkeypatch
):
    write_file(server.directory / "a.mat", b"served")
    register_dataset("toy/a.mat", Source(f"{server.url}/a.mat", hash_bytes(b"served")))
    monkeypatch.setenv("LCR_TF_DATA", str(tmp_path))
    assert find_local("toy") is None
    assert locate("toy") == locate("toy") == {"data": get_cache_directory() / "toy/a.mat"}
    assert server.requested_paths == ["/a.mat"]
    write_file(tmp_path / "toy/a.mat", b"saved again")
    assert locate("toy")["data"].read_bytes() == b"saved again"


def test_locate_failing_mirrors_falls_back_to_next(register_dataset, server):
    write_file(server.directory / "wrong.mat", b"<html>")
    write_file(server.directory / "right.mat", b"data")
    urls = (f"{server.url}/{name}.mat" for name in ("missing", "wrong", "right"))
    register_dataset("toy/a.mat", *(Source(url, hash_bytes(b"data")) for url in urls))
    assert locate("toy")["data"].read_bytes() == b"data"


def test_locate_hash_mismatch_caches_nothing(register_dataset, server):
    write_file(server.directory / "a.mat", b"dat")
    register_dataset("toy/a.mat", Source(f"{server.url}/a.mat", hash_bytes(b"data")))
    with pytest.raises(DataNotFoundError, match="hash differs"):
        locate("toy")
    assert not list(get_cache_directory().glob("toy/[!.]*"))


def test_locate_interrupted_download_caches_nothing(register_dataset, server, monkeypatch):
    write_file(server.directory / "a.mat", b"data" * 1000)
    register_dataset("toy/a.mat", Source(f"{server.url}/a.mat", hash_bytes(b"data" * 1000)))
    with monkeypatch.context() as patch, pytest.raises(DataNotFoundError, match="interrupted"):
        handler = server.RequestHandlerClass.func
        patch.setattr(handler, "copyfile", lambda _, source, target: target.write(source.read(100)))
        locate("toy")
    assert not list((get_cache_directory() / "toy").iterdir())
    assert locate("toy")["data"].stat().st_size == 4000


def test_locate_modified_download_is_backed_up_and_downloaded_again(register_dataset, server):
    digest = write_archive(
        server.directory / "Set.zip", {"Images/1.tif": "one", "Images/b.tif": "two"}
    )
    register_dataset("toy/Images", Source(f"{server.url}/Set.zip", digest, member="Images"))
    write_file(locate("toy")["data"] / ".DS_Store", b"")
    write_file(locate("toy")["data"] / "b.tif", b"tw0")
    assert len(server.requested_paths) == 1
    assert (locate("toy")["data"] / "b.tif").read_text() == "two"
    assert (get_cache_directory() / "toy/Images.changed-1/b.tif").read_text() == "tw0"

    write_file(locate("toy")["data"] / "b.tif", b"2")
    locate("toy")
    assert (get_cache_directory() / "toy/Images.changed-1/b.tif").read_text() == "tw0"
    assert (get_cache_directory() / "toy/Images.changed-2/b.tif").read_text() == "2"


def test_locate_concurrent_calls_download_once(register_dataset, server):
    write_file(server.directory / "a.mat", b"data")
    register_dataset("toy/a.mat", Source(f"{server.url}/a.mat", hash_bytes(b"data")))
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda _: locate("toy")["data"].read_bytes(), range(6))) == {b"data"}
    assert server.requested_paths == ["/a.mat"]


def test_locate_offline_names_path_that_accepts_manual_archive(register_dataset, server):
    server.shutdown()
    server.server_close()
    register_dataset(
        "toy/Set/Images", Source(f"{server.url}/Set.zip", "0" * 64, member="Set/Images")
    )
    with pytest.raises(DataNotFoundError, match="no connection") as error_info:
        locate("toy")
    archive_path = get_cache_directory() / "toy/Set.zip"
    assert f"Get Set.zip and save it as {archive_path}" in str(error_info.value)
    write_archive(archive_path, {"Set/Images/beach/1.tif": "pixels"})
    assert (locate("toy")["data"] / "beach/1.tif").read_text() == "pixels"


def test_locate_archive_extracts_only_member_within_cache(register_dataset, server):
    members = {"Set/Images/1.tif": "in", "Set/readme": "no", "../../../Set/Images/2.tif": "out"}
    digest = write_archive(server.directory / "Set.zip", members)
    register_dataset("toy/Set/Images", Source(f"{server.url}/Set.zip", digest, member="Set/Images"))
    locate("toy")
    parent_directories = {file.parent for file in get_cache_directory().parent.rglob("2.tif")}
    assert parent_directories == {get_cache_directory() / "toy/Set/Images"}
    assert not list(get_cache_directory().rglob("readme"))


def test_locate_archive_without_hash_verifies_member(register_dataset, server):
    register_dataset(
        "toy/l.txt", Source(f"{server.url}/l.zip", None, "l.txt", hash_bytes(b"right"))
    )
    write_archive(server.directory / "l.zip", {"deep/l.txt": "wrong"})
    with pytest.raises(DataNotFoundError, match="hash differs"):
        locate("toy")
    write_archive(server.directory / "l.zip", {"deep/l.txt": "right"})
    assert locate("toy")["data"].read_text() == "right"


def test_catalogue_every_source_has_hash():
    sources = [
        source
        for dataset in DATASETS.values()
        for part in dataset.parts.values()
        for source in part.sources
    ]
    assert all(source.hash or source.member_hash for source in sources)


def test_locate_missing_data_directory_raises(monkeypatch, tmp_path):
    monkeypatch.setenv("LCR_TF_DATA", str(tmp_path / "typo"))
    with pytest.raises(InputError, match="LCR_TF_DATA"):
        locate("ucm")
