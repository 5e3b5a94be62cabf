from earsight.audio import voiceprint
from earsight.config.settings import OfflineSettings, Settings
from earsight.worker import model_cache
from earsight.worker.models import SPEAKER, wanted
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


async def test_a_speaker_model_that_is_not_the_makers_is_refused(home, tmp_path, sites):
    settings = Settings(offline=OfflineSettings(models=str(tmp_path)))
    for model in set(wanted(settings)) - {SPEAKER}:
        for name in model.files:
            file = model.own_folder(settings.offline) / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
    arguments = "--set", "offline.recognition=true", "--set", f"offline.models={tmp_path}"
    hub = {"MODELSCOPE_ENDPOINT": sites[0].url(""), "NO_PROXY": "127.0.0.1"}
    failed = await earsight(home, "models", *arguments, env=hub)
    assert failed.status == 1 and "SHA-256" in failed.err
    assert len(sites[0].asked) == 1 and not SPEAKER.find(settings.offline)


def test_on_a_small_host_the_speaker_model_never_evicts_the_recogniser(tmp_path, monkeypatch):
    monkeypatch.setattr(voiceprint, "_MIB", 90)
    monkeypatch.setattr(model_cache, "_loaded", {})
    recogniser = model_cache.cached_model(mib=200)(lambda _: object())
    loaded = recogniser(tmp_path)
    assert voiceprint.embed(tmp_path, bytes(32_000)) is None
    assert recogniser(tmp_path) is loaded
