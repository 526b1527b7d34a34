import numpy as np
import pyarrow as pa
import pytest

from railnb.data.read.fingerprints import repeats_in_lists


@pytest.mark.parametrize("seed", range(5))
def test_repeats_are_counted_within_each_list(seed):
    rng = np.random.default_rng(seed)
    pool = [None, 2**64 - 1, *rng.integers(0, 2**64, 12, np.uint64).tolist()]
    lists = [[pool[i] for i in rng.integers(0, 14, rng.integers(0, 9))] for _ in range(60)]
    whole = pa.array(lists, pa.list_(pa.uint64()))
    given = [[each for each in one if each is not None] for one in lists[5:]]
    found = repeats_in_lists(pa.chunked_array([whole[5:30], whole[30:]]))
    assert found.to_pylist() == [len(one) - len(set(one)) for one in given]
