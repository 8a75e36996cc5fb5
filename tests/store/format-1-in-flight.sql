-- A store of format 1 with a request in each state, and made-up peers. Never edit it.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE attachments (
        round TEXT PRIMARY KEY REFERENCES rounds ON DELETE CASCADE, packed BLOB NOT NULL);
INSERT INTO "attachments" VALUES('r5',X'78012DCD3B0EC2301084E1AB6CC94B9168731BC799C82B1C3BF2AE21E939012700610A8EC46D2009DDAF29BEB95DCB8943FB4CE8CA60D4950AE1FC52568FCF6EEE9A2EACCEC1B7D4C09A2C2056EACD442EFE36814D50298A51EFABF5167858E51856D154C3F417F773D747DA0C2629C58ED4813C07C861B9895929E4BE4192ED423EC62F43AB41F5');
CREATE TABLE briefings (id TEXT PRIMARY KEY, data TEXT NOT NULL);
INSERT INTO "briefings" VALUES('11-1798206563%1:21','{"id":"11-1798206563%1:21","conversation":"c","at":1798278811.7681036,"mark":{"/agent/c.jsonl":9}}');
INSERT INTO "briefings" VALUES('11-1798206563%4:24','{"id":"11-1798206563%4:24","conversation":"c","at":1798278811.7935753,"mark":{"/agent/c.jsonl":9}}');
INSERT INTO "briefings" VALUES('11-1798206563%5:25','{"id":"11-1798206563%5:25","conversation":"c","at":1798278811.7946754,"mark":{"/agent/c.jsonl":9}}');
CREATE TABLE choices (id TEXT PRIMARY KEY, data TEXT NOT NULL);
INSERT INTO "choices" VALUES('thread:going','{"id":"thread:going","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21}}');
INSERT INTO "choices" VALUES('thread:asking','{"id":"thread:asking","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21}}');
INSERT INTO "choices" VALUES('thread:failed','{"id":"thread:failed","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21}}');
INSERT INTO "choices" VALUES('thread:cancelled','{"id":"thread:cancelled","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21}}');
INSERT INTO "choices" VALUES('thread:queued','{"id":"thread:queued","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%2","harness":"claude","pid":22}}');
INSERT INTO "choices" VALUES('thread:sending','{"id":"thread:sending","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%3","harness":"claude","pid":23}}');
INSERT INTO "choices" VALUES('thread:delivered','{"id":"thread:delivered","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%4","harness":"claude","pid":24}}');
INSERT INTO "choices" VALUES('thread:retry','{"id":"thread:retry","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%5","harness":"claude","pid":25}}');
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
INSERT INTO "escalations" VALUES('e1','{"id":"e1","escalation":{"status":"open","id":"e1","question":"Drop it?","driver":"Drop it.","driver_cost":"not stated","peer":"Keep it.","peer_cost":"not stated","ref":null,"decision":null,"note":null,"decided_via":null,"raised_by":"peer","withdrawn":false,"topic":"asking","worktree":"/project","warnings":[],"next":""},"driver":{"key":"thread:asking","label":"claude %7","human":false,"seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%7","harness":"claude","pid":27}},"branch":"main","files":[],"peers":["11-1798206563%1:21"],"heard":false,"notice":null}');
INSERT INTO "escalations" VALUES('e2','{"id":"e2","escalation":{"status":"decided","id":"e2","question":"Which?","driver":"not stated","driver_cost":"not stated","peer":"not stated","peer_cost":"not stated","ref":null,"decision":"answer","note":"Neither.","decided_via":"cli","raised_by":"driver","withdrawn":false,"topic":"t1","worktree":"/project","warnings":[],"next":""},"driver":{"key":"thread:told","label":"claude %6","human":false,"seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%6","harness":"claude","pid":26}},"branch":"main","files":[],"peers":[],"heard":false,"notice":"q9"}');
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
INSERT INTO "requests" VALUES('q1','{"id":"q1","purpose":"review","round":"r1","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21},"sender":null,"worktree":"/project","state":"answered","nonce":"9decf8d11b13","queued_at":1798278793.2594748,"reason":null,"notice":"","mark":{"/agent/c.jsonl":9},"old_reply":"ab","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":["/agent/part.md"],"assumes":null,"briefs":true,"decisions":[],"whole":false,"inline":false,"retry":false,"conversation":"c","source":"transcript","verdict":"OBJECT","rationale":"- [error] app.py:2 Wrong; 漢字.","findings":[{"id":"f1","path":"app.py","line":2,"end_line":2,"severity":"error","message":"Wrong; 漢字.","suggestion":null,"author":"%1","state":"open","reason":null}],"positions":null,"warnings":["The peer wrote during its review: notes.txt. Nothing was reverted."]}');
INSERT INTO "requests" VALUES('q2','{"id":"q2","purpose":"review","round":"r2","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21},"sender":{"socket":"/sockets/default","server":"11-1798206563","pane":"%7","harness":"claude","pid":27},"worktree":"/project","state":"answered","nonce":"36aff59c652d","queued_at":1798278811.743811,"reason":null,"notice":"","mark":{"/agent/c.jsonl":9},"old_reply":"ab","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":["/agent/part.md"],"assumes":null,"briefs":true,"decisions":[],"whole":false,"inline":false,"retry":false,"conversation":"c","source":"transcript","verdict":"ESCALATE","rationale":"x","findings":[],"positions":{"question":"Drop it?","driver":"","driver_cost":"","peer":"Keep it.","peer_cost":""},"warnings":["The peer wrote during its review: notes.txt. Nothing was reverted."]}');
INSERT INTO "requests" VALUES('q3','{"id":"q3","purpose":"review","round":"r3","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21},"sender":null,"worktree":"/project","state":"failed","nonce":"6f5cc84f9eb4","queued_at":1798278811.7659602,"reason":"The peer (claude %1) had an API error: 429.","notice":"","mark":{"/agent/c.jsonl":9},"old_reply":"ab","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":["/agent/part.md"],"assumes":null,"briefs":true,"decisions":[],"whole":false,"inline":false,"retry":false,"conversation":"c","source":null,"verdict":null,"rationale":"","findings":[],"positions":null,"warnings":["The peer wrote during its review: notes.txt. Nothing was reverted."]}');
INSERT INTO "requests" VALUES('q4','{"id":"q4","purpose":"review","round":"r4","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%1","harness":"claude","pid":21},"sender":null,"worktree":"/project","state":"cancelled","nonce":"541263be5efe","queued_at":1798278811.7697492,"reason":"The request was cancelled.","notice":"","mark":{},"old_reply":"","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":[],"assumes":null,"briefs":false,"decisions":[],"whole":false,"inline":false,"retry":false,"conversation":null,"source":null,"verdict":null,"rationale":"","findings":[],"positions":null,"warnings":[]}');
INSERT INTO "requests" VALUES('q5','{"id":"q5","purpose":"review","round":"r5","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%2","harness":"claude","pid":22},"sender":null,"worktree":"/project","state":"queued","nonce":"8b5e550950c9","queued_at":1798278811.7903671,"reason":null,"notice":"","mark":{},"old_reply":"","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":[],"assumes":null,"briefs":false,"decisions":[],"whole":false,"inline":false,"retry":false,"conversation":null,"source":null,"verdict":null,"rationale":"","findings":[],"positions":null,"warnings":[]}');
INSERT INTO "requests" VALUES('q6','{"id":"q6","purpose":"review","round":"r6","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%3","harness":"claude","pid":23},"sender":null,"worktree":"/project","state":"sending","nonce":"25e442ec23d2","queued_at":1798278811.7917135,"reason":null,"notice":"","mark":{"/agent/c.jsonl":7},"old_reply":"ab","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":["/agent/part.md"],"assumes":null,"briefs":true,"decisions":[],"whole":true,"inline":true,"retry":false,"conversation":null,"source":null,"verdict":null,"rationale":"","findings":[],"positions":null,"warnings":[]}');
INSERT INTO "requests" VALUES('q7','{"id":"q7","purpose":"review","round":"r7","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%4","harness":"claude","pid":24},"sender":null,"worktree":"/project","state":"delivered","nonce":"be532800940c","queued_at":1798278811.792809,"reason":null,"notice":"","mark":{"/agent/c.jsonl":9},"old_reply":"ab","watched":{"worked":true,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":["/agent/part.md"],"assumes":null,"briefs":true,"decisions":[],"whole":false,"inline":false,"retry":false,"conversation":"c","source":null,"verdict":null,"rationale":"","findings":[],"positions":null,"warnings":[]}');
INSERT INTO "requests" VALUES('q8','{"id":"q8","purpose":"review","round":"r8","seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%5","harness":"claude","pid":25},"sender":null,"worktree":"/project","state":"queued","nonce":"d72caa885c62","queued_at":1798278811.8048332,"reason":null,"notice":"","mark":{"/agent/c.jsonl":9},"old_reply":"ab","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":["/agent/part.md"],"assumes":null,"briefs":true,"decisions":[],"whole":false,"inline":false,"retry":true,"conversation":"c","source":null,"verdict":null,"rationale":"No block.","findings":[],"positions":null,"warnings":["The peer wrote during its review: notes.txt. Nothing was reverted."]}');
INSERT INTO "requests" VALUES('q9','{"id":"q9","purpose":"notice","round":null,"seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%6","harness":"claude","pid":26},"sender":null,"worktree":"/project","state":"queued","nonce":"ea8288e8fe42","queued_at":1798278811.8458912,"reason":null,"notice":"On \"Which?\" the decision is an answer of their own. In their words: Neither.\nTopic t1 is closed. Go on that way.","mark":{},"old_reply":"","watched":{"worked":false,"left_input":false,"screen":"","screen_since":0.0,"words":"","words_since":0.0},"files":[],"assumes":null,"briefs":false,"decisions":["e2"],"whole":false,"inline":false,"retry":false,"conversation":null,"source":null,"verdict":null,"rationale":"","findings":[],"positions":null,"warnings":[]}');
CREATE TABLE rounds (
        id TEXT PRIMARY KEY, data TEXT NOT NULL,
        topic TEXT AS (json_extract(data, '$.topic')) REFERENCES topics ON DELETE CASCADE,
        driver TEXT AS (json_extract(data, '$.driver')),
        worktree TEXT AS (json_extract(data, '$.worktree')),
        finished INTEGER AS (json_extract(data, '$.finished')),
        read INTEGER AS (json_extract(data, '$.read')),
        created_at REAL AS (json_extract(data, '$.created_at')));
