-- A request has a stage with fields of its own, typed notes, and a record that only its transport reads.
-- What a process of format 1 needs in order to read a row stays, or it would call the store damaged.
-- It shows the constant reason, and is refused at its first write.
UPDATE requests SET data = json_set(data, '$.stage', json_object('retry', json_object(
    'whole', json(iif(json_extract(data, '$.whole'), 'true', 'false')),
    'unparsed', iif(json_extract(data, '$.retry'), json_extract(data, '$.rationale'), NULL),
    'conversation', json_extract(data, '$.conversation'))))
WHERE unfinished;
UPDATE requests SET data = json_set(data, '$.stage.carried', json_object(
    'brief', json(iif(json_extract(data, '$.briefs'), 'true', 'false')),
    'decisions', json_extract(data, '$.decisions'),
    'assumes', json_extract(data, '$.assumes')))
WHERE json_extract(data, '$.state') IN ('sending', 'delivered');
-- By removing the rest, as json_extract would cut a review at a NUL.
UPDATE requests SET data = json_set(data, '$.stage', json_remove(data,
    '$.id', '$.purpose', '$.round', '$.seat', '$.sender', '$.worktree', '$.state', '$.nonce', '$.queued_at',
    '$.reason', '$.notice', '$.mark', '$.old_reply', '$.watched', '$.files', '$.assumes', '$.briefs',
    '$.decisions', '$.whole', '$.inline', '$.retry', '$.warnings'))
WHERE json_extract(data, '$.state') = 'answered';
UPDATE requests SET data = json_set(data, '$.stage', json_object(
    'why', json_object('kind', 'text', 'detail', ifnull(json_extract(data, '$.reason'), ''))))
WHERE json_extract(data, '$.state') IN ('failed', 'cancelled');
UPDATE requests SET data = json_remove(
    json_set(data,
        '$.reason', 'crossagent was upgraded. Restart this agent or editor to see the review.',
        '$.stage.name', json_extract(data, '$.state'),
        '$.decision', iif(json_extract(data, '$.purpose') = 'notice', json_extract(data, '$.decisions[0]'), NULL),
        '$.notes', json((
            SELECT json_group_array(json_object('kind', 'text', 'detail', value)) FROM json_each(data, '$.warnings'))),
        '$.progress', json_patch('{}', json_object(
            'mark', json_extract(data, '$.mark'),
            'old_reply', json_extract(data, '$.old_reply'),
            'watched', json_extract(data, '$.watched'),
            'files', json_extract(data, '$.files'),
            'inline', json(iif(json_extract(data, '$.inline'), 'true', 'false'))))),
    '$.notice', '$.mark', '$.old_reply', '$.watched', '$.files', '$.assumes', '$.briefs',
    '$.decisions', '$.whole', '$.inline', '$.retry', '$.conversation', '$.source', '$.verdict', '$.rationale',
    '$.findings', '$.positions', '$.warnings');
UPDATE rounds SET data = json_remove(
    json_set(data, '$.notes', json((
        SELECT json_group_array(json_object('kind', 'text', 'detail', value)) FROM json_each(data, '$.warnings')))),
    '$.warnings');
UPDATE escalations SET data = json_set(data, '$.peers_words', json((
    SELECT json_group_array(key) FROM json_each(data, '$.escalation')
    WHERE key IN ('question', 'peer', 'peer_cost') AND value != 'not stated')))
WHERE open AND json_extract(data, '$.escalation.raised_by') = 'peer';
-- The snapshot of a round, one row for each file.
CREATE TABLE versions (
    round TEXT NOT NULL REFERENCES rounds ON DELETE CASCADE,
    path TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL, shown_as TEXT NOT NULL, unseen TEXT,
    source TEXT);
CREATE INDEX versions_of_round ON versions (round);
CREATE INDEX versions_of_content ON versions (path, after);
CREATE INDEX topics_of_checkout ON topics (json_extract(data, '$.checkout'), worktree);
CREATE INDEX topics_open ON topics (worktree, status, active_at) WHERE status = 'open';
CREATE INDEX findings_dismissed ON findings (json_extract(data, '$.finding.path'))
WHERE json_extract(data, '$.finding.state') = 'dismissed';
CREATE INDEX escalations_owed ON escalations (worktree) WHERE NOT json_extract(data, '$.heard');
UPDATE escalations SET data = json_set(data, '$.practice', json('true'))
WHERE topic IN (
    SELECT topic FROM rounds JOIN requests ON requests.round = rounds.id
    GROUP BY topic HAVING min(json_extract(requests.data, '$.seat.harness') = 'practice'));
