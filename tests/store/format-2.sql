-- A store of format 2 with a request in each stage, and made-up peers. Never edit it.
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE attachments (
        round TEXT PRIMARY KEY REFERENCES rounds ON DELETE CASCADE, packed BLOB NOT NULL);
INSERT INTO "attachments" VALUES('r5',X'78013DCDDD0D82401004E056F6D1BF90F84A37070CB98DE71DB95B141AB0002BD078466D03AAB01B05C4B7C96476BFF329EED816378F32564A744C600F77613178AF869CD291456B988232E4AA0E2016DAAB96B4FB7601B987842868E4F29CA7FDA3525E58996E7AFF0A30C8859D9D109554ED0F590F39DDD262B82057926890618BB01965570BD97A9FC187E5A85C9B3FD3CD4CFF01E7EA542D');
CREATE TABLE briefings (id TEXT PRIMARY KEY, data TEXT NOT NULL);
INSERT INTO "briefings" VALUES('11-1798206563%1:21','{"id":"11-1798206563%1:21","conversation":"c","at":1798278811.7681036,"mark":{"/agent/c.jsonl":9}}');
INSERT INTO "briefings" VALUES('11-1798206563%4:24','{"id":"11-1798206563%4:24","conversation":"c","at":1798278811.7935753,"mark":{"/agent/c.jsonl":9}}');
INSERT INTO "briefings" VALUES('11-1798206563%5:25','{"id":"11-1798206563%5:25","conversation":"c","at":1798278811.7946754,"mark":{"/agent/c.jsonl":9}}');
CREATE TABLE choices (id TEXT PRIMARY KEY, data TEXT NOT NULL);
INSERT INTO "choices" VALUES('thread:going','{"id":"thread:going","seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21}}');
INSERT INTO "choices" VALUES('thread:asking','{"id":"thread:asking","seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21}}');
INSERT INTO "choices" VALUES('thread:failed','{"id":"thread:failed","seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21}}');
INSERT INTO "choices" VALUES('thread:cancelled','{"id":"thread:cancelled","seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21}}');
INSERT INTO "choices" VALUES('thread:queued','{"id":"thread:queued","seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%2","harness":"claude","pid":22}}');
INSERT INTO "choices" VALUES('thread:sending','{"id":"thread:sending","seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%3","harness":"claude","pid":23}}');
INSERT INTO "choices" VALUES('thread:delivered','{"id":"thread:delivered","seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%4","harness":"claude","pid":24}}');
INSERT INTO "choices" VALUES('thread:retry','{"id":"thread:retry","seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%5","harness":"claude","pid":25}}');
CREATE TABLE counters (prefix TEXT PRIMARY KEY, last INTEGER NOT NULL);
INSERT INTO "counters" VALUES('r',8);
INSERT INTO "counters" VALUES('q',9);
INSERT INTO "counters" VALUES('f',1);
INSERT INTO "counters" VALUES('e',2);
INSERT INTO "counters" VALUES('t',1);
CREATE TABLE escalations (
        id TEXT PRIMARY KEY, data TEXT NOT NULL,
        topic TEXT AS (json_extract(data, '$.escalation.topic')) REFERENCES topics ON DELETE CASCADE,
        driver TEXT AS (json_extract(data, '$.driver.key')),
        worktree TEXT AS (json_extract(data, '$.escalation.worktree')),
        open INTEGER AS (json_extract(data, '$.escalation.status') = 'open'));
