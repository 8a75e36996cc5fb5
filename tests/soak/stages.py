"""Aims kills by a request's stored state and its pane's claim. The audit uses neither."""

import contextlib
import json
import sqlite3
import time

from tests.soak.plan import STAGES

_REQUEST = """
    SELECT requests.data FROM (SELECT id, data FROM rounds ORDER BY rowid DESC LIMIT 200) AS recent
    JOIN requests ON requests.round = recent.id WHERE json_extract(recent.data, '$.message') = ?"""


class Tracker:
    def __init__(self, rig, store, job, pane):
        self._rig, self._path, self._job, self._pane = rig, store, job, pane
        self._connection = self._id = None

    def request(self):
        """The stored request, or None."""
        with contextlib.suppress(sqlite3.OperationalError):  # the store has yet to be made
            self._connection = self._connection or sqlite3.connect(f"file:{self._path}?mode=ro", uri=True)
            query = ("SELECT data FROM requests WHERE id = ?", self._id) if self._id else None
            sql, value = query or (_REQUEST, self._job.message)
            for (data,) in self._connection.execute(sql, [value]).fetchall():
                request = json.loads(data)
                self._id = request["id"]
                return request
        return None

    def stage_of(self, request, asks_tmux=True):
        state = request["state"] if request else "unstored"
        if state == "sending" and asks_tmux:
            claim = self._rig.tmux("show-options", "-pqvt", self._pane, "@crossagent_claim").split(":")
            if request["nonce"] in claim:
                return "entered" if int(claim[2]) else "pasted"
        return state if state in STAGES else None

    def kill_at_stage(self, kill, is_over):
        """Kill once the request has reached its job's stage. Returns the stage that it was in, if any."""
        aim = STAGES.index(self._job.stage)
        while not is_over():
            request = self.request()
            stage = self.stage_of(request, asks_tmux=self._job.stage in ("pasted", "entered"))
            if stage and STAGES.index(stage) >= aim and kill():
                return self.stage_of(request)
            time.sleep(0.001)
        return None

    def close(self):
        if self._connection:
            self._connection.close()
