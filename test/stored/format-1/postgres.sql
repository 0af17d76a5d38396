-- Stored format 1, from `npm run dump -- postgres`. Never change this file.

CREATE TABLE IF NOT EXISTS tercet_migration (version INTEGER NOT NULL PRIMARY KEY);

CREATE TABLE IF NOT EXISTS tercet_branch (
  service TEXT COLLATE "C" NOT NULL,
  id TEXT COLLATE "C" NOT NULL,
  format SMALLINT NOT NULL,
  version BIGINT NOT NULL,
  handler TEXT COLLATE "C",
  flag TEXT COLLATE "C",
  attempts BIGINT NOT NULL,
  created_at BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  due_at BIGINT,
  prune_at BIGINT,
  traceparent TEXT COLLATE "C",
  state TEXT COLLATE "C" NOT NULL,
  token TEXT COLLATE "C",
  is_external SMALLINT NOT NULL,
  try_open SMALLINT NOT NULL,
  holds SMALLINT NOT NULL,
  handled SMALLINT NOT NULL,
  deadline_at BIGINT NOT NULL,
  key_hash TEXT COLLATE "C",
  key_slot TEXT COLLATE "C",
  key_text TEXT,
  args TEXT,
  result TEXT,
  saved TEXT,
  children TEXT NOT NULL,
  failure TEXT,
  resolution TEXT,
  last_error TEXT,
  PRIMARY KEY (service, id)
);

CREATE INDEX IF NOT EXISTS tercet_branch_due ON tercet_branch (service, due_at) WHERE due_at IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_branch_prune ON tercet_branch (service, prune_at) WHERE prune_at IS NOT NULL;

CREATE UNIQUE INDEX IF NOT EXISTS tercet_branch_key ON tercet_branch (service, key_hash, handler, key_slot) WHERE key_hash IS NOT NULL;

INSERT INTO tercet_migration (version) VALUES (1);

CREATE TABLE IF NOT EXISTS tercet_outbox (
  service TEXT COLLATE "C" NOT NULL,
  id TEXT COLLATE "C" NOT NULL,
  format SMALLINT NOT NULL,
  version BIGINT NOT NULL,
  handler TEXT COLLATE "C",
  flag TEXT COLLATE "C",
  attempts BIGINT NOT NULL,
  created_at BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  due_at BIGINT,
  prune_at BIGINT,
  traceparent TEXT COLLATE "C",
  held_by TEXT COLLATE "C",
  delay_ms BIGINT NOT NULL,
  state TEXT COLLATE "C" NOT NULL,
  topic TEXT COLLATE "C" NOT NULL,
  deliverable_at BIGINT NOT NULL,
  claims BIGINT NOT NULL,
  first_claimed_at BIGINT,
  line TEXT COLLATE "C",
  waiting SMALLINT NOT NULL,
  message_id TEXT NOT NULL,
  ordering_key TEXT,
  body TEXT NOT NULL,
  seq BIGINT GENERATED ALWAYS AS IDENTITY,
  last_error TEXT,
  PRIMARY KEY (service, id)
);

CREATE INDEX IF NOT EXISTS tercet_outbox_due ON tercet_outbox (service, handler, due_at) WHERE due_at IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_outbox_prune ON tercet_outbox (service, prune_at) WHERE prune_at IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_outbox_line ON tercet_outbox (service, line, seq) WHERE line IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_outbox_held ON tercet_outbox (service, held_by) WHERE held_by IS NOT NULL;

CREATE TABLE IF NOT EXISTS tercet_inbox (
  service TEXT COLLATE "C" NOT NULL,
  id TEXT COLLATE "C" NOT NULL,
  format SMALLINT NOT NULL,
  version BIGINT NOT NULL,
  handler TEXT COLLATE "C",
  flag TEXT COLLATE "C",
  attempts BIGINT NOT NULL,
  created_at BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  due_at BIGINT,
  prune_at BIGINT,
  traceparent TEXT COLLATE "C",
  body_format TEXT COLLATE "C",
  state TEXT COLLATE "C" NOT NULL,
  topic TEXT COLLATE "C" NOT NULL,
  deliverable_at BIGINT NOT NULL,
  claims BIGINT NOT NULL,
  first_claimed_at BIGINT,
  line TEXT COLLATE "C",
  waiting SMALLINT NOT NULL,
  message_id TEXT NOT NULL,
  ordering_key TEXT,
  body TEXT NOT NULL,
  seq BIGINT GENERATED ALWAYS AS IDENTITY,
  last_error TEXT,
  PRIMARY KEY (service, id)
);

