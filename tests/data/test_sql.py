import os
import signal
import threading

import pytest

from railnb.data.sql import interruptible


def test_ctrl_c_stops_a_running_query():
    finished = []

    def long_work(connection):
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        connection.execute("CREATE TABLE t AS SELECT max(hash(i)) FROM range(20000000000) r(i)")
        finished.append(True)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            interruptible(long_work)
    finally:
        signal.signal(signal.SIGINT, before)
    assert not finished
