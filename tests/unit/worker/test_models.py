from earsight.config.settings import OfflineSettings, Settings
from earsight.worker.models import wanted
from tests.support.installed import earsight


async def test_only_what_is_missing_is_fetched_and_a_failure_says_what_to_do(home, tmp_path):
    settings = Settings(offline=OfflineSettings(models=str(tmp_path)))
    arguments = "--set", "offline.recognition=true", "--set", f"offline.models={tmp_path}"
    no_network = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache")}
    failed = await earsight(home, "models", *arguments, env=no_network)
    assert failed.status == 1
    assert failed.err.endswith("With a network, run: earsight models\n")

    for model in wanted(settings):
        for name in model.files:
            file = model.own_folder(settings.offline) / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
    again = await earsight(home, "models", "--quiet", *arguments, env=no_network)
    assert (again.status, again.out, again.err) == (0, "", "")
