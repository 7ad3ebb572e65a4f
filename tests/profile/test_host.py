"""Quotas and the bounds on memory, which need no real process."""

import random
from types import SimpleNamespace

import pytest

from synclab.profile.analysis.host_findings import Worker, quota_findings, thread_findings
from synclab.profile.analysis.model import ProfileThread
from synclab.profile.recording.model import Thread, Throttling
from synclab.profile.recording.process_tree import MAX_THREADS, folded
from synclab.profile.recording.quota import find_quota
from synclab.stacks.frames import Place

V2 = {
    "proc/7/cgroup": "0::/pod/app\n",
    "sys/fs/cgroup/pod/app/cpu.max": "max 100000\n",
    "sys/fs/cgroup/pod/cpu.max": "150000 100000\n",
    "sys/fs/cgroup/pod/cpu.stat": "nr_periods 90\nnr_throttled 40\nthrottled_usec 2500000\n",
    "sys/fs/cgroup/cpu.max": "400000 100000\n",
}
V1_IN_A_CONTAINER = {
    "proc/7/cgroup": "5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n",
    "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "150000\n",
    "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
    "sys/fs/cgroup/cpu/cpu.stat": "nr_throttled 40\nthrottled_time 2500000000\n",
}


def system(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("files", [V2, V1_IN_A_CONTAINER])
def test_the_tightest_quota_is_found(tmp_path, files):
    quota = find_quota(7, system(tmp_path, files))
    assert quota.cores == 1.5
    assert quota.throttled() == (40, 2.5)


def test_no_limit_is_no_quota(tmp_path):
    files = V1_IN_A_CONTAINER | {"sys/fs/cgroup/cpu/cpu.cfs_quota_us": "-1\n"}
    assert find_quota(7, system(tmp_path, files)) is None


def test_throttling_names_the_busiest_thread_and_costs_no_more_than_the_run():
    threads = [ProfileThread("worker", tid=9, system_s=0, sleeps=0, pid=7, cpu_s=1, parts={})]
    (finding,) = quota_findings(Throttling(1.5, throttled_s=8), threads, 5)
    assert finding.kind == "cpu_quota"
    assert finding.place.site == "thread worker (9)"
    assert finding.saves_time_s == 5
    assert not list(quota_findings(Throttling(1.5, throttled_s=0), threads, 5))


def busy(count, libraries=(), place=None):
    process = SimpleNamespace(libraries=libraries)
    threads = (ProfileThread("t", 8 + n, 0, 0, 7, 1, {"outside": 1}) for n in range(count))
    (finding,) = thread_findings([Worker(t, process, 1, place, False) for t in threads], 1)
    return finding


def test_only_threads_that_may_be_openmps_are_told_of_its_settings():
    assert "OMP_WAIT_POLICY" in busy(4, ["OpenMP"]).fix
    assert "OMP_" not in busy(4).fix
    assert "OMP_" not in busy(4, ["OpenMP"], Place("a.py:3")).fix


def test_a_busy_thread_is_given_its_python_line():
    assert busy(1, place=Place("a.py:3", source="poll()")).cost.endswith("at a.py:3 (poll())")


def test_any_number_of_ended_threads_takes_bounded_room_and_loses_no_cpu():
    seeded, kept, total = random.Random(1), [], 0
    for tid in range(1, 20_000):
        name = "".join(seeded.choices("abc123", k=8))
        kept.append(Thread(tid, name, cpu_s := seeded.randrange(100)))
        total += cpu_s
        kept = folded(kept) if len(kept) > 2 * MAX_THREADS else kept
    assert len(folded(kept)) <= MAX_THREADS + 1
    assert sum(thread.cpu_s for thread in kept) == total
