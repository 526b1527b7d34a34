import os
import signal
import threading

import pytest

from railnb.data.sql import connect


def test_ctrl_c_stops_a_running_query():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        with pytest.raises(KeyboardInterrupt), connect() as connection:
            connection.execute(
                "CREATE TABLE t AS SELECT max(hash(i)) FROM range(9000000000000) r(i)"
            )
    finally:
        signal.signal(signal.SIGINT, before)