INSERT INTO "rounds" VALUES('r1','{"id":"r1","topic":"going","driver":"thread:going","worktree":"/project","number":1,"cap":3,"message":"Open topic.","diff":false,"digest":"Open topic.","ref":null,"warnings":["Masked email in the message, line 1."],"created_at":1798278793.2594748,"finished":true,"read":true,"escalation":null}');
INSERT INTO "rounds" VALUES('r2','{"id":"r2","topic":"asking","driver":"thread:asking","worktree":"/project","number":1,"cap":3,"message":"Drop it.","diff":false,"digest":"Drop it.","ref":null,"warnings":["Masked email in the message, line 1."],"created_at":1798278811.743811,"finished":true,"read":false,"escalation":"e1"}');
INSERT INTO "rounds" VALUES('r3','{"id":"r3","topic":"failed","driver":"thread:failed","worktree":"/project","number":1,"cap":3,"message":"Fails.","diff":false,"digest":"Fails.","ref":null,"warnings":["Masked email in the message, line 1."],"created_at":1798278811.7659602,"finished":true,"read":false,"escalation":null}');
INSERT INTO "rounds" VALUES('r4','{"id":"r4","topic":"cancelled","driver":"thread:cancelled","worktree":"/project","number":1,"cap":3,"message":"Given up.","diff":false,"digest":"Given up.","ref":null,"warnings":["Masked email in the message, line 1."],"created_at":1798278811.7697492,"finished":true,"read":true,"escalation":null}');
INSERT INTO "rounds" VALUES('r5','{"id":"r5","topic":"queued","driver":"thread:queued","worktree":"/project","number":1,"cap":3,"message":"Not sent yet.","diff":false,"digest":"Not sent yet.","ref":null,"warnings":["Masked email in the message, line 1."],"created_at":1798278811.7903671,"finished":false,"read":false,"escalation":null}');
INSERT INTO "rounds" VALUES('r6','{"id":"r6","topic":"sending","driver":"thread:sending","worktree":"/project","number":1,"cap":3,"message":"Being sent.","diff":false,"digest":"Being sent.","ref":null,"warnings":["Masked email in the message, line 1."],"created_at":1798278811.7917135,"finished":false,"read":false,"escalation":null}');
INSERT INTO "rounds" VALUES('r7','{"id":"r7","topic":"delivered","driver":"thread:delivered","worktree":"/project","number":1,"cap":3,"message":"Being read.","diff":false,"digest":"Being read.","ref":null,"warnings":["Masked email in the message, line 1."],"created_at":1798278811.792809,"finished":false,"read":false,"escalation":null}');
INSERT INTO "rounds" VALUES('r8','{"id":"r8","topic":"retry","driver":"thread:retry","worktree":"/project","number":1,"cap":3,"message":"Asked again.","diff":false,"digest":"Asked again.","ref":null,"warnings":["Masked email in the message, line 1."],"created_at":1798278811.7939162,"finished":false,"read":false,"escalation":null}');
CREATE TABLE topics (
        id TEXT PRIMARY KEY, data TEXT NOT NULL,
        driver TEXT AS (json_extract(data, '$.driver.key')),
        pane TEXT AS (json_extract(data, '$.driver.seat.pane')),
        worktree TEXT AS (json_extract(data, '$.worktree')),
        status TEXT AS (json_extract(data, '$.status')),
        active_at REAL AS (json_extract(data, '$.active_at')));
