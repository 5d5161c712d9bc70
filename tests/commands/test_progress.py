from tuner.commands.race import run_race
from tuner.commands.session import Options
from tuner.report.live import ProgressDisplay
from tuner.scenario.load import load_scenario


def test_a_display_is_told_of_the_race_and_then_of_the_test(project, capsys, monkeypatch):
    monkeypatch.setattr("tuner.commands.progress._WORK_PER_LOOK", 0)
    project.solver("echo $x")
    project.scenario(baseline={"x": 3}, test_instances=["t1", "t2", "t3"])
    seen = []
    run_race(load_scenario(project.folder / "scenario.yaml"), Options(None, False, seen.append, 0))
    race, test = ([p for p in seen if p.phase == phase] for phase in ("tuning", "test"))
    assert (race[-1].method, race[-1].survivors, race[-1].leaders[0].id) == ("f-race", 1, "c0")
    assert (test[0].share_done < 1, test[-1].share_done, test[-1].runs) == (True, 1, 6)
    display = ProgressDisplay()
    display.show(race[-1])
    display.show(test[-1])
    first, second = capsys.readouterr().err.splitlines()
    assert first.startswith("Racing (f-race): 20 of 100 runs") and first.endswith("c0 leads with 1")
    assert second.startswith("Validating on unseen instances: 6 runs")
