from synclab.catalog import Axis, Bar, Bars, Lab, Panel, duration, size, table
from synclab.results import LabResult, number

LAB = Lab("12_fewer_launches", "Many small kernels, or one long one: which is faster on real work?")

CHAINS = {
    "sync_each": ("a sync after each", "first"),
    "queued": ("queued", "second"),
    "dependent": ("dependent launch", "fourth"),
    "graph": ("a graph", "third"),
    "dependent_graph": ("a graph of dependent launches", "third"),
    "grid_barrier": ("one kernel, a grid barrier", "plain"),
}
TESTS = {"host": ("the host tests", "first"), "while_node": ("a WHILE node tests", "third")}
TRIPS = {
    "blocking_sync": ("launch, sleeping sync", "blocking"),
    "spinning_sync": ("launch, spinning sync", "spin"),
    "mapped_flag": ("launch, watch a flag", "polling"),
    "resident": ("a resident kernel", "third"),
}
COPIES = {
    "one_by_one": ("one by one", "first"),
    "batched": ("batched", "second"),
    "packed": ("packed by the host", "third"),
    "one_copy": ("one piece already", "plain"),
}
SMALL = 64 << 10
LARGE = 32 << 20


def by_size(
    lab: LabResult, experiment: str, key: str, ways: dict[str, tuple[str, str]]
) -> list[Panel]:
    def bars(count: str) -> list[Bar]:
        cases = lab.find(experiment, bytes=count)
        return [Bar(*ways[case.params[key]], case["step_us"]) for case in cases]

    sizes = lab.values(experiment, "bytes")
    return [Bars(f"A field of {size(n)}", Axis("µs a step"), bars(n)) for n in sizes]


@LAB.figure("What does a step take, in a chain of dependent steps?")
def chain(lab: LabResult) -> list[Panel]:
    return by_size(lab, "chain", "way", CHAINS)


@LAB.figure("What does a step take, with a test for the end after every two?")
def loop(lab: LabResult) -> list[Panel]:
    return by_size(lab, "loop", "test", TESTS)


@LAB.figure("How soon can the GPU answer one small job, and at what cost in CPU?")
def round_trip(lab: LabResult) -> list[Panel]:
    def bars(metric: str) -> list[Bar]:
        return [Bar(*TRIPS[case.params["way"]], case[metric]) for case in lab.find("round_trip")]

    return [
        Bars("From question to answer", Axis("µs a job"), bars("round_trip_us")),
        Bars("The process's CPU time", Axis("µs a job"), bars("cpu_us")),
    ]


@LAB.figure("What does an idle resident kernel cost a kernel that fills the GPU?")
def beside(lab: LabResult) -> list[Panel]:
    def bars(waves: int) -> list[Bar]:
        return [
            Bar(label, look, case["work_us"])
            for resident, label, look in (("no", "alone", "plain"), ("yes", "beside it", "third"))
            for case in lab.find("beside", resident=resident, waves=waves)
        ]

    time = Axis("µs", shared=True)
    return [Bars("In one wave of blocks", time, bars(1)), Bars("In 20 waves", time, bars(20))]


@LAB.figure("How should 1,000 small pieces go to the GPU?")
def copies(lab: LabResult) -> list[Panel]:
    time = Axis("Until all have arrived", log=True, kind="time", shared=True)
    return [
        Bars(
            f"Pieces of {size(int(count))}",
            time,
            [Bar(*COPIES[c.params["way"]], c["total_us"]) for c in lab.find("copies", bytes=count)],
        )
        for count in lab.values("copies", "bytes")
    ]


LAB.headline("A small step in a graph (µs)", f"chain/way:graph/bytes:{SMALL}", "step_us")


@LAB.summary
def graph_gains(lab: LabResult) -> str:
    def step(way: str, count: int) -> str:
        return duration(lab.case("chain", way=way, bytes=count)["step_us"].value)

    rows = [[size(count), step("queued", count), step("graph", count)] for count in (SMALL, LARGE)]
    return f"The time of one step:\n\n{table(['Field', 'Queued', 'In a graph'], rows)}"


@LAB.summary
def loop_gains(lab: LabResult) -> str:
    host, node = (duration(lab.case("loop", test=t, bytes=SMALL)["step_us"].value) for t in TESTS)
    return (
        f"On {size(SMALL)}, a step takes {host} when the host tests for the end, and {node} when "
        "a WHILE node does."
    )


@LAB.summary
def trips(lab: LabResult) -> str:
    rows = [
        [label.capitalize(), duration(lab.case("round_trip", way=way)["round_trip_us"].value)]
        for way, (label, _) in TRIPS.items()
        if way != "blocking_sync"
    ]
    return f"One job, from question to answer:\n\n{table(['Way', 'Round trip'], rows)}"


@LAB.summary
def resident_costs(lab: LabResult) -> str:
    one, many = (
        lab.case("beside", resident="yes", waves=waves)["work_us"].value
        / lab.case("beside", resident="no", waves=waves)["work_us"].value
        for waves in (1, 20)
    )
    return (
        f"Beside an idle resident kernel, a kernel that exactly fills the GPU takes {number(one)} "
        f"times as long. One with 20 times as many blocks takes {number(many)} times as long."
    )


@LAB.summary
def small_copies(lab: LabResult) -> str:
    cases = [lab.case("copies", way="one_by_one", bytes=4096)]
    cases += [c for way in ("batched", "packed") for c in lab.find("copies", way=way, bytes=4096)]
    rows = [[COPIES[c.params["way"]][0].capitalize(), duration(c["total_us"].value)] for c in cases]
    return f"A thousand pieces of 4 KiB are copied:\n\n{table(['Way', 'Time'], rows)}"