INSERT INTO "escalations" VALUES('e1','{"id":"e1","escalation":{"status":"open","id":"e1","question":"Drop it?","driver":"Drop it.","driver_cost":"not stated","peer":"Keep it.","peer_cost":"not stated","ref":null,"decision":null,"note":null,"decided_via":null,"raised_by":"peer","withdrawn":false,"topic":"asking","worktree":"/project","warnings":[],"next":""},"driver":{"key":"thread:asking","label":"claude %7","human":false,"seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%7","harness":"claude","pid":27}},"branch":"main","files":[],"peers":["11-1798206563%1:21"],"peers_words":["question","peer"],"heard":false,"notice":null}');
INSERT INTO "escalations" VALUES('e2','{"id":"e2","escalation":{"status":"decided","id":"e2","question":"Which?","driver":"not stated","driver_cost":"not stated","peer":"not stated","peer_cost":"not stated","ref":null,"decision":"answer","note":"Neither.","decided_via":"cli","raised_by":"driver","withdrawn":false,"topic":"t1","worktree":"/project","warnings":[],"next":""},"driver":{"key":"thread:told","label":"claude %6","human":false,"seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%6","harness":"claude","pid":26}},"branch":"main","files":[],"peers":[],"peers_words":[],"heard":false,"notice":"q9"}');
CREATE TABLE findings (
        id TEXT PRIMARY KEY, data TEXT NOT NULL,
        topic TEXT AS (json_extract(data, '$.topic')) REFERENCES topics ON DELETE CASCADE,
        worktree TEXT AS (json_extract(data, '$.worktree')),
        open INTEGER AS (json_extract(data, '$.finding.state') = 'open'),
        raised_at REAL AS (json_extract(data, '$.raised_at')));
INSERT INTO "findings" VALUES('f1','{"id":"f1","finding":{"id":"f1","path":"app.py","line":2,"end_line":2,"severity":"error","message":"Wrong; 漢字.","suggestion":null,"author":"%1","state":"open","reason":null},"excerpt":null,"topic":"going","review":"r1","harness":"claude","worktree":"/project","raised_at":1798278811.7330933,"told":false}');
CREATE TABLE requests (
        id TEXT PRIMARY KEY, data TEXT NOT NULL,
        round TEXT AS (json_extract(data, '$.round')) REFERENCES rounds ON DELETE CASCADE,
        worktree TEXT AS (json_extract(data, '$.worktree')),
        unfinished INTEGER AS (json_extract(data, '$.state') IN ('queued', 'sending', 'delivered')));
