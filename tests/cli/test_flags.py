import pytest


@pytest.mark.parametrize(
    "words", ["run --timeout nan", "profile --skip nan true", "profile --duration nan true"]
)
def test_nan_is_no_number_of_seconds(synclab, tmp_path, words):
    done = synclab(*words.split())
    assert done.returncode == 2
    assert words.split()[1] in done.stderr
    assert list(tmp_path.iterdir()) == []
