import pytest

from tests.support.sandbox import run_covey


@pytest.mark.parametrize("models", ["model", "no_model"])
@pytest.mark.usefixtures("cold_starts")
def test_the_demo_tells_its_story_and_leaves_nothing_behind(request, models, home, tmp_path):
    request.getfixturevalue(models)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    done = run_covey("demo", cwd=scratch, env={"TMPDIR": str(scratch)})
    assert done.returncode == 0, done.stderr
    assert "scripted" in done.stdout
    assert done.stdout.count("traces break without it") == 2
    assert "Correction:" in done.stdout
    assert done.stdout.count("hears nothing") == 3
    last_brief = done.stdout.rpartition("hears:")[2]
    assert "a cart reserves its stock" in last_brief and "never sleep" in last_brief
    assert not home.exists()
    assert list(scratch.iterdir()) == []