INSERT INTO "requests" VALUES('q1','{"id":"q1","purpose":"review","round":"r1","decision":null,"seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21},"sender":null,"worktree":"/project","nonce":"9decf8d11b13","queued_at":1798278793.2594748,"stage":{"name":"answered","conversation":"c","source":"transcript","verdict":"OBJECT","rationale":"- [error] app.py:2 Wrong; 漢字.","findings":[{"id":"f1","path":"app.py","line":2,"end_line":2,"severity":"error","message":"Wrong; 漢字.","suggestion":null,"author":"%1","state":"open","reason":null}],"positions":null},"state":"answered","reason":"crossagent was upgraded. Restart this agent or editor to see the review.","notes":[{"kind":"text","detail":"The peer wrote during its review: notes.txt. Nothing was reverted.","cause":null}],"progress":{"mark":{"/agent/c.jsonl":9},"old_reply":"ab","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":["/agent/part.md"],"inline":false}}');
INSERT INTO "requests" VALUES('q2','{"id":"q2","purpose":"review","round":"r2","decision":null,"seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21},"sender":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%7","harness":"claude","pid":27},"worktree":"/project","nonce":"36aff59c652d","queued_at":1798278811.743811,"stage":{"name":"answered","conversation":"c","source":"transcript","verdict":"ESCALATE","rationale":"x","findings":[],"positions":{"question":"Drop it?","driver":"","driver_cost":"","peer":"Keep it.","peer_cost":""}},"state":"answered","reason":"crossagent was upgraded. Restart this agent or editor to see the review.","notes":[{"kind":"text","detail":"The peer wrote during its review: notes.txt. Nothing was reverted.","cause":null}],"progress":{"mark":{"/agent/c.jsonl":9},"old_reply":"ab","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":["/agent/part.md"],"inline":false}}');
INSERT INTO "requests" VALUES('q3','{"id":"q3","purpose":"review","round":"r3","decision":null,"seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21},"sender":null,"worktree":"/project","nonce":"6f5cc84f9eb4","queued_at":1798278811.7659602,"stage":{"name":"failed","why":{"kind":"text","detail":"The peer (claude %1) had an API error: 429.","cause":null}},"state":"failed","reason":"crossagent was upgraded. Restart this agent or editor to see the review.","notes":[{"kind":"text","detail":"The peer wrote during its review: notes.txt. Nothing was reverted.","cause":null}],"progress":{"mark":{"/agent/c.jsonl":9},"old_reply":"ab","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":["/agent/part.md"],"inline":false}}');
INSERT INTO "requests" VALUES('q4','{"id":"q4","purpose":"review","round":"r4","decision":null,"seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21},"sender":null,"worktree":"/project","nonce":"541263be5efe","queued_at":1798278811.7697492,"stage":{"name":"cancelled","why":{"kind":"text","detail":"The request was cancelled.","cause":null}},"state":"cancelled","reason":"crossagent was upgraded. Restart this agent or editor to see the review.","notes":[],"progress":{"mark":{},"old_reply":"","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":[],"inline":false}}');
INSERT INTO "requests" VALUES('q5','{"id":"q5","purpose":"review","round":"r5","decision":null,"seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%2","harness":"claude","pid":22},"sender":null,"worktree":"/project","nonce":"8b5e550950c9","queued_at":1798278811.7903671,"stage":{"why":null,"retry":{"whole":false,"unparsed":null,"conversation":null},"name":"queued"},"state":"queued","reason":"crossagent was upgraded. Restart this agent or editor to see the review.","notes":[],"progress":{"mark":{},"old_reply":"","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":[],"inline":false}}');
INSERT INTO "requests" VALUES('q6','{"id":"q6","purpose":"review","round":"r6","decision":null,"seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%3","harness":"claude","pid":23},"sender":null,"worktree":"/project","nonce":"25e442ec23d2","queued_at":1798278811.7917135,"stage":{"why":null,"retry":{"whole":true,"unparsed":null,"conversation":null},"name":"sending","carried":{"brief":true,"decisions":[],"assumes":null}},"state":"sending","reason":"crossagent was upgraded. Restart this agent or editor to see the review.","notes":[],"progress":{"mark":{"/agent/c.jsonl":7},"old_reply":"ab","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":["/agent/part.md"],"inline":true}}');
INSERT INTO "requests" VALUES('q7','{"id":"q7","purpose":"review","round":"r7","decision":null,"seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%4","harness":"claude","pid":24},"sender":null,"worktree":"/project","nonce":"be532800940c","queued_at":1798278811.792809,"stage":{"why":null,"retry":{"whole":false,"unparsed":null,"conversation":"c"},"name":"delivered","carried":{"brief":true,"decisions":[],"assumes":null}},"state":"delivered","reason":"crossagent was upgraded. Restart this agent or editor to see the review.","notes":[],"progress":{"mark":{"/agent/c.jsonl":9},"old_reply":"ab","watched":{"worked":true,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":["/agent/part.md"],"inline":false}}');
INSERT INTO "requests" VALUES('q8','{"id":"q8","purpose":"review","round":"r8","decision":null,"seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%5","harness":"claude","pid":25},"sender":null,"worktree":"/project","nonce":"d72caa885c62","queued_at":1798278811.8048332,"stage":{"why":null,"retry":{"whole":false,"unparsed":"No block.","conversation":"c"},"name":"queued"},"state":"queued","reason":"crossagent was upgraded. Restart this agent or editor to see the review.","notes":[{"kind":"text","detail":"The peer wrote during its review: notes.txt. Nothing was reverted.","cause":null}],"progress":{"mark":{"/agent/c.jsonl":9},"old_reply":"ab","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":["/agent/part.md"],"inline":false}}');
INSERT INTO "requests" VALUES('q9','{"id":"q9","purpose":"notice","round":null,"decision":"e2","seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%6","harness":"claude","pid":26},"sender":null,"worktree":"/project","nonce":"ea8288e8fe42","queued_at":1798278811.8458912,"stage":{"why":null,"retry":{"whole":false,"unparsed":null,"conversation":null},"name":"queued"},"state":"queued","reason":"crossagent was upgraded. Restart this agent or editor to see the review.","notes":[],"progress":{"mark":{},"old_reply":"","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":[],"inline":false}}');
CREATE TABLE rounds (
        id TEXT PRIMARY KEY, data TEXT NOT NULL,
        topic TEXT AS (json_extract(data, '$.topic')) REFERENCES topics ON DELETE CASCADE,
        driver TEXT AS (json_extract(data, '$.driver')),
        worktree TEXT AS (json_extract(data, '$.worktree')),
        finished INTEGER AS (json_extract(data, '$.finished')),
        read INTEGER AS (json_extract(data, '$.read')),
        created_at REAL AS (json_extract(data, '$.created_at')));
