"""The Procfile as it is, under honcho."""

import shutil
import signal
import sys
from pathlib import Path

from benchmarks.chaos import clinic
from tests.end_to_end.cluster import PROCFILE, Cluster
from tests.end_to_end.install import Install, status_of
from tests.standins.anthropic import AnthropicStandin
from tests.standins.telegram import TelegramStandin
from tests.waiting import wait_until

PROGRAMS = Path(sys.executable).parent


def test_honcho_starts_everything_from_an_empty_database_and_stops_it_again(tmp_path):
    shutil.copy(PROCFILE, tmp_path)
    with TelegramStandin() as telegram, AnthropicStandin() as model, Cluster(tmp_path, {}) as commands:
        model.respond_with(clinic.receptionist)
        providers = telegram.environment | model.environment
        install = Install(tmp_path, **providers, FRONTDESK_DATA=str(tmp_path / "data"))
        install.variables |= {"PATH": f"{PROGRAMS}:{install.variables['PATH']}", "PUBLIC_URL": install.url}
        try:
            install.start(PROGRAMS / "honcho", "start")
            commands.run("load", clinic.write_folder(tmp_path / "aurora", timeout=600))
            assert telegram.point_at(install.url).say("Do you have parking?").status_code == 200
            assert "Parking is free" in telegram.next_message().text
            assert len(model.requests) == 1
            assert "stopped" not in install.log.read_text().replace("until stopped", "")
        finally:
            install.stop()  # not a kill: each of honcho's children has a process group of its own
        assert install.server.returncode == 128 + signal.SIGTERM
        wait_until(lambda: status_of(install.url + "/healthz") is None)
        assert "Traceback" not in install.log.read_text()
        commands.run("migrate")  # anywhere else, the release ends
