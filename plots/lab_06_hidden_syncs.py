from synclab.catalog import Lab, Matrix, Panel, count_cell, gate_cell, size, table, words
from synclab.results import Case, Estimate, Finding, LabResult, Missing, Reading

LAB = Lab(
    "06_hidden_syncs", "Which calls wait for the GPU unasked, and what happens when nothing does?"
)

CALLS = {
    "first_launch": "first launch from a module",
    "loaded_module_launch": "new kernel of a loaded module",
}
RACES = {
    "early_read": "a result read too early",
    "overwritten_source": "a pinned source overwritten while queued",
    "shared_buffer": "one buffer for four streams",
    "stream_order": "a copy out in another stream",
}
VERSIONS = {
    "faulty": "no sync",
    "busy_bus": "no sync, beside\nanother copy",
    "fixed": "with a sync",
}
LOADINGS = {
    "lazy": "lazy loading",
    "eager": "eager loading",
    "warmed_up": "lazy loading and a warm-up",
}


def call_of(case: Case) -> str:
    return CALLS.get(case.params["call"], words(case.params["call"]))


@LAB.figure(
    "Which calls wait for a stream that they were not given?", "Each cell was proved with a gate."
)
def census(lab: LabResult) -> list[Panel]:
    cells = {}
    for case in lab.find("census"):
        default, _, busy = (value.replace("_", "-") for value in case.params.values())
        cells[call_of(case), f"{default} default,\n{busy} stream"] = gate_cell(case)
    return [Matrix("", cells)]


@LAB.figure("How often does a missing sync give wrong data?", "Every try checks every word.")
def races(lab: LabResult) -> list[Panel]:
    cells = {
        (RACES[c.params["race"]], c.params["version"]): count_cell(c) for c in lab.find("races")
    }
    return [Matrix("", cells)]


@LAB.figure(
    "Does a non-blocking stream see the data once cudaMemcpy has returned?",
    "The source is pageable. No gate forces this race, so a count of 0 proves nothing.",
)
def early_return(lab: LabResult) -> list[Panel]:
    cells = {
        (size(case.params["bytes"]), VERSIONS[case.params["version"]]): count_cell(case)
        for case in lab.find("early_return")
    }
    return [Matrix("", cells)]


@LAB.summary
def wait_for_everything(lab: LabResult) -> str:
    cases = lab.find("census", default="per_thread", busy="non_blocking")
    if not cases:
        raise Missing("there is no census")
    calls = [call_of(case) for case in cases if gate_cell(case).dark]
    return (
        f"Of {len(cases)} calls, {len(calls)} wait even for a non-blocking stream: "
        f"{', '.join(calls) or 'none'}."
    )


@LAB.summary
def hangs(lab: LabResult) -> str:
    rows = [
        [LOADINGS[case.params["loading"]].capitalize(), "hangs" if case["hung"].value else "ends"]
        for case in lab.find("loading")
    ]
    if not rows:
        raise Missing("loading was not measured")
    return (
        "A running kernel waits for a second one, which is the first launch from another module:"
        f"\n\n{table(['With', 'The program'], rows)}"
    )


@LAB.summary
def returns_early(lab: LabResult) -> str:
    cases = [case for case in lab.find("early_return") if case.params["version"] != "fixed"]
    if not cases:
        raise Missing("the copy's return was not measured")
    old, tries = (sum(case[metric].value for case in cases) for metric in ("wrong", "tries"))
    never = " The race never showed on this GPU, but CUDA allows it." * (not old)
    return (
        f"After cudaMemcpy from pageable memory, a non-blocking stream read old data in {old:.0f} "
        f"of {tries:.0f} tries.{never}"
    )


def wrong(lab: LabResult, race: str, version: str, label: str) -> Estimate:
    return lab.case("races", race=race, version=version).count("wrong", f"wrong tries, {label}")


@LAB.claim(
    "A2",
    "cudaMemcpy amounts to an async copy plus a device sync, so it waits for every stream",
    Reading.ORDER,
    rule="It waits for a gate in a blocking stream, and for one in a non-blocking stream.",
    holds="The copy waited even for a non-blocking stream.",
    fails="It waits for its own stream, the default one, and so only for streams that synchronize "
    "with that. A non-blocking stream does not.",
)
def memcpy_is_a_device_sync(lab: LabResult) -> Finding:
    def waits(call: str, busy: str) -> Finding:
        case = lab.case("census", default="legacy", call=call, busy=busy)
        return case.blocked(
            f"{call.partition('_')[0]} waited for a {busy.replace('_', '-')} stream"
        )

    both = waits("cudaMemcpy_to_host", "blocking") & waits("cudaMemcpy_to_host", "non_blocking")
    return both.given(waits("cudaDeviceSynchronize", "non_blocking"))


@LAB.claim(
    "C4",
    "Work in one stream runs in issue order with no sync",
    Reading.ORDER,
    rule="A copy in, a slow kernel and a copy out give the right data in all 100 tries.",
    holds="A stream is a queue: each item starts when the one before it has ended.",
    fails="The data came out wrong, against CUDA's own promise. Suspect the GPU or its driver.",
)
def a_stream_keeps_order(lab: LabResult) -> Finding:
    control = wrong(lab, "stream_order", "faulty", "two streams")
    ordered = wrong(lab, "stream_order", "fixed", "one stream").below(0.5)
    return ordered.showing(control).given(control.above(0.5))


@LAB.claim(
    "C9",
    "The round-robin loop, with its one device buffer, is right without any sync",
    Reading.ORDER,
    rule="With the first kernel held up by a gate, its output is right in all 100 tries.",
    holds="No copy overwrote the buffer before its kernel had read it. CUDA does not promise that.",
    fails="One stream's copy overwrites the buffer while another's kernel has yet to read it. Give "
    "each stream a buffer of its own.",
)
def one_buffer_is_enough(lab: LabResult) -> Finding:
    control = wrong(lab, "shared_buffer", "fixed", "a buffer each")
    right = wrong(lab, "shared_buffer", "faulty", "one buffer").below(0.5)
    return right.showing(control).given(control.below(0.5))