INSERT INTO "rounds" VALUES('r1','{"id":"r1","topic":"going","driver":"thread:going","worktree":"/project","number":1,"cap":3,"message":"Open topic.","diff":false,"digest":"Open topic.","ref":null,"notes":[{"kind":"text","detail":"Masked email in the message, line 1.","cause":null}],"created_at":1798278793.2594748,"finished":true,"read":true,"escalation":null}');
INSERT INTO "rounds" VALUES('r2','{"id":"r2","topic":"asking","driver":"thread:asking","worktree":"/project","number":1,"cap":3,"message":"Drop it.","diff":false,"digest":"Drop it.","ref":null,"notes":[{"kind":"text","detail":"Masked email in the message, line 1.","cause":null}],"created_at":1798278811.743811,"finished":true,"read":false,"escalation":"e1"}');
INSERT INTO "rounds" VALUES('r3','{"id":"r3","topic":"failed","driver":"thread:failed","worktree":"/project","number":1,"cap":3,"message":"Fails.","diff":false,"digest":"Fails.","ref":null,"notes":[{"kind":"text","detail":"Masked email in the message, line 1.","cause":null}],"created_at":1798278811.7659602,"finished":true,"read":false,"escalation":null}');
INSERT INTO "rounds" VALUES('r4','{"id":"r4","topic":"cancelled","driver":"thread:cancelled","worktree":"/project","number":1,"cap":3,"message":"Given up.","diff":false,"digest":"Given up.","ref":null,"notes":[{"kind":"text","detail":"Masked email in the message, line 1.","cause":null}],"created_at":1798278811.7697492,"finished":true,"read":true,"escalation":null}');
INSERT INTO "rounds" VALUES('r5','{"id":"r5","topic":"queued","driver":"thread:queued","worktree":"/project","number":1,"cap":3,"message":"Not sent yet.","diff":false,"digest":"Not sent yet.","ref":null,"notes":[{"kind":"text","detail":"Masked email in the message, line 1.","cause":null}],"created_at":1798278811.7903671,"finished":false,"read":false,"escalation":null}');
INSERT INTO "rounds" VALUES('r6','{"id":"r6","topic":"sending","driver":"thread:sending","worktree":"/project","number":1,"cap":3,"message":"Being sent.","diff":false,"digest":"Being sent.","ref":null,"notes":[{"kind":"text","detail":"Masked email in the message, line 1.","cause":null}],"created_at":1798278811.7917135,"finished":false,"read":false,"escalation":null}');
INSERT INTO "rounds" VALUES('r7','{"id":"r7","topic":"delivered","driver":"thread:delivered","worktree":"/project","number":1,"cap":3,"message":"Being read.","diff":false,"digest":"Being read.","ref":null,"notes":[{"kind":"text","detail":"Masked email in the message, line 1.","cause":null}],"created_at":1798278811.792809,"finished":false,"read":false,"escalation":null}');
INSERT INTO "rounds" VALUES('r8','{"id":"r8","topic":"retry","driver":"thread:retry","worktree":"/project","number":1,"cap":3,"message":"Asked again.","diff":false,"digest":"Asked again.","ref":null,"notes":[{"kind":"text","detail":"Masked email in the message, line 1.","cause":null}],"created_at":1798278811.7939162,"finished":false,"read":false,"escalation":null}');
CREATE TABLE topics (
        id TEXT PRIMARY KEY, data TEXT NOT NULL,
        driver TEXT AS (json_extract(data, '$.driver.key')),
        pane TEXT AS (json_extract(data, '$.driver.seat.pane')),
        worktree TEXT AS (json_extract(data, '$.worktree')),
        status TEXT AS (json_extract(data, '$.status')),
        active_at REAL AS (json_extract(data, '$.active_at')));
