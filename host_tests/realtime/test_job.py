"""Starting, advancing and collecting an inference."""

import asyncio
import textwrap

import nn8
import pytest
from nn8.realtime import Job
from nn8_host.compiler import compile_graph
from nn8_host.importers import import_bytes
from realtime.nets import files, heavy, image, small
from support.oracle import run_oracle
from support.random_models import random_windowed_graph


def first_record(case):
    return case.records[: len(case.records) // 2], case.expected[: len(case.expected) // 2]


@pytest.fixture
def job():
    """One that is part of the way through."""
    started = Job(nn8.Model(small().model), slice_us=50)
    started.start(first_record(small())[0])
    assert not started.advance()
    return started


def test_done_computes_nothing_and_collect_finishes(job):
    assert not any(job.done() for _ in range(1000))
    assert bytes(job.collect()) == first_record(small())[1]
    assert job.done() and job.advance() and not job.running


@pytest.mark.parametrize(
    "meddle",
    [
        lambda job: job.start(),
        lambda job: Job(job.model).start(),
        lambda job: job.model.run(),
        lambda job: job.model.run(bytes(144)),
        lambda job: job.model.push(bytes(24)),
        lambda job: job.model.reset(),
        lambda job: job.model.input,
        lambda job: job.model.inputs,
        lambda job: job.model.output,
    ],
)
def test_meddling_is_an_error_and_does_no_harm(job, meddle):
    with pytest.raises(RuntimeError, match="this model is still running"):
        meddle(job)
    assert bytes(job.collect()) == first_record(small())[1]


def test_a_cancelled_job_has_no_result_and_can_start_again(job):
    job.cancel()
    assert not job.done()
    with pytest.raises(RuntimeError, match="call start"):
        job.collect()
    data, expected = first_record(small())
    job.start(data)
    assert bytes(job.collect()) == expected


def test_a_wrong_input_starts_nothing():
    job = Job(nn8.Model(small().model))
    with pytest.raises(ValueError, match="144 bytes"):
        job.start(b"short")
    assert not job.running


@pytest.mark.parametrize("slice_us", [0, -1, 2.5, 10**7])
def test_a_senseless_slice_is_refused(slice_us):
    with pytest.raises(ValueError, match="slice_us"):
        Job(nn8.Model(small().model), slice_us)


def test_a_streamed_model_does_not_trust_a_cancelled_run():
    graphs = (random_windowed_graph(seed) for seed in range(20))
    models = ((graph, nn8.Model(compile_graph(import_bytes(graph), True))) for graph in graphs)
    tflite, model = next(pair for pair in models if pair[1].stream_stride)
    model.run(bytes(i * 7 & 255 for i in range(len(model.input))))
    job = Job(model, slice_us=1)
    model.push(bytes(model.stream_stride * model._frame))
    job.start()
    for _ in range(3):  # Past the slide.
        assert not job.advance()
    job.cancel()
    model.push(bytes(model.stream_stride * model._frame))
    model.run()
    assert b"".join(map(bytes, model.outputs)) == run_oracle(tflite, bytes(model.input))


def test_cancelling_an_asyncio_task_frees_the_model():
    model = nn8.Model(small().model)
    data, expected = first_record(small())

    async def main():
        task = asyncio.create_task(Job(model, 50).run(data))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        return await Job(model).run(data)

    assert bytes(asyncio.run(main())) == expected


PRELUDE = """
import gc, micropython, time, nn8
from nn8.realtime import Job
model = nn8.Model("model.nn8", BACKEND, paged=PAGED)
data, expected = open("in", "rb").read(), open("expected", "rb").read()

def error_of(call):
    try:
        call()
    except Exception as error:
        return type(error).__name__ + ": " + str(error)
"""


def run(target, script, case=None, backend="native", paged=False):
    script = f"BACKEND, PAGED = {backend!r}, {paged}" + PRELUDE + textwrap.dedent(script)
    return target.run(script, files(case or image()), timeout=60).stdout.splitlines()


@pytest.mark.parametrize(("backend", "slice_us"), [("native", 2000), ("viper", 5000)])
@pytest.mark.parametrize(("make", "paged"), [(image, False), (lambda: heavy(100), True)])
def test_slices_keep_to_their_length_from_the_first(pico, backend, slice_us, make, paged):
    script = f"""
        job, lengths = Job(model, {slice_us}), []
        job.start(data)
        while job.running:
            began = time.ticks_us()
            job.advance()
            lengths.append(time.ticks_diff(time.ticks_us(), began))
        print(len(lengths), max(lengths), bytes(model.output) == expected)
    """
    count, longest, right = run(pico, script, make(), backend, paged)[0].split()
    assert right == "True" and int(count) > 3 and int(longest) < 1.1 * slice_us


@pytest.mark.parametrize("paged", [False, True])
def test_a_job_takes_nothing_from_the_heap_even_for_a_moment(unix, paged):
    """A large frame would, and would cost a search of the heap. Locking the heap hides that."""
    script = """
        def main(job):
            before = micropython.mem_total()
            job.start(data)
            while not job.advance():
                job.done()
            job.collect()
            print(micropython.mem_total() - before)
        main(Job(model, 20))
    """
    assert run(unix, script, paged=paged) == ["0"]


def test_other_tasks_run_under_asyncio(board):
    script = """
        import asyncio
        turns = [0]
        async def other():
            while True:
                turns[0] += 1
                await asyncio.sleep_ms(0)
        async def main():
            asyncio.create_task(other())
            print(bytes(await Job(model, 500).run(data)) == expected, turns[0] > 5)
        asyncio.run(main())
    """
    assert run(board, script) == ["True True"]


@pytest.mark.parametrize("backend", ["native", "viper"])
def test_the_second_core_allocates_nothing_and_survives_collections(unix, backend):
    script = """
        from nn8.realtime.second_core import SecondCore
        with SecondCore() as core:
            job, right = Job(model, 20, core), 0
            for i in range(30):
                micropython.heap_lock()
                job.start(data)
                while not job.done():
                    micropython.heap_unlock()
                    gc.collect()
                    micropython.heap_lock()
                job.collect()
                micropython.heap_unlock()
                right += bytes(model.output) == expected
        print(right)
    """
    assert run(unix, script, backend=backend) == ["30"]


def test_the_second_core_stops_cleanly_and_can_be_taken_again(unix):
    script = """
        from nn8.realtime.second_core import SecondCore
        other = nn8.Model(model.data)
        try:
            with SecondCore() as core:
                job = Job(model, 20, core)
                job.start(data)
                print(error_of(job.start))
                print(error_of(Job(other, core=core).start))
                raise KeyboardInterrupt
        except KeyboardInterrupt:
            print(job.running, core._alive)
        print(error_of(job.start))
        with SecondCore() as core:
            job = Job(model, core=core)
            job.start(data)
            job.cancel()
            job.start(data)
            print(bytes(job.collect()) == expected)
            print(error_of(lambda: Job(nn8.Model("model.nn8", paged=True), core=core)))
            print(error_of(lambda: Job(nn8.Model("model.nn8", "python"), core=core)))
    """
    twice, taken, stopped, closed, right, paged, python = run(unix, script)
    assert "this model is still running" in twice and "second core is still running" in taken
    assert stopped == "False False" and "was closed" in closed and right == "True"
    assert "cannot read files" in paged and "allocates" in python


def test_an_error_on_the_second_core_reaches_the_first(unix):
    script = """
        from nn8.realtime.second_core import SecondCore
        with SecondCore() as core:
            job = Job(model, core=core)
            job._cursor.resume = lambda: bytearray(100)
            job.start(data)
            print(error_of(job.collect).split(":")[0], job.running)
    """
    assert run(unix, script) == ["MemoryError False"]
