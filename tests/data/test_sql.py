import os
import signal
import threading

import pytest

from railnb.data.sql import connect, interruptible


def endless(connection):
    connection.execute("CREATE TABLE t AS SELECT max(hash(i)) FROM range(9000000000000) r(i)")


def directly(work):
    with connect() as connection:
        work(connection)


@pytest.mark.parametrize("run", [directly, interruptible])
def test_ctrl_c_stops_a_running_query(run):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            run(endless)
    finally:
        signal.signal(signal.SIGINT, before)
