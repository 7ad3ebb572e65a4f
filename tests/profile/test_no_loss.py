"""Neither a measurement nor the command's status is lost, whatever goes wrong."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Barrier

import pytest

from synclab.errors import BadInput
from synclab.injection import folder as folders
from synclab.profile.folder import load_profile, load_recording


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def claimed(out):
    return folders.claimed(out, Path("profiles"), "a profile")


def test_a_profile_is_never_replaced_and_the_second_command_does_not_run(
    profiled, synclab, tmp_path
):
    out = profiled("true").folder
    before = contents(out)
    done = synclab("profile", "--out", "out", "touch", "ran")
    assert done.returncode == 2
    assert "out is not empty" in done.stderr
    assert contents(out) == before
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["index.html", "profile.json", "recording.json.gz", "notes.txt"])
def test_a_folder_with_any_file_is_refused_and_left_as_it_was(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(BadInput, match="is not empty"), claimed(tmp_path):
        pass
    assert contents(tmp_path) == {name: b"mine"}


def test_a_command_that_cannot_start_leaves_the_folder_free_for_another_try(profiled, synclab):
    assert synclab("profile", "--out", "out", "ture").returncode == 127
    assert profiled("true").profile.name == "true"


def test_the_users_empty_folder_stays_and_each_default_one_is_new(tmp_path, monkeypatch):
    with claimed(tmp_path):
        pass
    assert contents(tmp_path) == {}
    monkeypatch.chdir(tmp_path)
    with claimed(None) as first, claimed(None) as second:
        assert first != second
        assert first.parent == second.parent == tmp_path / "profiles"


def test_of_ranks_that_start_together_exactly_one_gets_the_folder(tmp_path):
    together = Barrier(8, timeout=60)

    def rank(out):
        with ExitStack() as stack:
            together.wait()
            try:
                return stack.enter_context(claimed(out)).is_dir()
            except BadInput:
                return False
            finally:
                together.wait()

    with ThreadPoolExecutor(8) as ranks:
        for attempt in range(20):
            assert sum(ranks.map(rank, [tmp_path / str(attempt)] * 8)) == 1


def test_a_file_that_the_command_puts_in_the_folder_is_kept(synclab, tmp_path):
    done = synclab("profile", "--out", "out", "sh", "-c", "echo mine > out/trace.json; exit 3")
    assert done.returncode == 3
    assert "trace.json is not a file that synclab wrote" in done.stderr
    assert (tmp_path / "out/trace.json").read_text() == "mine\n"
    assert load_profile(tmp_path / "out").state == "ended"


@pytest.fixture
def with_a_fault(tmp_path, script):
    """Profiles a command that exits with 7 once a recording is stored, with a fault planted."""

    def run(function, when):
        planted = f"""
        from synclab.cli.main import main
        from synclab.profile import session
        real, calls = session.{function}, []
        def faulty(argument, *others):
            calls.append(argument)
            return 1 / 0 if {when} else real(argument, *others)
        session.{function} = faulty
        main()
        """
        waits = "until(lambda: os.path.exists('out/recording.json.gz')); sys.exit(7)"
        command = [*script(planted, "faulty.py", cuda=False), "profile", "--out", "out"]
        command += script(waits, cuda=False)
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert done.returncode == 7, done.stderr
        return done.stderr, load_recording(tmp_path / "out/recording.json.gz")

    return run


def test_a_fault_in_the_analysis_in_mid_run_does_not_end_the_measuring(with_a_fault, tmp_path):
    printed, recording = with_a_fault("analyse", "argument.state == 'unfinished'")
    assert recording.state == load_profile(tmp_path / "out").state == "ended"
    assert "ZeroDivisionError" not in printed


def test_a_fault_in_every_analysis_is_told_and_the_whole_recording_kept(with_a_fault):
    printed, recording = with_a_fault("analyse", "True")
    assert recording.state == "ended"
    assert "ZeroDivisionError" in printed
    assert "The measurements are kept in" in printed


def test_a_fault_in_the_sampling_keeps_what_was_measured(with_a_fault):
    printed, recording = with_a_fault("Recorder.sample", "len(calls) == 2")
    assert recording.state == "unfinished"
    assert len(recording.processes) == 1
    assert "ZeroDivisionError" in printed
