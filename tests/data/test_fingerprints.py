import numpy as np
import pyarrow as pa
import pytest

from railnb.data.read import fingerprints


@pytest.mark.parametrize(("seed", "batch"), [(0, 1), (1, 30), (2, 100), (3, 10_000)])
def test_repeats_are_counted_within_each_list(monkeypatch, seed, batch):
    monkeypatch.setattr(fingerprints, "BATCH_ROWS", batch)
    rng = np.random.default_rng(seed)
    pool = [None, 2**64 - 1, *rng.integers(0, 2**64, 12, np.uint64).tolist()]
    lists = [[pool[i] for i in rng.integers(0, 14, rng.integers(0, 9))] for _ in range(60)]
    whole = pa.array(lists, pa.list_(pa.uint64()))
    given = [[each for each in one if each is not None] for one in lists[5:]]
    found = fingerprints.repeats_in_batches(pa.chunked_array([whole[5:30], whole[30:]]))
    assert found.to_pylist() == [len(one) - len(set(one)) for one in given]