CREATE INDEX IF NOT EXISTS tercet_inbox_due ON tercet_inbox (service, handler, due_at) WHERE due_at IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_inbox_prune ON tercet_inbox (service, prune_at) WHERE prune_at IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_inbox_line ON tercet_inbox (service, line, seq) WHERE line IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_inbox_flag ON tercet_inbox (service, flag, id) WHERE flag IS NOT NULL;

INSERT INTO tercet_migration (version) VALUES (2);

CREATE TABLE IF NOT EXISTS tercet_call (
  service TEXT COLLATE "C" NOT NULL,
  id TEXT COLLATE "C" NOT NULL,
  format SMALLINT NOT NULL,
  version BIGINT NOT NULL,
  handler TEXT COLLATE "C",
  flag TEXT COLLATE "C",
  attempts BIGINT NOT NULL,
  created_at BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  due_at BIGINT,
  prune_at BIGINT,
  traceparent TEXT COLLATE "C",
  call_id TEXT COLLATE "C" NOT NULL,
  state TEXT COLLATE "C" NOT NULL,
  held_by TEXT COLLATE "C",
  key_text TEXT NOT NULL,
  argument TEXT NOT NULL,
  result TEXT,
  refusal TEXT,
  last_error TEXT,
  PRIMARY KEY (service, id)
);

CREATE INDEX IF NOT EXISTS tercet_call_due ON tercet_call (service, due_at) WHERE due_at IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_call_prune ON tercet_call (service, prune_at) WHERE prune_at IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_call_lane ON tercet_call (service, handler, due_at) WHERE due_at IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_call_held ON tercet_call (service, held_by) WHERE held_by IS NOT NULL;

INSERT INTO tercet_migration (version) VALUES (3);

CREATE TABLE effect (name VARCHAR(200) NOT NULL);

INSERT INTO effect (name) VALUES
('awarded done'),
('book saga-1'),
('book saga-2'),
('book saga-3'),
('denied:no refused'),
('failed fenced'),
('mail done'),
('paid confirmed'),
('paid in-doubt'),
('paid route'),
('paid stuck'),
('pay cancelling'),
('pay confirmed'),
('pay confirming'),
('pay fenced'),
('pay in-doubt'),
('pay lost'),
('pay resolved'),
('pay route'),
('pay stuck'),
('pay trying'),
('release late'),
('reserve cancelling'),
('reserve confirmed'),
('reserve confirming'),
('reserve in-doubt'),
('reserve lost'),
('reserve resolved'),
('reserve route'),
('reserve stuck'),
('reserve trying'),
('take confirmed'),
('take confirming');

