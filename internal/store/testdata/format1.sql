-- A store of format 1, as sqlite3 dumps it.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO goose_db_version VALUES(1,0,1,'2027-01-04 15:24:56');
INSERT INTO goose_db_version VALUES(2,1,1,'2027-01-04 15:24:56');
CREATE TABLE identity (
  only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
  id       TEXT NOT NULL
);
INSERT INTO identity VALUES(1,'195434ab-a139-4c9f-a91a-827d3726414b');
CREATE TABLE solutions (
  name           TEXT PRIMARY KEY,
  definition     TEXT NOT NULL,
  queue          TEXT NOT NULL,
  dir            TEXT NOT NULL,
  file           TEXT NOT NULL,
  target_digest  TEXT NOT NULL,
  resume_command TEXT NOT NULL
);
INSERT INTO solutions VALUES('copy','{"name":"copy","type":"replication","connections":{"a":{"url":"sqlite:src.db"},"b":{"url":"sqlite:dst.db"}},"source":"a","target":"b"}','sluice-run-copy','/srv/shop','/srv/shop/copy.yaml','faa3174cf9a30d26','sluice run /srv/shop/copy.yaml --resume');
INSERT INTO solutions VALUES('wrong','{"name":"wrong","type":"replication","connections":{"a":{"url":"sqlite:src.db"},"b":{"url":"sqlite:dst.db"}},"source":"a","target":"b","entities":[{"name":"absent"}]}','sluice-run-wrong','/srv/shop','/srv/shop/wrong.yaml','faa3174cf9a30d26','sluice run /srv/shop/wrong.yaml --resume');
INSERT INTO solutions VALUES('down','{"name":"down","type":"replication","connections":{"a":{"url":"sqlite:src.db"},"b":{"url":"postgres://nobody@127.0.0.1:17301/x"}},"source":"a","target":"b"}','sluice-run-down','/srv/shop','/srv/shop/down.yaml','86415d5a97e74f40','sluice run /srv/shop/down.yaml --resume');
INSERT INTO solutions VALUES('waits','{"name":"waits","type":"integration","owner":"ops@example.com","connections":{"a":{"url":"sqlite:src.db"},"b":{"url":"sqlite:dst.db"}},"maps":[{"name":"n","query":{"from":"a.n","as":"row"},"blocks":[{"create":{"into":"b.out","set":[{"name":"id","formula":"row.id"}]}},{"wait":{"for":"1s500ms"}},{"create":{"into":"b.audit","set":[{"name":"id","formula":"row.id"}]}}]}]}','sluice-run-waits','/srv/shop','/srv/shop/waits.yaml','008a11a0fc0ae3b8','sluice run /srv/shop/waits.yaml --resume');
CREATE TABLE runs (
  id                TEXT PRIMARY KEY,
  solution          TEXT NOT NULL,
  number            BIGINT NOT NULL,
  origin            TEXT NOT NULL,
  reprocess         BOOLEAN NOT NULL,
  definition        TEXT NOT NULL,
  result            TEXT NOT NULL,
  details           TEXT NOT NULL DEFAULT '',
  doing             TEXT NOT NULL DEFAULT '',
  fault             TEXT NOT NULL DEFAULT '',
  started_at        BIGINT NOT NULL,
  ended_at          BIGINT NOT NULL DEFAULT 0,
  stop_requested_at BIGINT NOT NULL DEFAULT 0,
  stopped_by        TEXT NOT NULL DEFAULT '',
  stopper_named     BOOLEAN NOT NULL DEFAULT FALSE,
  reason            TEXT NOT NULL DEFAULT '',
  forced            BOOLEAN NOT NULL DEFAULT FALSE,
  stop_answered     BOOLEAN NOT NULL DEFAULT FALSE,
  UNIQUE (solution, number)
);
INSERT INTO runs VALUES('01a2e14d-b861-7a98-92f8-1eadf574f683','copy',1799076296801,'01a2e14d-b861-7a98-92f8-1eadf574f683',0,'{"name":"copy","type":"replication","connections":{"a":{"url":"sqlite:src.db"},"b":{"url":"sqlite:dst.db"}},"source":"a","target":"b"}','CompletedSuccessfully','','','',1799076296801,1799076296860,0,'',0,'',0,0);
INSERT INTO runs VALUES('01a2e14d-b94a-7444-97cf-07bc09af5193','wrong',1799076297034,'01a2e14d-b94a-7444-97cf-07bc09af5193',0,'{"name":"wrong","type":"replication","connections":{"a":{"url":"sqlite:src.db"},"b":{"url":"sqlite:dst.db"}},"source":"a","target":"b","entities":[{"name":"absent"}]}','FatalError','wrong.yaml:6: sqlite:/srv/shop/src.db has no table or file "absent".','','wrong.yaml:6: sqlite:/srv/shop/src.db has no table or file "absent"',1799076297034,1799076297065,0,'',0,'',0,0);
INSERT INTO runs VALUES('01a2e14d-ba39-74b5-a545-2af9944d0b0c','down',1799076297273,'01a2e14d-ba39-74b5-a545-2af9944d0b0c',0,'{"name":"down","type":"replication","connections":{"a":{"url":"sqlite:src.db"},"b":{"url":"postgres://nobody@127.0.0.1:17301/x"}},"source":"a","target":"b"}','Stopped','Stopped at 2027-01-04 15:24:59 UTC, at the request of temporal-cli:ops@laptop. connection b: connect to postgres://127.0.0.1:17301/x: 127.0.0.1:17301 (127.0.0.1): dial error: dial tcp 127.0.0.1:17301: connect: connection refused. Nobody could be mailed: the stop gave no email address, and the Solution has no owner.','','connection b: connect to postgres://127.0.0.1:17301/x: 127.0.0.1:17301 (127.0.0.1): dial error: dial tcp 127.0.0.1:17301: connect: connection refused',1799076297273,1799076299783,1799076299767,'temporal-cli:ops@laptop',0,'',0,1);
INSERT INTO runs VALUES('01a2e14d-c4e8-770b-a20a-47cf821a05b0','waits',1799076300008,'01a2e14d-c4e8-770b-a20a-47cf821a05b0',0,'{"name":"waits","type":"integration","owner":"ops@example.com","connections":{"a":{"url":"sqlite:src.db"},"b":{"url":"sqlite:dst.db"}},"maps":[{"name":"n","query":{"from":"a.n","as":"row"},"blocks":[{"create":{"into":"b.out","set":[{"name":"id","formula":"row.id"}]}},{"wait":{"for":"1s500ms"}},{"create":{"into":"b.audit","set":[{"name":"id","formula":"row.id"}]}}]}]}','Stopped','Stopped at 2027-01-04 15:25:01 UTC, at the request of dana@example.com.','','',1799076300008,1799076301595,1799076301189,'dana@example.com',1,'month end',0,1);
INSERT INTO runs VALUES('01a2e14d-cbe5-70ac-b331-4c98c05cea78','waits',1799076301797,'01a2e14d-c4e8-770b-a20a-47cf821a05b0',0,'{"name":"waits","type":"integration","owner":"ops@example.com","connections":{"a":{"url":"sqlite:src.db"},"b":{"url":"sqlite:dst.db"}},"maps":[{"name":"n","query":{"from":"a.n","as":"row"},"blocks":[{"create":{"into":"b.out","set":[{"name":"id","formula":"row.id"}]}},{"wait":{"for":"1s500ms"}},{"create":{"into":"b.audit","set":[{"name":"id","formula":"row.id"}]}}]}]}','CompletedWithErrors','''sluice failed waits'' lists the failed records.','','',1799076301797,1799076308043,0,'',0,'',0,0);
INSERT INTO runs VALUES('01a2e14d-e73a-70ec-91dc-c85852d7da7b','waits',1799076308794,'01a2e14d-e73a-70ec-91dc-c85852d7da7b',0,'{"name":"waits","type":"integration","owner":"ops@example.com","connections":{"a":{"url":"sqlite:src.db"},"b":{"url":"sqlite:dst.db"}},"maps":[{"name":"n","query":{"from":"a.n","as":"row"},"blocks":[{"create":{"into":"b.out","set":[{"name":"id","formula":"row.id"}]}},{"wait":{"for":"1s500ms"}},{"create":{"into":"b.audit","set":[{"name":"id","formula":"row.id"}]}}]}]}','Stopped','Stopped at 2027-01-04 15:25:09 UTC, at the request of dana@example.com. Records kept in a Wait: 1. The next run finishes them first.','','',1799076308794,1799076309999,1799076309981,'dana@example.com',1,'',1,1);
CREATE TABLE steps (
  run        TEXT NOT NULL REFERENCES runs (id),
  name       TEXT NOT NULL,
  place      INTEGER NOT NULL,
  result     TEXT NOT NULL,
  processed  BIGINT NOT NULL,
  failed     BIGINT NOT NULL,
  rows_read  BIGINT NOT NULL,
  rows_total BIGINT NOT NULL,
  details    TEXT NOT NULL,
  PRIMARY KEY (run, name)
);
INSERT INTO steps VALUES('01a2e14d-b861-7a98-92f8-1eadf574f683','n',0,'CompletedSuccessfully',6,0,6,6,'');
INSERT INTO steps VALUES('01a2e14d-c4e8-770b-a20a-47cf821a05b0','n',0,'Stopped',1,0,1,6,'');
INSERT INTO steps VALUES('01a2e14d-cbe5-70ac-b331-4c98c05cea78','n',0,'CompletedWithErrors',5,1,6,6,'');
INSERT INTO steps VALUES('01a2e14d-e73a-70ec-91dc-c85852d7da7b','n',0,'Stopped',0,0,1,6,'');
CREATE TABLE handovers (
  solution TEXT NOT NULL,
  step     TEXT NOT NULL,
  serial   TEXT NOT NULL,
  PRIMARY KEY (solution, step)
);
INSERT INTO handovers VALUES('copy','n','001799076296801.000000002.000000004');
INSERT INTO handovers VALUES('waits','n','001799076308794.000000002.000000002');
CREATE TABLE failed_records (
  solution  TEXT NOT NULL,
  step      TEXT NOT NULL,
  pass      TEXT NOT NULL,
  number    BIGINT NOT NULL,
  run       TEXT NOT NULL,
  failed_at BIGINT NOT NULL,
  block     TEXT NOT NULL,
  reason    TEXT NOT NULL,
  kept      TEXT NOT NULL,
  digest    TEXT NOT NULL,
  identity  BIGINT NOT NULL,
  outdated  BOOLEAN NOT NULL DEFAULT FALSE,
  PRIMARY KEY (solution, step, pass, number)
);
INSERT INTO failed_records VALUES('waits','n','001799076300008.000000002.000000001',1,'01a2e14d-cbe5-70ac-b331-4c98c05cea78',1799076301846,'1 create b.out','constraint failed: CHECK constraint failed: id<>2 (275)','{"key":"id=2","identity":8183735900468783901,"columns":["id","note"],"values":"AgQFAmI="}','bd008e7d475dd5860eed767ed272b4aa',8183735900468783901,0);
CREATE TABLE waiting_records (
  solution TEXT NOT NULL,
  step     TEXT NOT NULL,
  id       TEXT NOT NULL,
  due      BIGINT NOT NULL,
  map      TEXT NOT NULL,
  kept     TEXT NOT NULL,
  PRIMARY KEY (solution, step, id)
);
INSERT INTO waiting_records VALUES('waits','n','001799076308794.000000002.000000002.0000000',1799076310389,'a8b961f567d96dc4167e3590b598d931','{"key":"id=1","identity":-561946809963154181,"columns":["id","note"],"values":"AgIFAmE=","bookmark":"eyJ3YWl0IjowLCJ3YWl0cyI6MSwiZHVlIjoiMjAyNy0wMS0wNFQxNToyNToxMC4zODg0MzkxOTJaIiwibmFtZXMiOnt9fQ=="}');
CREATE TABLE rewinds (
  solution TEXT NOT NULL,
  step     TEXT NOT NULL,
  number   BIGINT NOT NULL,
  back_to  TEXT NOT NULL,
  PRIMARY KEY (solution, step, number)
);
CREATE TABLE outbox (
  id           TEXT PRIMARY KEY,
  recipient    TEXT NOT NULL,
  subject      TEXT NOT NULL,
  body         TEXT NOT NULL,
  queued_at    BIGINT NOT NULL,
  attempts     INTEGER NOT NULL DEFAULT 0,
  leased_until BIGINT NOT NULL DEFAULT 0,
  last_error   TEXT NOT NULL DEFAULT '',
  sent_at      BIGINT NOT NULL DEFAULT 0
);
INSERT INTO outbox VALUES('01a2e14d-c4e8-770b-a20a-47cf821a05b0','dana@example.com','Sluice: waits was stopped',replace('The Solution waits was stopped.\n\nResult:        Stopped\nRequested by:  dana@example.com\nRequested at:  2027-01-04 15:25:01 UTC\nReason:        month end\nStarted at:    2027-01-04 15:25:00 UTC\nEnded at:      2027-01-04 15:25:01 UTC\nRecords:       1 processed, 0 failed\nRun:           01a2e14d-c4e8-770b-a20a-47cf821a05b0\n\n  n  Stopped  1 processed, 0 failed\n\nThe next run starts again from the first Map. It would repeat the creates of n. To resume from where this one ended instead:\n\n  sluice run /srv/shop/waits.yaml --resume\n\nFor more: sluice history waits\n','\n',char(10)),1799076301595,1,1799076361604,'',1799076301605);
INSERT INTO outbox VALUES('01a2e14d-e73a-70ec-91dc-c85852d7da7b','dana@example.com','Sluice: waits was stopped',replace('The Solution waits was stopped.\n\nResult:        Stopped\nRequested by:  dana@example.com\nRequested at:  2027-01-04 15:25:09 UTC\nReason:        none given\nForced:        yes\nStarted at:    2027-01-04 15:25:08 UTC\nEnded at:      2027-01-04 15:25:09 UTC\nRecords:       0 processed, 0 failed\nRun:           01a2e14d-e73a-70ec-91dc-c85852d7da7b\n\n  n  Stopped  0 processed, 0 failed\n\nRecords kept in a Wait: 1. The next run finishes them first.\n\nThe next run starts again from the first Map. It would repeat the creates of n. To resume from where this one ended instead:\n\n  sluice run /srv/shop/waits.yaml --resume\n\nFor more: sluice history waits\n','\n',char(10)),1799076309999,1,1799076370028,'',1799076310030);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('goose_db_version',2);
CREATE INDEX failed_records_by_digest ON failed_records (solution, step, digest, pass);
CREATE INDEX failed_records_by_identity ON failed_records (solution, step, identity, pass);
CREATE INDEX waiting_records_by_due ON waiting_records (solution, step, due, id);
COMMIT;