INSERT INTO "topics" VALUES('going','{"id":"going","name":"going","driver":{"key":"thread:going","label":"an agent","human":false,"seat":null},"kind":"plan","worktree":"/project","branch":"main","subject":"Open topic.","status":"open","rounds":1,"files":[],"active_at":1798278811.7394872}');
INSERT INTO "topics" VALUES('asking','{"id":"asking","name":"asking","driver":{"key":"thread:asking","label":"claude %7","human":false,"seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%7","harness":"claude","pid":27}},"kind":"plan","worktree":"/project","branch":"main","subject":"Drop it.","status":"open","rounds":1,"files":[],"active_at":1798278811.7466924}');
INSERT INTO "topics" VALUES('failed','{"id":"failed","name":"failed","driver":{"key":"thread:failed","label":"an agent","human":false,"seat":null},"kind":"plan","worktree":"/project","branch":"main","subject":"Fails.","status":"open","rounds":0,"files":[],"active_at":1798278811.7690926}');
INSERT INTO "topics" VALUES('cancelled','{"id":"cancelled","name":"cancelled","driver":{"key":"thread:cancelled","label":"an agent","human":false,"seat":null},"kind":"plan","worktree":"/project","branch":"main","subject":"Given up.","status":"open","rounds":0,"files":[],"active_at":1798278811.770516}');
INSERT INTO "topics" VALUES('queued','{"id":"queued","name":"queued","driver":{"key":"thread:queued","label":"an agent","human":false,"seat":null},"kind":"plan","worktree":"/project","branch":"main","subject":"Not sent yet.","status":"open","rounds":0,"files":[".env","a.py"],"active_at":1798278811.7903671}');
INSERT INTO "topics" VALUES('sending','{"id":"sending","name":"sending","driver":{"key":"thread:sending","label":"an agent","human":false,"seat":null},"kind":"plan","worktree":"/project","branch":"main","subject":"Being sent.","status":"open","rounds":0,"files":[],"active_at":1798278811.7917135}');
INSERT INTO "topics" VALUES('delivered','{"id":"delivered","name":"delivered","driver":{"key":"thread:delivered","label":"an agent","human":false,"seat":null},"kind":"plan","worktree":"/project","branch":"main","subject":"Being read.","status":"open","rounds":0,"files":[],"active_at":1798278811.792809}');
INSERT INTO "topics" VALUES('retry','{"id":"retry","name":"retry","driver":{"key":"thread:retry","label":"an agent","human":false,"seat":null},"kind":"plan","worktree":"/project","branch":"main","subject":"Asked again.","status":"open","rounds":0,"files":[],"active_at":1798278811.7939162}');
INSERT INTO "topics" VALUES('t1','{"id":"t1","name":null,"driver":{"key":"thread:told","label":"claude %6","human":false,"seat":{"transport":"pane","socket":"/sockets/default","server":"11-1798206563","pane":"%6","harness":"claude","pid":26}},"kind":"question","worktree":"/project","branch":"main","subject":"Which?","status":"decided","rounds":0,"files":[],"active_at":1798278811.8462257}');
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
INSERT INTO "versions" VALUES('r5','app.py','100644 4693ad3cf8b0903b98497fb89b8b524fbf1b93f4','100644 226c69b9e0b1fcd5a5f0e3c4d2f7b8a1c6d9e0f3','diff',NULL,NULL);
COMMIT;