INSERT INTO "topics" VALUES('going','{"id":"going","name":"going","driver":{"key":"thread:going","label":"an agent","human":false,"seat":null},"kind":"plan","worktree":"/project","branch":"main","subject":"Open topic.","status":"open","rounds":1,"files":[],"active_at":1798278811.7394872}');
INSERT INTO "topics" VALUES('asking','{"id":"asking","name":"asking","driver":{"key":"thread:asking","label":"claude %7","human":false,"seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%7","harness":"claude","pid":27}},"kind":"plan","worktree":"/project","branch":"main","subject":"Drop it.","status":"open","rounds":1,"files":[],"active_at":1798278811.7466924}');
INSERT INTO "topics" VALUES('failed','{"id":"failed","name":"failed","driver":{"key":"thread:failed","label":"an agent","human":false,"seat":null},"kind":"plan","worktree":"/project","branch":"main","subject":"Fails.","status":"open","rounds":0,"files":[],"active_at":1798278811.7690926}');
INSERT INTO "topics" VALUES('cancelled','{"id":"cancelled","name":"cancelled","driver":{"key":"thread:cancelled","label":"an agent","human":false,"seat":null},"kind":"plan","worktree":"/project","branch":"main","subject":"Given up.","status":"open","rounds":0,"files":[],"active_at":1798278811.770516}');
INSERT INTO "topics" VALUES('queued','{"id":"queued","name":"queued","driver":{"key":"thread:queued","label":"an agent","human":false,"seat":null},"kind":"plan","worktree":"/project","branch":"main","subject":"Not sent yet.","status":"open","rounds":0,"files":[".env","a.py"],"active_at":1798278811.7903671}');
INSERT INTO "topics" VALUES('sending','{"id":"sending","name":"sending","driver":{"key":"thread:sending","label":"an agent","human":false,"seat":null},"kind":"plan","worktree":"/project","branch":"main","subject":"Being sent.","status":"open","rounds":0,"files":[],"active_at":1798278811.7917135}');
INSERT INTO "topics" VALUES('delivered','{"id":"delivered","name":"delivered","driver":{"key":"thread:delivered","label":"an agent","human":false,"seat":null},"kind":"plan","worktree":"/project","branch":"main","subject":"Being read.","status":"open","rounds":0,"files":[],"active_at":1798278811.792809}');
INSERT INTO "topics" VALUES('retry','{"id":"retry","name":"retry","driver":{"key":"thread:retry","label":"an agent","human":false,"seat":null},"kind":"plan","worktree":"/project","branch":"main","subject":"Asked again.","status":"open","rounds":0,"files":[],"active_at":1798278811.7939162}');
INSERT INTO "topics" VALUES('t1','{"id":"t1","name":null,"driver":{"key":"thread:told","label":"claude %6","human":false,"seat":{"socket":"/sockets/default","server":"11-1798206563","pane":"%6","harness":"claude","pid":26}},"kind":"question","worktree":"/project","branch":"main","subject":"Which?","status":"decided","rounds":0,"files":[],"active_at":1798278811.8462257}');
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