INSERT INTO tercet_branch (service, id, format, version, handler, flag, attempts, created_at, updated_at, due_at, prune_at, traceparent, state, token, is_external, try_open, holds, handled, deadline_at, key_hash, key_slot, key_text, args, result, saved, children, failure, resolution, last_error) VALUES
('order', 'order:016f5e66-e8a5-7297-945c-55356b8a4d52', 1, 6, 'Orders.pay', 'stuck', 2, 1577836800184, 1577847600748, 1577850535367, NULL, NULL, 'confirming', '96cf04e28cea1bbc8cafa6ab52212f58', 0, 0, 0, 1, 1577840400170, 'cf24ba3921efe26d4b4cdd2f337d7c55e21cca96ece72e99768a98704ee15b8a', '~', '"in-doubt"', '[{"id":"in-doubt","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}},"depot"]', '{"id":"in-doubt","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"order":{"id":"in-doubt","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"depot","handler":"Stock.reserve","kept":true,"finished":false}]', NULL, NULL, '{"refusal":false,"code":"peer-unavailable","message":"depot answered with HTTP 503. That answer is not from Tercet: check its address in peers, and what stands in between."}'),
('depot', 'order:016f5e66-e8a5-7297-945c-55356b8a4d52.1', 1, 3, 'Stock.reserve', 'in-doubt', 0, 1577836800208, 1577847600743, 4731447600743, NULL, NULL, 'tried', '16e383f55cb925731abd61057a17727f', 0, 0, 0, 0, 1577840400185, NULL, NULL, NULL, '[{"id":"in-doubt","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, NULL),
('order', 'order:016f5e66-e8e7-727a-9b4f-e0b21a042dda', 1, 6, 'Orders.pay', 'stuck', 2, 1577836800236, 1577847600767, 1577850068498, NULL, NULL, 'confirming', 'bf1b91beb47ab609e59856199bb0308e', 0, 0, 0, 1, 1577840400235, '0e839f1f2c71d23c8168b038207a97c256886967dccb48730e3b87bbcb72d58f', '~', '"stuck"', '[{"id":"stuck","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"id":"stuck","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"order":{"id":"stuck","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"Stock.reserve","kept":true,"finished":false}]', NULL, NULL, '{"refusal":false,"code":"child-unfinished","message":"The confirm of Stock.reserve in stock is held up (error)."}'),
('stock', 'order:016f5e66-e8e7-727a-9b4f-e0b21a042dda.1', 1, 4, 'Stock.reserve', 'stuck', 2, 1577836800242, 1577847600756, 1577850958923, NULL, NULL, 'confirming', '567a762ff1609ba4be870f665f40f574', 0, 0, 0, 0, 1577840400237, NULL, NULL, NULL, '[{"id":"stuck","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', 'order:016f5e66-e90d-7199-8312-34b241702c0b', 1, 5, 'Orders.authorise', 'late-try', 0, 1577836800273, 1577847600797, 4731447600797, 1577934000761, NULL, 'cancelled', '12276cb6a7a77ebb1a438c8d59e463de', 1, 0, 0, 1, 1577840400273, NULL, NULL, NULL, '[{"id":"late","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', NULL, NULL, '[]', '{"refusal":false,"code":"try-timeout","message":"Orders.authorise did not finish in its time."}', NULL, NULL),
('order', 'order:016f5f0b-b6ca-71d5-a8e6-c0dbafa59b3e', 1, 4, 'Orders.pay', NULL, 0, 1577847600850, 1577847600870, NULL, 1577934000870, NULL, 'confirmed', 'f2271c33cfa2f11939f98dfefd54fdbd', 0, 0, 0, 1, 1577851200849, '82dd43841f057ad05a70ca320e5eb77c2f0e384a8bd599e3af6611162e202197', '~', '"confirmed"', '[{"id":"confirmed","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"id":"confirmed","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"order":{"id":"confirmed","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"Stock.reserve","kept":true,"finished":true}]', NULL, NULL, NULL),
('stock', 'order:016f5f0b-b6ca-71d5-a8e6-c0dbafa59b3e.1', 1, 2, 'Stock.reserve', NULL, 0, 1577847600856, 1577847600866, NULL, 1577934000866, NULL, 'confirmed', '02590bc136073c9efd760e73af0af6c4', 0, 0, 0, 1, 1577851200850, NULL, NULL, NULL, '[{"id":"confirmed","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, NULL),
('order', 'order:016f5f0b-b6e2-762b-ae7b-54baef0e8494', 1, 4, 'Orders.pay', NULL, 0, 1577847600874, 1577847600890, NULL, 1577934000890, NULL, 'cancelled', 'fb9bda697e9c63033067e133cc919fd7', 0, 0, 0, 1, 1577851200873, 'aec6172622c11f44b6af75e4767aeed395bd4fe4ffcc1a1238089aa9456fdc7a', 'order:016f5f0b-b6e2-762b-ae7b-54baef0e8494', '"fenced"', '[{"id":"fenced","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', NULL, '{"order":{"id":"fenced","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"Stock.reserve","kept":false,"finished":true}]', '{"refusal":true,"code":"no","message":"no"}', NULL, NULL),
('stock', 'order:016f5f0b-b6e2-762b-ae7b-54baef0e8494.1', 1, 0, NULL, NULL, 0, 1577847600887, 1577847600887, NULL, 1577934000887, NULL, 'cancelled', NULL, 0, 0, 0, 1, 1577847600887, NULL, NULL, NULL, NULL, NULL, NULL, '[]', NULL, NULL, NULL),
('order', 'order:016f5f0b-b6f6-74e9-a694-da4288ba3790', 1, 3, 'Orders.pay', NULL, 1, 1577847600898, 1577847600921, 1577850248602, NULL, NULL, 'confirming', '93c43b158848d36934ab7b2f1c0d8ede', 0, 0, 3, 0, 1577851200893, '8c16d0018ab801ba84839989d2bce2ba880e87e6d5ea97f5402636647bd3726c', '~', '"confirming"', '[{"id":"confirming","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}},"stock",true]', '{"id":"confirming","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"order":{"id":"confirming","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"Stock.reserve","kept":true,"finished":true}]', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('stock', 'order:016f5f0b-b6f6-74e9-a694-da4288ba3790.1', 1, 2, 'Stock.reserve', NULL, 0, 1577847600904, 1577847600915, NULL, 1577934000915, NULL, 'confirmed', '8e2d7a184f2f81e0950b68646b0ca76b', 0, 0, 0, 1, 1577851200894, NULL, NULL, NULL, '[{"id":"confirming","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, NULL),
('order', 'order:016f5f0b-b716-7743-9d0e-0583e2357d79', 1, 4, 'Orders.pay', NULL, 1, 1577847600927, 1577847600962, 1577851098596, NULL, NULL, 'confirming', '35edef0744d2c660d9a264ef584d150c', 0, 0, 0, 1, 1577851200925, 'e050efd0a0e23d85c6a1f4dc256aaf88bc6179d0a5a69a50fe274c3e414ddda7', '~', '"route"', '[{"id":"route","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}},"route"]', '{"id":"route","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"order":{"id":"route","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"POST /route","kept":true,"finished":false}]', NULL, NULL, '{"refusal":false,"code":"child-unfinished","message":"The confirm of POST /route in stock is held up (child-unfinished)."}'),
('stock', 'order:016f5f0b-b716-7743-9d0e-0583e2357d79.1', 1, 5, '(route)', NULL, 1, 1577847600937, 1577847600961, 1577849495325, NULL, NULL, 'confirming', '21b013ecfa662cd3961645b12dfe83fa', 0, 0, 0, 1, 1577851200932, NULL, NULL, NULL, '["POST","/route"]', '{"status":200,"headers":{},"body":{"$":"buffer","v":""}}', NULL, '[{"peer":null,"handler":"Stock.reserve","kept":true,"finished":false}]', NULL, NULL, '{"refusal":false,"code":"child-unfinished","message":"The confirm of Stock.reserve in this service is held up (error)."}'),
('stock', 'order:016f5f0b-b716-7743-9d0e-0583e2357d79.1.1', 1, 2, 'Stock.reserve', NULL, 1, 1577847600942, 1577847600960, 1577849995357, NULL, NULL, 'confirming', '7375b98fb0a72f03bd5c9c32ac8d4728', 0, 0, 0, 0, 1577851200933, NULL, NULL, NULL, '[{"id":"route","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', 'order:016f5f0b-b73e-761b-b859-1453d824206b', 1, 3, 'Orders.pay', NULL, 1, 1577847600977, 1577847600993, 1577849988337, NULL, NULL, 'cancelling', '0ebbad405faeb4c74a436947b2a268ad', 0, 0, 3, 0, 1577851200966, '5ffd680b59e3206776891efc7f56c83add7d1a20c07adab6cbf9c124b2c70759', '~', '"cancelling"', '[{"id":"cancelling","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}},"stock",true]', NULL, '{"order":{"id":"cancelling","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"Stock.reserve","kept":false,"finished":false}]', '{"refusal":true,"code":"no","message":"no"}', NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('stock', 'order:016f5f0b-b73e-761b-b859-1453d824206b.1', 1, 2, 'Stock.reserve', NULL, 1, 1577847600982, 1577847600991, 1577850246030, NULL, NULL, 'cancelling', '6fe9879acd240f0da3fce97f1bcf65f9', 0, 0, 0, 0, 1577851200965, NULL, NULL, NULL, '[{"id":"cancelling","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', 'order:016f5f0b-b75d-7577-9b58-4dcb75847914', 1, 3, 'Orders.authorise', NULL, 1, 1577847600994, 1577847600996, 1577851123967, NULL, NULL, 'confirming', 'cdcc30f63021b2e9005c320b5245e6cc', 1, 0, 0, 0, 1577851200994, NULL, NULL, NULL, '[{"id":"external","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', 'order:016f5f0b-b760-728b-9559-042d0e29ddbd', 1, 5, 'Orders.travel', NULL, 1, 1577847600998, 1577847601017, 1577850348877, NULL, NULL, 'cancelling', '639eaf9acf15b399b7a846a5efb34078', 0, 0, 0, 0, 1577851200998, '832ece6136a252ed10095d460c83bcac8225e13b4ac628f7c0a51b3c4ecb544b', '~', '"saga"', '[{"id":"saga","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', NULL, NULL, '[{"peer":"stock","handler":"Stock.book","kept":false,"finished":false,"ordered":true},{"peer":"stock","handler":"Stock.book","kept":false,"finished":false,"ordered":true},{"peer":"stock","handler":"Stock.book","kept":false,"finished":false,"ordered":true}]', '{"refusal":true,"code":"sold-out","message":"sold-out"}', NULL, '{"refusal":false,"code":"child-unfinished","message":"The cancel of Stock.book in stock is held up (error)."}'),
('stock', 'order:016f5f0b-b760-728b-9559-042d0e29ddbd.1', 1, 1, 'Stock.book', NULL, 0, 1577847601002, 1577847601002, 1577851320999, NULL, NULL, 'tried', '7c169274156c9d543bdd8d8d75975d1c', 0, 0, 0, 0, 1577851200999, NULL, NULL, NULL, '[{"id":"saga-1","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, NULL),
('stock', 'order:016f5f0b-b760-728b-9559-042d0e29ddbd.2', 1, 1, 'Stock.book', NULL, 0, 1577847601007, 1577847601007, 1577851320999, NULL, NULL, 'tried', 'c857150271c9d2e2cec512d43dec52a3', 0, 0, 0, 0, 1577851200999, NULL, NULL, NULL, '[{"id":"saga-2","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, NULL),
('stock', 'order:016f5f0b-b760-728b-9559-042d0e29ddbd.3', 1, 2, 'Stock.book', NULL, 1, 1577847601011, 1577847601015, 1577850126012, NULL, NULL, 'cancelling', '65f40105b053af57729de50d0fb72e35', 0, 0, 0, 0, 1577851200999, NULL, NULL, NULL, '[{"id":"saga-3","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', 'order:016f5f0b-b775-7738-9691-62a08539f53f', 1, 1, 'Orders.pay', NULL, 0, 1577847601020, 1577847601020, 1577851201018, NULL, NULL, 'trying', '7b70ddc0c71d63c50192c41590d31af9', 0, 0, 3, 0, 1577851201018, 'e0883a15ad8fce66c1088a595f83d0f9217d8c3a3364d7262dc48861f1469f52', '~', '"trying"', '[{"id":"trying","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}},"stock",true]', NULL, '{"order":{"id":"trying","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"Stock.reserve","kept":false,"finished":false}]', NULL, NULL, NULL),
('stock', 'order:016f5f0b-b775-7738-9691-62a08539f53f.1', 1, 1, 'Stock.reserve', NULL, 0, 1577847601024, 1577847601024, 1577851321020, NULL, NULL, 'tried', '8592b8e4005cd6badfa182b52bd5293f', 0, 0, 0, 0, 1577851201020, NULL, NULL, NULL, '[{"id":"trying","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, NULL),
('order', 'order:016f5f0b-b77c-75ba-8fa8-264c95edcf68', 1, 1, 'Orders.authorise', NULL, 0, 1577847601025, 1577847601025, 1577851201025, NULL, NULL, 'trying', '189495cb1de15fd5af3170eee0dc3d63', 1, 1, 0, 0, 1577851201025, NULL, NULL, NULL, '[{"id":"open","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', NULL, NULL, '[]', NULL, NULL, NULL),
('order', 'order:016f5f0b-b77d-7264-8fe4-b9f6eef15688', 1, 7, 'Orders.pay', NULL, 1, 1577847601027, 1577847601061, NULL, 1893207601060, NULL, 'confirmed', '048597e333af7daa1d5ddf781ffb0be0', 0, 0, 0, 1, 1577851201027, '0772fde17309bd271c343f359e848907b3a93b420878fd1e0b68bbdadcd98eda', '~', '"resolved"', '[{"id":"resolved","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"id":"resolved","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"order":{"id":"resolved","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"Stock.reserve","kept":true,"finished":true}]', NULL, '[{"of":"handler","decision":"confirm","reason":"By hand: ''\"\\ 三","by":"ann","at":1577847601048,"rootLost":false},{"of":"children","decision":"confirm","reason":"By hand: ''\"\\ 三","by":"ann","at":1577847601059,"rootLost":false}]', '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', 'order:016f5f0b-b7a2-7501-b072-e44caf1c26c1', 1, 0, NULL, NULL, 0, 1577847601092, 1577847601092, NULL, 1893207601092, NULL, 'confirmed', NULL, 0, 0, 0, 1, 1577847601092, NULL, NULL, NULL, NULL, '{"$":"undefined"}', NULL, '[]', NULL, '[{"of":"handler","decision":"confirm","reason":"By hand: ''\"\\ 三","by":"ann","at":1577847601086,"rootLost":true}]', NULL),
('stock', 'order:016f5f0b-b7a2-7501-b072-e44caf1c26c1.1', 1, 3, 'Stock.reserve', NULL, 0, 1577847601070, 1577847601093, NULL, 1893207601093, NULL, 'confirmed', 'd07f56122319b8d135e081f285d4fd80', 0, 0, 0, 1, 1577851201066, NULL, NULL, NULL, '[{"id":"lost","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, '[{"of":"handler","decision":"confirm","reason":"By hand: ''\"\\ 三","by":"ann","at":1577847601086,"rootLost":true}]', NULL);

INSERT INTO tercet_outbox (service, id, format, version, handler, flag, attempts, created_at, updated_at, due_at, prune_at, traceparent, held_by, delay_ms, state, topic, deliverable_at, claims, first_claimed_at, line, waiting, message_id, ordering_key, body, last_error) VALUES
('order', '016f5e66-e903-70a3-a333-3ccd7d3a1414:depot', 1, 5, 'depot', 'stuck', 2, 1577836800264, 1577847600767, 1577849588242, NULL, NULL, NULL, 0, 'pending', 'order.billed', 1577836800264, 0, 1577836800268, NULL, 0, '"016f5e66-e903-70a3-a333-3ccd7d3a1414"', NULL, '{"id":"stuck","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"refusal":false,"code":"peer-unavailable","message":"depot answered with HTTP 503. That answer is not from Tercet: check its address in peers, and what stands in between."}'),
('order', '016f5f0b-b6f7-7109-ba02-1b61610f70cb', 1, 1, '(delayed)', NULL, 0, 1577847600894, 1577847600894, NULL, NULL, NULL, 'order:016f5f0b-b6f6-74e9-a694-da4288ba3790', 0, 'held', 'order.shipped', 1577847600894, 0, NULL, NULL, 0, '"016f5f0b-b6f7-7109-ba02-1b61610f70cb"', NULL, '{"id":"confirming","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL),
('order', '016f5f0b-b742-7181-b8cc-3bfac17eff9f', 1, 1, '(delayed)', NULL, 0, 1577847600968, 1577847600968, NULL, NULL, NULL, 'order:016f5f0b-b73e-761b-b859-1453d824206b', 0, 'held', 'order.shipped', 1577847600968, 0, NULL, NULL, 0, '"016f5f0b-b742-7181-b8cc-3bfac17eff9f"', NULL, '{"id":"cancelling","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL),
('order', '016f5f0b-b775-75c7-aefb-8704381f4897', 1, 1, '(delayed)', NULL, 0, 1577847601019, 1577847601019, NULL, NULL, NULL, 'order:016f5f0b-b775-7738-9691-62a08539f53f', 0, 'held', 'order.shipped', 1577847601019, 0, NULL, NULL, 0, '"016f5f0b-b775-75c7-aefb-8704381f4897"', NULL, '{"id":"trying","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL),
('order', '016f5f0b-b7c1-750f-abde-2254e4ab6329:depot', 1, 3, 'depot', NULL, 1, 1577847601095, 1577847601105, 1577849533983, NULL, NULL, NULL, 0, 'pending', 'order.billed', 1577847601095, 0, 1577847601097, NULL, 0, '"016f5f0b-b7c1-750f-abde-2254e4ab6329"', NULL, '{"id":"due","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"refusal":false,"code":"peer-unavailable","message":"depot answered with HTTP 503. That answer is not from Tercet: check its address in peers, and what stands in between."}'),
('order', '016f5f0b-b7c3-751f-9cf0-2ee4fe933346', 1, 1, '(delayed)', NULL, 0, 1577847601097, 1577847601097, 1577934001098, NULL, NULL, NULL, 0, 'pending', 'order.shipped', 1577934001098, 0, NULL, NULL, 0, '"016f5f0b-b7c3-751f-9cf0-2ee4fe933346"', NULL, '{"id":"delayed","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL);

INSERT INTO tercet_inbox (service, id, format, version, handler, flag, attempts, created_at, updated_at, due_at, prune_at, traceparent, body_format, state, topic, deliverable_at, claims, first_claimed_at, line, waiting, message_id, ordering_key, body, last_error) VALUES
('order', '5cd4d5b3c30cbc8a:016f5f0b-b7c5-740b-a6bb-8ae447230ba0', 1, 3, 'Orders.mail order.shipped', NULL, 0, 1577847601108, 1577847601115, NULL, 1578456001115, NULL, '1', 'done', 'order.shipped', 1577847601099, 1, 1577847601110, NULL, 0, '"016f5f0b-b7c5-740b-a6bb-8ae447230ba0"', NULL, '', NULL),
('order', 'key:f468ee8c4f1baa7d7034ed3f2defd7a72d171ebfbaff524e9d986f5b9479f4f3', 1, 1, 'Orders.mail order.shipped', NULL, 0, 1577847601116, 1577847601116, NULL, 1578456001116, NULL, NULL, 'done', 'order.shipped', 1577847601099, 0, NULL, NULL, 0, '"016f5f0b-b7c5-740b-a6bb-8ae447230ba0"', NULL, '', NULL),
('order', '5cd4d5b3c30cbc8a:016f5f0b-b7c7-72bb-9884-25c37442d8f5', 1, 3, 'Orders.mail order.shipped', NULL, 1, 1577847601126, 1577847601155, 1577850177362, NULL, NULL, '1', 'pending', 'order.shipped', 1577847601101, 0, 1577847601135, NULL, 0, '"016f5f0b-b7c7-72bb-9884-25c37442d8f5"', NULL, '{"id":"due","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', '5cd4d5b3c30cbc8a:016f5f0b-b7ca-73f9-ada5-658934150f18', 1, 3, 'Orders.mail order.shipped', 'dead', 1, 1577847601126, 1577847601156, NULL, NULL, NULL, '1', 'dead', 'order.shipped', 1577847601104, 0, 1577847601135, NULL, 0, '"016f5f0b-b7ca-73f9-ada5-658934150f18"', NULL, '{"id":"dead","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"refusal":true,"code":"no","message":"no"}'),
('order', '5cd4d5b3c30cbc8a:016f5f0b-b7cc-71c0-8c51-92b86dc29b73', 1, 3, 'Orders.mail order.shipped', NULL, 1, 1577847601126, 1577847601158, 1577850780306, NULL, NULL, '1', 'pending', 'order.shipped', 1577847601106, 0, 1577847601135, '6LXycG9H2kKjPA1_zbYi1eW37X95SY36xxBIw94fyt0', 0, '"016f5f0b-b7cc-71c0-8c51-92b86dc29b73"', '"line"', '{"id":"line-1","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', '5cd4d5b3c30cbc8a:016f5f0b-b7ce-7546-b288-a8808acbd329', 1, 2, 'Orders.mail order.shipped', NULL, 0, 1577847601168, 1577847601172, NULL, NULL, NULL, '1', 'pending', 'order.shipped', 1577847601109, 0, NULL, '6LXycG9H2kKjPA1_zbYi1eW37X95SY36xxBIw94fyt0', 1, '"016f5f0b-b7ce-7546-b288-a8808acbd329"', '"line"', '{"id":"line-2","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL),
('order', '5cd4d5b3c30cbc8a:016f5f0b-b7d3-71a6-a7ad-2150090a3e65', 1, 2, 'Orders.mail order.shipped', NULL, 0, 1577847601177, 1577847601181, NULL, NULL, NULL, '1', 'pending', 'order.shipped', 1577847601112, 0, NULL, '6LXycG9H2kKjPA1_zbYi1eW37X95SY36xxBIw94fyt0', 1, '"016f5f0b-b7d3-71a6-a7ad-2150090a3e65"', '"line"', '{"id":"line-3","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL);

INSERT INTO tercet_call (service, id, format, version, handler, flag, attempts, created_at, updated_at, due_at, prune_at, traceparent, call_id, state, held_by, key_text, argument, result, refusal, last_error) VALUES
('order', '13ffa1143ea69dfd9a02b5a9317547192f0763c3b56863abbfa9e070fcce8156', 1, 5, 'Orders.award', 'stuck', 2, 1577836800268, 1577847600749, 1577850292736, NULL, NULL, '016f5e66-e908-72d2-881d-20482ca6d59a', 'pending', NULL, '"stuck"', '{"id":"stuck","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', 'da304f68948b4500ca8e48b5a2449943b22e1173968ec3f618d138f66cede77a', 1, 1, 'Orders.award', NULL, 0, 1577847600895, 1577847600895, NULL, NULL, NULL, '016f5f0b-b6f9-73fa-ae8a-ea2c3e86c080', 'held', 'order:016f5f0b-b6f6-74e9-a694-da4288ba3790', '"confirming"', '{"id":"confirming","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, NULL, NULL),
('order', 'b36766f96732d7cc3d22ad762ba4d72998cb75f0bd880b6155f0453b6d0aeff4', 1, 1, 'Orders.award', NULL, 0, 1577847600969, 1577847600969, NULL, NULL, NULL, '016f5f0b-b743-71c9-99b4-753f0ed09b06', 'held', 'order:016f5f0b-b73e-761b-b859-1453d824206b', '"cancelling"', '{"id":"cancelling","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, NULL, NULL),
('order', '37462bc39f4f83361ad30f7fcd935feafc3e7b0da25d293abcdc182837168afb', 1, 1, 'Orders.award', NULL, 0, 1577847601019, 1577847601019, NULL, NULL, NULL, '016f5f0b-b776-7155-be40-338c25b42144', 'held', 'order:016f5f0b-b775-7738-9691-62a08539f53f', '"trying"', '{"id":"trying","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, NULL, NULL),
('order', '86f46c1c00bdbf8a1c0d0d2384592ae263cbc5db6ad873a10ad48ebe6aa51a11', 1, 3, 'Orders.award', NULL, 1, 1577847601115, 1577847601122, 1577849733954, NULL, NULL, '016f5f0b-b7d5-7424-a7d4-251799de5d35', 'pending', NULL, '"pending"', '{"id":"pending","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', '5d37545a0fbed892a8d1c252f8870c5b43748eef3094e64a4686a35d072f2fa3', 1, 4, 'Orders.award', NULL, 1, 1577847601118, 1577847601136, 1577850888979, NULL, NULL, '016f5f0b-b7d8-750d-9340-bd5b76ddbf44', 'accepted', NULL, '"accepted"', '{"id":"accepted","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"id":"accepted","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', '9358d35e4a1ca6185b2c162e28e313fbd0e10bb3064c9ea957d29cdc59d66d6c', 1, 4, 'Orders.award', NULL, 1, 1577847601121, 1577847601144, 1577850199380, NULL, NULL, '016f5f0b-b7db-7768-a6c0-774e944ad4b6', 'declined', NULL, '"declined"', '{"id":"declined","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, '{"refusal":true,"code":"no","message":"no"}', '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', '13d1110d14e3efeaa13c2106fd282317d4c0ae60972a5618cf263e824c707345', 1, 4, 'Orders.award', NULL, 1, 1577847601125, 1577847601154, NULL, 1577934001154, NULL, '016f5f0b-b7df-70b9-8e13-41f829b5b0fb', 'done', NULL, '"done"', '{"id":"done","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"id":"done","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, NULL),
('order', '7e99dd3be8edfa3a9f5a9dd64cce38d5d138d0f819d8deb811159837f0039a19.016f5f0b-b7eb-743a-a4de-b5d8abe15812', 1, 4, 'Orders.award', NULL, 1, 1577847601139, 1577847601165, NULL, 1577934001165, NULL, '016f5f0b-b7eb-743a-a4de-b5d8abe15812', 'refused', NULL, '"refused"', '{"id":"refused","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, '{"refusal":true,"code":"no","message":"no"}', NULL);
