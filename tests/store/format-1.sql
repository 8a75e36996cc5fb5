-- A store of format 1, from a scripted peer. Never edit it: every release must open it whole.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE attachments (
        round TEXT PRIMARY KEY REFERENCES rounds ON DELETE CASCADE, packed BLOB NOT NULL);
INSERT INTO "attachments" VALUES('r1',X'7801558C310E824010456B37E10E3FB1812C83200483155759B28B6E5424644DB0F70256F606ED2CB4F6221E40CF214442E2143F7F32EFCDF1D0AC74211BA9F3BC2985595E45597AE5FE62B459ABFB6F81BDD9B68056D2698CAACDEBD1E1205A680331E9A1AC2FACFDA76A4471120A197A5E94844192CF10F87E1C458C88068771CE3178690A0ADC29781769CA48AA1C424A5BB8C89C3923B45329B3AB0A08B422E3FF84C5F868B81332608CCFF3FCBE9D2CF605C50B49B0');
CREATE TABLE briefings (id TEXT PRIMARY KEY, data TEXT NOT NULL);
INSERT INTO "briefings" VALUES('11-1798206563%1:28','{"id":"11-1798206563%1:28","conversation":"55058489-8a63-4a56-b68e-7bf240458ec4","at":1798206590.8822637,"mark":{"/agent/55058489-8a63-4a56-b68e-7bf240458ec4.jsonl":168126}}');
CREATE TABLE choices (id TEXT PRIMARY KEY, data TEXT NOT NULL);
INSERT INTO "choices" VALUES('human:/project','{"id":"human:/project","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":28}}');
CREATE TABLE counters (prefix TEXT PRIMARY KEY, last INTEGER NOT NULL);
INSERT INTO "counters" VALUES('r',2);
INSERT INTO "counters" VALUES('q',2);
INSERT INTO "counters" VALUES('f',1);
INSERT INTO "counters" VALUES('e',1);
CREATE TABLE escalations (
        id TEXT PRIMARY KEY, data TEXT NOT NULL,
        topic TEXT AS (json_extract(data, '$.escalation.topic')) REFERENCES topics ON DELETE CASCADE,
        driver TEXT AS (json_extract(data, '$.driver.key')),
        worktree TEXT AS (json_extract(data, '$.escalation.worktree')),
        open INTEGER AS (json_extract(data, '$.escalation.status') = 'open'));
INSERT INTO "escalations" VALUES('e1','{"id":"e1","escalation":{"status":"decided","id":"e1","question":"Change the result?","driver":"Change it.","driver_cost":"Callers break.","peer":"Keep it.","peer_cost":"An odd name.","ref":null,"decision":"reject","note":"Keep the sum.","decided_via":"cli","raised_by":"peer","withdrawn":false,"topic":"sums","worktree":"/project","warnings":[],"next":""},"driver":{"key":"human:/project","label":"the human","human":true,"seat":null},"branch":"main","files":["app.py"],"peers":["11-1798206563%1:28"],"heard":true,"notice":null}');
CREATE TABLE findings (
        id TEXT PRIMARY KEY, data TEXT NOT NULL,
        topic TEXT AS (json_extract(data, '$.topic')) REFERENCES topics ON DELETE CASCADE,
        worktree TEXT AS (json_extract(data, '$.worktree')),
        open INTEGER AS (json_extract(data, '$.finding.state') = 'open'),
        raised_at REAL AS (json_extract(data, '$.raised_at')));
INSERT INTO "findings" VALUES('f1','{"id":"f1","finding":{"id":"f1","path":"app.py","line":2,"end_line":2,"severity":"error","message":"Subtracts.","suggestion":"\treturn a + b","author":"%1","state":"dismissed","reason":"On purpose."},"excerpt":{"first_line":1,"lines":["def add(a, b):","\treturn a - b  # 漢字"]},"topic":"sums","review":"r1","harness":"claude","worktree":"/project","raised_at":1798206590.3364177,"told":true}');
CREATE TABLE requests (
        id TEXT PRIMARY KEY, data TEXT NOT NULL,
        round TEXT AS (json_extract(data, '$.round')) REFERENCES rounds ON DELETE CASCADE,
        worktree TEXT AS (json_extract(data, '$.worktree')),
        unfinished INTEGER AS (json_extract(data, '$.state') IN ('queued', 'sending', 'delivered')));
