-- A record for each branch. A topic is on several where one branch was made from another.
CREATE TABLE branches (
    id TEXT PRIMARY KEY, data TEXT NOT NULL,
    name TEXT AS (json_extract(data, '$.name')),
    worktree TEXT AS (json_extract(data, '$.worktree')));
CREATE INDEX branches_by_name ON branches (name, worktree);
CREATE TABLE branch_topics (
    branch TEXT NOT NULL REFERENCES branches ON DELETE CASCADE,
    topic TEXT NOT NULL REFERENCES topics ON DELETE CASCADE,
    active_at REAL NOT NULL,
    PRIMARY KEY (topic, branch));
CREATE INDEX topics_of_branch ON branch_topics (branch, active_at);
CREATE TABLE reflog_positions (id TEXT PRIMARY KEY, data TEXT NOT NULL);
-- A review of A..B belongs to B, where that can be the name of a branch.
CREATE TEMP TABLE range_ends AS
SELECT topic, ltrim(substr(diff, instr(diff, '..')), '.') AS name
FROM (SELECT topic, json_extract(data, '$.diff') AS diff, max(rowid) FROM rounds GROUP BY topic)
WHERE instr(diff, '..');
DELETE FROM range_ends
WHERE name IN ('', 'HEAD') OR name GLOB '*[~^@]*' OR (length(name) >= 7 AND name NOT GLOB '*[^0-9a-f]*');
UPDATE range_ends SET name = substr(name, length('refs/remotes/') + 1) WHERE name GLOB 'refs/remotes/*';
UPDATE range_ends SET name = substr(name, instr(name, '/') + 1) WHERE name GLOB 'origin/*' OR name GLOB 'upstream/*';
UPDATE range_ends SET name = substr(name, length('refs/heads/') + 1) WHERE name GLOB 'refs/heads/*';
UPDATE topics SET data = json_set(data, '$.branch', (SELECT name FROM range_ends WHERE topic = topics.id))
WHERE id IN (SELECT topic FROM range_ends);
DROP TABLE range_ends;
INSERT INTO branches
SELECT 'b' || row_number() OVER (), json_object('id', 'b' || row_number() OVER (), 'name', name, 'worktree', worktree)
FROM (
    SELECT DISTINCT json_extract(data, '$.branch') AS name,
        iif(json_extract(data, '$.branch') IS NULL, worktree, NULL) AS worktree
    FROM topics);
INSERT INTO counters SELECT 'b', count(*) FROM branches;
INSERT INTO branch_topics
SELECT branches.id, topics.id, active_at FROM topics JOIN branches
ON name IS json_extract(topics.data, '$.branch') AND (name IS NOT NULL OR branches.worktree = topics.worktree);
UPDATE rounds SET data = json_set(data, '$.branch', (SELECT branch FROM branch_topics WHERE topic = rounds.topic));
CREATE INDEX topics_of_conversation ON topics (json_extract(data, '$.driver.conversation')) WHERE status = 'open';
CREATE INDEX findings_open_of_topic ON findings (topic) WHERE open;
-- What was agreed, as steps from one content of a file to another.
CREATE TABLE vouchers (
    id TEXT PRIMARY KEY, data TEXT NOT NULL,
    branch TEXT AS (json_extract(data, '$.branch')) REFERENCES branches ON DELETE CASCADE);
CREATE INDEX vouchers_of_branch ON vouchers (branch);
CREATE TABLE steps (
    path TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL, source TEXT, seen TEXT NOT NULL,
    unseen TEXT, hidden TEXT, added BLOB, removed BLOB,
    round TEXT REFERENCES rounds ON DELETE CASCADE,
    voucher TEXT REFERENCES vouchers ON DELETE CASCADE,
    branch TEXT);
CREATE INDEX steps_of_path ON steps (path);
CREATE INDEX steps_to_content ON steps (path, after);
CREATE INDEX steps_on_branch ON steps (path, branch);
CREATE INDEX steps_of_source ON steps (source) WHERE source IS NOT NULL;
CREATE INDEX steps_of_round ON steps (round);
CREATE INDEX steps_of_voucher ON steps (voucher);
-- The deletion of a renamed file is no step of its own.
INSERT INTO steps (path, before, after, source, seen, unseen, round, branch)
SELECT path, before, after, source,
    CASE shown_as WHEN 'diff' THEN 'shown' WHEN 'file' THEN 'undated' ELSE 'quoted' END, unseen, round,
    (SELECT json_extract(data, '$.branch') FROM rounds WHERE id = round)
FROM versions
WHERE after != '' OR (round, path) NOT IN (SELECT round, source FROM versions WHERE source IS NOT NULL)
ORDER BY rowid;
DROP INDEX versions_of_content;
ALTER TABLE versions ADD COLUMN hidden TEXT;
-- The digests of the lines of a content that git may never have.
CREATE TABLE line_digests (blob TEXT PRIMARY KEY, digests BLOB NOT NULL);
-- What the agents' hooks remember of each driver's conversation.
CREATE TABLE conversations (id TEXT PRIMARY KEY, data TEXT NOT NULL);
