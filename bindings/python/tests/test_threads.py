"""Threads, signals and forks. Each test has a process of its own, so that a deadlock fails it."""

import subprocess
import sys
import textwrap

import pytest

START = """
import copy, os, signal, threading, time, throng
simulation = throng.Scene("open", agents=50).start(threads=2)
"""


def output_of(program):
    words = [sys.executable, "-c", START + textwrap.dedent(program)]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, timeout=60).stdout.decode()


def test_ctrl_c_from_another_thread_ends_endless_steps_and_leaves_a_sound_state(throng_run):
    tick, state_hash = output_of("""
        def interrupt():
            while simulation.tick == 0:
                pass
            signal.raise_signal(signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt).start()
        try:
            simulation.step(10**15)
        except KeyboardInterrupt:
            simulation.step()
            print(simulation.tick, simulation.state_hash())
    """).split()
    assert state_hash == throng_run("open", "--agents", 50, "--steps", tick)["hash"]


def test_endless_steps_give_a_waiting_thread_its_turn():
    ticks = output_of("""
        def watch():
            ticks = set()
            while len(ticks) < 20:
                ticks.add(simulation.tick)
                time.sleep(0.01)
            print(*ticks, flush=True)
            os._exit(0)

        threading.Thread(target=watch).start()
        simulation.step(10**15)
    """)
    assert len(ticks.split()) == 20


def test_a_signal_handler_may_use_the_simulation():
    agents = output_of("""
        def report(*_):
            print(len(simulation.positions()))
            raise SystemExit

        signal.signal(signal.SIGALRM, report)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        simulation.step(10**15)
    """)
    assert int(agents) == 50


def test_threads_that_share_a_simulation_take_turns(throng_run):
    state_hash = output_of("""
        def work():
            for _ in range(10):
                simulation.step(2)
                simulation.positions()

        threads = [threading.Thread(target=work) for _ in range(4)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        print(simulation.state_hash())
    """)
    assert state_hash.strip() == throng_run("open", "--agents", 50, "--steps", 80)["hash"]


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has threads")
def test_after_a_fork_a_step_is_refused_and_a_copy_works():
    refusal, tick = output_of("""
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        if os.fork():
            os.wait()
        else:
            try:
                simulation.step()
            except throng.UnsupportedError as error:
                print(error)
            simulation = copy.copy(simulation)
            simulation.step(3)
            print(simulation.tick)
    """).splitlines()
    assert ("forked" in refusal, tick) == (True, "3")