INSERT INTO "requests" VALUES('q1','{"id":"q1","purpose":"review","round":"r1","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":28},"sender":null,"worktree":"/project","state":"answered","nonce":"f560550ddcd2","queued_at":1798206589.2724676,"reason":null,"notice":"","mark":{"/agent/55058489-8a63-4a56-b68e-7bf240458ec4.jsonl":811},"old_reply":"","files":["/agent/crossagent-f560550ddcd2-1.md"],"assumes":null,"briefs":true,"decisions":[],"whole":false,"inline":false,"retry":false,"conversation":"55058489-8a63-4a56-b68e-7bf240458ec4","source":"transcript","verdict":"ADJUST","rationale":"- [error] app.py:2 Subtracts.\n  ```suggestion\n  \treturn a + b\n  ```","findings":[{"id":"f1","path":"app.py","line":2,"end_line":2,"severity":"error","message":"Subtracts.","suggestion":"\treturn a + b","author":"%1","state":"open","reason":null}],"positions":null,"warnings":[]}');
INSERT INTO "requests" VALUES('q2','{"id":"q2","purpose":"review","round":"r2","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":28},"sender":null,"worktree":"/project","state":"answered","nonce":"5129d6cf2710","queued_at":1798206590.3989499,"reason":null,"notice":"","mark":{"/agent/55058489-8a63-4a56-b68e-7bf240458ec4.jsonl":168126},"old_reply":"3e425588037cfbb0","files":["/agent/crossagent-5129d6cf2710-1.md"],"assumes":"55058489-8a63-4a56-b68e-7bf240458ec4","briefs":false,"decisions":[],"whole":false,"inline":false,"retry":false,"conversation":"55058489-8a63-4a56-b68e-7bf240458ec4","source":"transcript","verdict":"ESCALATE","rationale":"Callers rely on it.","findings":[],"positions":{"question":"Change the result?","driver":"Change it.","driver_cost":"Callers break.","peer":"Keep it.","peer_cost":"An odd name."},"warnings":[]}');
CREATE TABLE rounds (
        id TEXT PRIMARY KEY, data TEXT NOT NULL,
        topic TEXT AS (json_extract(data, '$.topic')) REFERENCES topics ON DELETE CASCADE,
        driver TEXT AS (json_extract(data, '$.driver')),
        worktree TEXT AS (json_extract(data, '$.worktree')),
        finished INTEGER AS (json_extract(data, '$.finished')),
        read INTEGER AS (json_extract(data, '$.read')),
        created_at REAL AS (json_extract(data, '$.created_at')));
INSERT INTO "rounds" VALUES('r1','{"id":"r1","topic":"sums","driver":"human:/project","worktree":"/project","number":1,"cap":null,"message":"Make add subtract.","diff":true,"digest":"19f362c2eee367eb","ref":null,"warnings":[],"created_at":1798206589.2724676,"finished":true,"read":true,"escalation":null}');
INSERT INTO "rounds" VALUES('r2','{"id":"r2","topic":"sums","driver":"human:/project","worktree":"/project","number":2,"cap":null,"message":"It is on purpose.","diff":false,"digest":"3726b16726d51044","ref":null,"warnings":[],"created_at":1798206590.3989499,"finished":true,"read":true,"escalation":"e1"}');
CREATE TABLE topics (
        id TEXT PRIMARY KEY, data TEXT NOT NULL,
        driver TEXT AS (json_extract(data, '$.driver.key')),
        pane TEXT AS (json_extract(data, '$.driver.seat.pane')),
        worktree TEXT AS (json_extract(data, '$.worktree')),
        status TEXT AS (json_extract(data, '$.status')),
        active_at REAL AS (json_extract(data, '$.active_at')));
INSERT INTO "topics" VALUES('sums','{"id":"sums","name":"sums","driver":{"key":"human:/project","label":"the human","human":true,"seat":null},"kind":"implementation","worktree":"/project","branch":"main","subject":"Make add subtract.","status":"decided","rounds":2,"files":["app.py"],"active_at":1798206591.1947167}');
CREATE INDEX topics_of_driver ON topics (driver, status, active_at);
CREATE INDEX topics_in_worktree ON topics (worktree, active_at);
CREATE INDEX topics_of_pane ON topics (pane, status, active_at);
CREATE INDEX rounds_of_topic ON rounds (topic);
CREATE INDEX rounds_of_driver ON rounds (driver);
CREATE INDEX rounds_unread ON rounds (created_at) WHERE NOT read;
CREATE INDEX requests_of_round ON requests (round);
CREATE INDEX requests_unfinished ON requests (worktree) WHERE unfinished;
CREATE INDEX findings_of_topic ON findings (topic);
CREATE INDEX findings_open ON findings (raised_at) WHERE open;
CREATE INDEX escalations_of_topic ON escalations (topic);
CREATE INDEX escalations_of_driver ON escalations (driver);
CREATE INDEX escalations_open ON escalations (worktree) WHERE open;
COMMIT;
