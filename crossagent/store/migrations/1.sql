-- A row is one record as JSON. Generated columns lift out what queries need.
CREATE TABLE counters (prefix TEXT PRIMARY KEY, last INTEGER NOT NULL);
CREATE TABLE topics (
    id TEXT PRIMARY KEY, data TEXT NOT NULL,
    driver TEXT AS (json_extract(data, '$.driver.key')),
    pane TEXT AS (json_extract(data, '$.driver.seat.pane')),
    worktree TEXT AS (json_extract(data, '$.worktree')),
    status TEXT AS (json_extract(data, '$.status')),
    active_at REAL AS (json_extract(data, '$.active_at')));
CREATE INDEX topics_of_driver ON topics (driver, status, active_at);
CREATE INDEX topics_in_worktree ON topics (worktree, active_at);
CREATE INDEX topics_of_pane ON topics (pane, status, active_at);
CREATE TABLE rounds (
    id TEXT PRIMARY KEY, data TEXT NOT NULL,
    topic TEXT AS (json_extract(data, '$.topic')) REFERENCES topics ON DELETE CASCADE,
    driver TEXT AS (json_extract(data, '$.driver')),
    worktree TEXT AS (json_extract(data, '$.worktree')),
    finished INTEGER AS (json_extract(data, '$.finished')),
    read INTEGER AS (json_extract(data, '$.read')),
    created_at REAL AS (json_extract(data, '$.created_at')));
CREATE INDEX rounds_of_topic ON rounds (topic);
CREATE INDEX rounds_of_driver ON rounds (driver);
CREATE INDEX rounds_unread ON rounds (created_at) WHERE NOT read;
CREATE TABLE attachments (
    round TEXT PRIMARY KEY REFERENCES rounds ON DELETE CASCADE, packed BLOB NOT NULL);
CREATE TABLE requests (
    id TEXT PRIMARY KEY, data TEXT NOT NULL,
    round TEXT AS (json_extract(data, '$.round')) REFERENCES rounds ON DELETE CASCADE,
    worktree TEXT AS (json_extract(data, '$.worktree')),
    unfinished INTEGER AS (json_extract(data, '$.state') IN ('queued', 'sending', 'delivered')));
CREATE INDEX requests_of_round ON requests (round);
CREATE INDEX requests_unfinished ON requests (worktree) WHERE unfinished;
CREATE TABLE findings (
    id TEXT PRIMARY KEY, data TEXT NOT NULL,
    topic TEXT AS (json_extract(data, '$.topic')) REFERENCES topics ON DELETE CASCADE,
    worktree TEXT AS (json_extract(data, '$.worktree')),
    open INTEGER AS (json_extract(data, '$.finding.state') = 'open'),
    raised_at REAL AS (json_extract(data, '$.raised_at')));
CREATE INDEX findings_of_topic ON findings (topic);
CREATE INDEX findings_open ON findings (raised_at) WHERE open;
CREATE TABLE escalations (
    id TEXT PRIMARY KEY, data TEXT NOT NULL,
    topic TEXT AS (json_extract(data, '$.escalation.topic')) REFERENCES topics ON DELETE CASCADE,
    driver TEXT AS (json_extract(data, '$.driver.key')),
    worktree TEXT AS (json_extract(data, '$.escalation.worktree')),
    open INTEGER AS (json_extract(data, '$.escalation.status') = 'open'));
CREATE INDEX escalations_of_topic ON escalations (topic);
CREATE INDEX escalations_of_driver ON escalations (driver);
CREATE INDEX escalations_open ON escalations (worktree) WHERE open;
CREATE TABLE choices (id TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE briefings (id TEXT PRIMARY KEY, data TEXT NOT NULL);
