import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from operator import call

from symmle.errors import Unsolved
from symmle.web.pool import Pool


def test_a_worker_is_reused(pool):
    assert pool.run(call, os.getpid) == pool.run(call, os.getpid) != os.getpid()


def test_a_job_past_the_limit_is_stopped():
    answer = Pool(seconds=0.2).run(time.sleep, 60)
    assert isinstance(answer, Unsolved)
    assert "time limit of 0.2 s" in answer.cause


def test_more_stuck_jobs_than_cores_stall_nobody_and_end_when_abandoned():
    pool, gone = Pool(seconds=60, cores=1), threading.Event()
    with ThreadPoolExecutor() as threads:
        stuck = [threads.submit(pool.run, time.sleep, 60, gone.is_set) for _ in range(2)]
        time.sleep(0.1)
        quick = list(threads.map(lambda k: pool.run(abs, -k), range(10)))
        waiting = not any(job.done() for job in stuck)
        gone.set()
        assert all(isinstance(job.result(timeout=20), Unsolved) for job in stuck)
    assert waiting
    assert quick == list(range(10))


def test_a_crash_is_an_answer(pool):
    assert "ended abruptly" in pool.run(os._exit, 1).cause
    assert pool.run(abs, -1) == 1


def test_a_worker_that_died_while_idle_is_passed_over(pool):
    os.kill(pool.run(call, os.getpid), signal.SIGKILL)
    time.sleep(0.3)
    assert pool.run(abs, -1) == 1
