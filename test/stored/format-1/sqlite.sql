-- Stored format 1, from `npm run dump -- sqlite`. Never change this file.

CREATE TABLE IF NOT EXISTS tercet_migration (version INTEGER NOT NULL PRIMARY KEY);

CREATE TABLE IF NOT EXISTS tercet_branch (
  service TEXT NOT NULL,
  id TEXT NOT NULL,
  format SMALLINT NOT NULL,
  version BIGINT NOT NULL,
  handler TEXT,
  flag TEXT,
  attempts BIGINT NOT NULL,
  created_at BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  due_at BIGINT,
  prune_at BIGINT,
  traceparent TEXT,
  state TEXT NOT NULL,
  token TEXT,
  is_external SMALLINT NOT NULL,
  try_open SMALLINT NOT NULL,
  holds SMALLINT NOT NULL,
  handled SMALLINT NOT NULL,
  deadline_at BIGINT NOT NULL,
  key_hash TEXT,
  key_slot TEXT,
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
  service TEXT NOT NULL,
  id TEXT NOT NULL,
  format SMALLINT NOT NULL,
  version BIGINT NOT NULL,
  handler TEXT,
  flag TEXT,
  attempts BIGINT NOT NULL,
  created_at BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  due_at BIGINT,
  prune_at BIGINT,
  traceparent TEXT,
  held_by TEXT,
  delay_ms BIGINT NOT NULL,
  state TEXT NOT NULL,
  topic TEXT NOT NULL,
  deliverable_at BIGINT NOT NULL,
  claims BIGINT NOT NULL,
  first_claimed_at BIGINT,
  line TEXT,
  waiting SMALLINT NOT NULL,
  message_id TEXT NOT NULL,
  ordering_key TEXT,
  body TEXT NOT NULL,
  last_error TEXT,
  PRIMARY KEY (service, id)
);

CREATE INDEX IF NOT EXISTS tercet_outbox_due ON tercet_outbox (service, handler, due_at) WHERE due_at IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_outbox_prune ON tercet_outbox (service, prune_at) WHERE prune_at IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_outbox_line ON tercet_outbox (service, line) WHERE line IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_outbox_held ON tercet_outbox (service, held_by) WHERE held_by IS NOT NULL;

CREATE TABLE IF NOT EXISTS tercet_inbox (
  service TEXT NOT NULL,
  id TEXT NOT NULL,
  format SMALLINT NOT NULL,
  version BIGINT NOT NULL,
  handler TEXT,
  flag TEXT,
  attempts BIGINT NOT NULL,
  created_at BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  due_at BIGINT,
  prune_at BIGINT,
  traceparent TEXT,
  body_format TEXT,
  state TEXT NOT NULL,
  topic TEXT NOT NULL,
  deliverable_at BIGINT NOT NULL,
  claims BIGINT NOT NULL,
  first_claimed_at BIGINT,
  line TEXT,
  waiting SMALLINT NOT NULL,
  message_id TEXT NOT NULL,
  ordering_key TEXT,
  body TEXT NOT NULL,
  last_error TEXT,
  PRIMARY KEY (service, id)
);

CREATE INDEX IF NOT EXISTS tercet_inbox_due ON tercet_inbox (service, handler, due_at) WHERE due_at IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_inbox_prune ON tercet_inbox (service, prune_at) WHERE prune_at IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_inbox_line ON tercet_inbox (service, line) WHERE line IS NOT NULL;

CREATE INDEX IF NOT EXISTS tercet_inbox_flag ON tercet_inbox (service, flag, id) WHERE flag IS NOT NULL;

INSERT INTO tercet_migration (version) VALUES (2);

CREATE TABLE IF NOT EXISTS tercet_call (
  service TEXT NOT NULL,
  id TEXT NOT NULL,
  format SMALLINT NOT NULL,
  version BIGINT NOT NULL,
  handler TEXT,
  flag TEXT,
  attempts BIGINT NOT NULL,
  created_at BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  due_at BIGINT,
  prune_at BIGINT,
  traceparent TEXT,
  call_id TEXT NOT NULL,
  state TEXT NOT NULL,
  held_by TEXT,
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
('order', 'order:016f5e66-e846-74fb-b9c0-a09a57d84af3', 1, 6, 'Orders.pay', 'stuck', 2, 1577836800080, 1577847601003, 1577849571351, NULL, NULL, 'confirming', '7325a4dc8e55ff757bf68d182770f156', 0, 0, 0, 1, 1577840400073, 'cf24ba3921efe26d4b4cdd2f337d7c55e21cca96ece72e99768a98704ee15b8a', '~', '"in-doubt"', '[{"id":"in-doubt","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}},"depot"]', '{"id":"in-doubt","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"order":{"id":"in-doubt","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"depot","handler":"Stock.reserve","kept":true,"finished":false}]', NULL, NULL, '{"refusal":false,"code":"peer-unavailable","message":"depot answered with HTTP 503. That answer is not from Tercet: check its address in peers, and what stands in between."}'),
('depot', 'order:016f5e66-e846-74fb-b9c0-a09a57d84af3.1', 1, 3, 'Stock.reserve', 'in-doubt', 0, 1577836800103, 1577847600989, 4731447600989, NULL, NULL, 'tried', '1be985e9c14674d84e2afd7eec5ae3c0', 0, 0, 0, 0, 1577840400092, NULL, NULL, NULL, '[{"id":"in-doubt","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, NULL),
('order', 'order:016f5e66-e883-70fe-8a4e-6ce9b16f2b0f', 1, 6, 'Orders.pay', 'stuck', 2, 1577836800133, 1577847601003, 1577851021273, NULL, NULL, 'confirming', '5ab08e51e1ff566540a47af0421c7e8a', 0, 0, 0, 1, 1577840400133, '0e839f1f2c71d23c8168b038207a97c256886967dccb48730e3b87bbcb72d58f', '~', '"stuck"', '[{"id":"stuck","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"id":"stuck","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"order":{"id":"stuck","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"Stock.reserve","kept":true,"finished":false}]', NULL, NULL, '{"refusal":false,"code":"child-unfinished","message":"The confirm of Stock.reserve in stock is held up (error)."}'),
('stock', 'order:016f5e66-e883-70fe-8a4e-6ce9b16f2b0f.1', 1, 5, 'Stock.reserve', 'stuck', 3, 1577836800137, 1577847601000, 1577849766074, NULL, NULL, 'confirming', 'bdcde3d10fdf58df75e8a952b2253c39', 0, 0, 0, 0, 1577840400135, NULL, NULL, NULL, '[{"id":"stuck","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', 'order:016f5e66-e89b-7507-b072-2b2aa58f89fc', 1, 5, 'Orders.authorise', 'late-try', 0, 1577836800157, 1577847601018, 4731447601018, 1577934000991, NULL, 'cancelled', 'a8c04a6355ce6703109633e5c8191fcb', 1, 0, 0, 1, 1577840400157, NULL, NULL, NULL, '[{"id":"late","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', NULL, NULL, '[]', '{"refusal":false,"code":"try-timeout","message":"Orders.authorise did not finish in its time."}', NULL, NULL),
('order', 'order:016f5f0b-b7aa-7419-8062-7f0fdcc85692', 1, 4, 'Orders.pay', NULL, 0, 1577847601068, 1577847601078, NULL, 1577934001078, NULL, 'confirmed', '56420fcb04b5b4677838866c168fd7f4', 0, 0, 0, 1, 1577851201068, '82dd43841f057ad05a70ca320e5eb77c2f0e384a8bd599e3af6611162e202197', '~', '"confirmed"', '[{"id":"confirmed","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"id":"confirmed","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"order":{"id":"confirmed","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"Stock.reserve","kept":true,"finished":true}]', NULL, NULL, NULL),
('stock', 'order:016f5f0b-b7aa-7419-8062-7f0fdcc85692.1', 1, 2, 'Stock.reserve', NULL, 0, 1577847601071, 1577847601076, NULL, 1577934001076, NULL, 'confirmed', 'f83853cb7f218b619ecdc92350a0c597', 0, 0, 0, 1, 1577851201069, NULL, NULL, NULL, '[{"id":"confirmed","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, NULL),
('order', 'order:016f5f0b-b7b6-73fe-bb4e-3d31b1b46346', 1, 4, 'Orders.pay', NULL, 0, 1577847601079, 1577847601090, NULL, 1577934001090, NULL, 'cancelled', '3b52c9d1641f3cca1a5be9f8cbea5edd', 0, 0, 0, 1, 1577851201079, 'aec6172622c11f44b6af75e4767aeed395bd4fe4ffcc1a1238089aa9456fdc7a', 'order:016f5f0b-b7b6-73fe-bb4e-3d31b1b46346', '"fenced"', '[{"id":"fenced","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', NULL, '{"order":{"id":"fenced","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"Stock.reserve","kept":false,"finished":true}]', '{"refusal":true,"code":"no","message":"no"}', NULL, NULL),
('stock', 'order:016f5f0b-b7b6-73fe-bb4e-3d31b1b46346.1', 1, 0, NULL, NULL, 0, 1577847601089, 1577847601089, NULL, 1577934001089, NULL, 'cancelled', NULL, 0, 0, 0, 1, 1577847601089, NULL, NULL, NULL, NULL, NULL, NULL, '[]', NULL, NULL, NULL),
('order', 'order:016f5f0b-b7c2-73ea-9ae8-9b419455e0e9', 1, 3, 'Orders.pay', NULL, 1, 1577847601093, 1577847601106, 1577849538965, NULL, NULL, 'confirming', 'bd300566f12d7ebae885a8d8de17607e', 0, 0, 3, 0, 1577851201091, '8c16d0018ab801ba84839989d2bce2ba880e87e6d5ea97f5402636647bd3726c', '~', '"confirming"', '[{"id":"confirming","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}},"stock",true]', '{"id":"confirming","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"order":{"id":"confirming","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"Stock.reserve","kept":true,"finished":true}]', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('stock', 'order:016f5f0b-b7c2-73ea-9ae8-9b419455e0e9.1', 1, 2, 'Stock.reserve', NULL, 0, 1577847601097, 1577847601104, NULL, 1577934001104, NULL, 'confirmed', 'b21a736dfdb6f7d82ea3e06bcde30992', 0, 0, 0, 1, 1577851201094, NULL, NULL, NULL, '[{"id":"confirming","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, NULL),
('order', 'order:016f5f0b-b7d2-718e-a33e-d0fc92096b55', 1, 4, 'Orders.pay', NULL, 1, 1577847601109, 1577847601142, 1577850774601, NULL, NULL, 'confirming', '39f84c2421a895aa1a997ce40d09f8a4', 0, 0, 0, 1, 1577851201108, 'e050efd0a0e23d85c6a1f4dc256aaf88bc6179d0a5a69a50fe274c3e414ddda7', '~', '"route"', '[{"id":"route","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}},"route"]', '{"id":"route","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"order":{"id":"route","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"POST /route","kept":true,"finished":false}]', NULL, NULL, '{"refusal":false,"code":"child-unfinished","message":"The confirm of POST /route in stock is held up (child-unfinished)."}'),
('stock', 'order:016f5f0b-b7d2-718e-a33e-d0fc92096b55.1', 1, 5, '(route)', NULL, 1, 1577847601123, 1577847601140, 1577850062936, NULL, NULL, 'confirming', '1fd98a584e1edabe3f9d0fa4586646d9', 0, 0, 0, 1, 1577851201120, NULL, NULL, NULL, '["POST","/route"]', '{"status":200,"headers":{},"body":{"$":"buffer","v":""}}', NULL, '[{"peer":null,"handler":"Stock.reserve","kept":true,"finished":false}]', NULL, NULL, '{"refusal":false,"code":"child-unfinished","message":"The confirm of Stock.reserve in this service is held up (error)."}'),
('stock', 'order:016f5f0b-b7d2-718e-a33e-d0fc92096b55.1.1', 1, 2, 'Stock.reserve', NULL, 1, 1577847601125, 1577847601140, 1577849634180, NULL, NULL, 'confirming', '46c5b0263d4c9c5cf24087726305d0b6', 0, 0, 0, 0, 1577851201119, NULL, NULL, NULL, '[{"id":"route","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', 'order:016f5f0b-b7f6-7326-9b1c-e63e6c22f4a9', 1, 3, 'Orders.pay', NULL, 1, 1577847601144, 1577847601154, 1577850670686, NULL, NULL, 'cancelling', '4d822e8ea4129311fc931d13b74c025f', 0, 0, 3, 0, 1577851201143, '5ffd680b59e3206776891efc7f56c83add7d1a20c07adab6cbf9c124b2c70759', '~', '"cancelling"', '[{"id":"cancelling","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}},"stock",true]', NULL, '{"order":{"id":"cancelling","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"Stock.reserve","kept":false,"finished":false}]', '{"refusal":true,"code":"no","message":"no"}', NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('stock', 'order:016f5f0b-b7f6-7326-9b1c-e63e6c22f4a9.1', 1, 2, 'Stock.reserve', NULL, 1, 1577847601147, 1577847601153, 1577849744232, NULL, NULL, 'cancelling', '00db13881fac00ecf82317fdf37bc7ae', 0, 0, 0, 0, 1577851201145, NULL, NULL, NULL, '[{"id":"cancelling","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', 'order:016f5f0b-b802-74db-8e14-fe5e652a0d22', 1, 3, 'Orders.authorise', NULL, 1, 1577847601155, 1577847601155, 1577850692952, NULL, NULL, 'confirming', '9a1c53a08112421c755d63ee2d6bbe7c', 1, 0, 0, 0, 1577851201155, NULL, NULL, NULL, '[{"id":"external","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', 'order:016f5f0b-b803-7268-8386-4e4124856259', 1, 5, 'Orders.travel', NULL, 1, 1577847601156, 1577847601173, 1577849815012, NULL, NULL, 'cancelling', '0c99528835b01234dba7705c9f2dd091', 0, 0, 0, 0, 1577851201156, '832ece6136a252ed10095d460c83bcac8225e13b4ac628f7c0a51b3c4ecb544b', '~', '"saga"', '[{"id":"saga","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', NULL, NULL, '[{"peer":"stock","handler":"Stock.book","kept":false,"finished":false,"ordered":true},{"peer":"stock","handler":"Stock.book","kept":false,"finished":false,"ordered":true},{"peer":"stock","handler":"Stock.book","kept":false,"finished":false,"ordered":true}]', '{"refusal":true,"code":"sold-out","message":"sold-out"}', NULL, '{"refusal":false,"code":"child-unfinished","message":"The cancel of Stock.book in stock is held up (error)."}'),
('stock', 'order:016f5f0b-b803-7268-8386-4e4124856259.1', 1, 1, 'Stock.book', NULL, 0, 1577847601160, 1577847601160, 1577851321159, NULL, NULL, 'tried', '3d6564099db8333a3d9d1b846b4c8803', 0, 0, 0, 0, 1577851201159, NULL, NULL, NULL, '[{"id":"saga-1","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, NULL),
('stock', 'order:016f5f0b-b803-7268-8386-4e4124856259.2', 1, 1, 'Stock.book', NULL, 0, 1577847601164, 1577847601164, 1577851321158, NULL, NULL, 'tried', '531393c3a14ab0bf819432c204f7d6ea', 0, 0, 0, 0, 1577851201158, NULL, NULL, NULL, '[{"id":"saga-2","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, NULL),
('stock', 'order:016f5f0b-b803-7268-8386-4e4124856259.3', 1, 2, 'Stock.book', NULL, 1, 1577847601167, 1577847601171, 1577851034875, NULL, NULL, 'cancelling', 'f8bd2d84f63cead52e4f3adadb629c5f', 0, 0, 0, 0, 1577851201157, NULL, NULL, NULL, '[{"id":"saga-3","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', 'order:016f5f0b-b815-75b7-8a3c-0bb547c04500', 1, 1, 'Orders.pay', NULL, 0, 1577847601175, 1577847601175, 1577851201174, NULL, NULL, 'trying', 'b7e9854a6bd8eb0d0cd8adddbceb3338', 0, 0, 3, 0, 1577851201174, 'e0883a15ad8fce66c1088a595f83d0f9217d8c3a3364d7262dc48861f1469f52', '~', '"trying"', '[{"id":"trying","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}},"stock",true]', NULL, '{"order":{"id":"trying","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"Stock.reserve","kept":false,"finished":false}]', NULL, NULL, NULL),
('stock', 'order:016f5f0b-b815-75b7-8a3c-0bb547c04500.1', 1, 1, 'Stock.reserve', NULL, 0, 1577847601177, 1577847601177, 1577851321175, NULL, NULL, 'tried', '9fa00846d5dee441a8c4d720d9f4c4e6', 0, 0, 0, 0, 1577851201175, NULL, NULL, NULL, '[{"id":"trying","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, NULL, NULL),
('order', 'order:016f5f0b-b81a-72d6-9d96-a7b911fa2d4b', 1, 1, 'Orders.authorise', NULL, 0, 1577847601179, 1577847601179, 1577851201179, NULL, NULL, 'trying', '4137b485b8341b4cf539ab7b75a53c0f', 1, 1, 0, 0, 1577851201179, NULL, NULL, NULL, '[{"id":"open","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', NULL, NULL, '[]', NULL, NULL, NULL),
('order', 'order:016f5f0b-b81b-7112-899c-09fe76eef78c', 1, 7, 'Orders.pay', NULL, 1, 1577847601180, 1577847601203, NULL, 1893207601203, NULL, 'confirmed', '16489f0371a7ba488d3ffac0e62c1337', 0, 0, 0, 1, 1577851201180, '0772fde17309bd271c343f359e848907b3a93b420878fd1e0b68bbdadcd98eda', '~', '"resolved"', '[{"id":"resolved","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"id":"resolved","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"order":{"id":"resolved","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}}', '[{"peer":"stock","handler":"Stock.reserve","kept":true,"finished":true}]', NULL, '[{"of":"handler","decision":"confirm","reason":"By hand: ''\"\\ 三","by":"ann","at":1577847601195,"rootLost":false},{"of":"children","decision":"confirm","reason":"By hand: ''\"\\ 三","by":"ann","at":1577847601198,"rootLost":false}]', '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', 'order:016f5f0b-b833-76f7-85cd-9698d98fd616', 1, 0, NULL, NULL, 0, 1577847601225, 1577847601225, NULL, 1893207601225, NULL, 'confirmed', NULL, 0, 0, 0, 1, 1577847601225, NULL, NULL, NULL, NULL, '{"$":"undefined"}', NULL, '[]', NULL, '[{"of":"handler","decision":"confirm","reason":"By hand: ''\"\\ 三","by":"ann","at":1577847601224,"rootLost":true}]', NULL),
('stock', 'order:016f5f0b-b833-76f7-85cd-9698d98fd616.1', 1, 3, 'Stock.reserve', NULL, 0, 1577847601207, 1577847601225, NULL, 1893207601225, NULL, 'confirmed', '785f1501555d79d5aaf5b23d44955a4b', 0, 0, 0, 1, 1577851201206, NULL, NULL, NULL, '[{"id":"lost","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}]', '{"$":"undefined"}', NULL, '[]', NULL, '[{"of":"handler","decision":"confirm","reason":"By hand: ''\"\\ 三","by":"ann","at":1577847601224,"rootLost":true}]', NULL);

INSERT INTO tercet_outbox (service, id, format, version, handler, flag, attempts, created_at, updated_at, due_at, prune_at, traceparent, held_by, delay_ms, state, topic, deliverable_at, claims, first_claimed_at, line, waiting, message_id, ordering_key, body, last_error) VALUES
('order', '016f5e66-e894-71c4-92b3-d8fecd6670d8:depot', 1, 5, 'depot', 'stuck', 2, 1577836800150, 1577847600999, 1577849648180, NULL, NULL, NULL, 0, 'pending', 'order.billed', 1577836800150, 0, 1577836800151, NULL, 0, '"016f5e66-e894-71c4-92b3-d8fecd6670d8"', NULL, '{"id":"stuck","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"refusal":false,"code":"peer-unavailable","message":"depot answered with HTTP 503. That answer is not from Tercet: check its address in peers, and what stands in between."}'),
('order', '016f5f0b-b7c3-76fe-86d3-dc52918339a7', 1, 1, '(delayed)', NULL, 0, 1577847601092, 1577847601092, NULL, NULL, NULL, 'order:016f5f0b-b7c2-73ea-9ae8-9b419455e0e9', 0, 'held', 'order.shipped', 1577847601092, 0, NULL, NULL, 0, '"016f5f0b-b7c3-76fe-86d3-dc52918339a7"', NULL, '{"id":"confirming","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL),
('order', '016f5f0b-b7f6-7666-a2c7-1542b82f5a6e', 1, 1, '(delayed)', NULL, 0, 1577847601143, 1577847601143, NULL, NULL, NULL, 'order:016f5f0b-b7f6-7326-9b1c-e63e6c22f4a9', 0, 'held', 'order.shipped', 1577847601143, 0, NULL, NULL, 0, '"016f5f0b-b7f6-7666-a2c7-1542b82f5a6e"', NULL, '{"id":"cancelling","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL),
('order', '016f5f0b-b815-7780-9b64-af8bd4f69e81', 1, 1, '(delayed)', NULL, 0, 1577847601174, 1577847601174, NULL, NULL, NULL, 'order:016f5f0b-b815-75b7-8a3c-0bb547c04500', 0, 'held', 'order.shipped', 1577847601174, 0, NULL, NULL, 0, '"016f5f0b-b815-7780-9b64-af8bd4f69e81"', NULL, '{"id":"trying","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL),
('order', '016f5f0b-b849-7588-a3ba-63c1d8cbb986:depot', 1, 3, 'depot', NULL, 1, 1577847601226, 1577847601255, 1577849998985, NULL, NULL, NULL, 0, 'pending', 'order.billed', 1577847601226, 0, 1577847601227, NULL, 0, '"016f5f0b-b849-7588-a3ba-63c1d8cbb986"', NULL, '{"id":"due","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"refusal":false,"code":"peer-unavailable","message":"depot answered with HTTP 503. That answer is not from Tercet: check its address in peers, and what stands in between."}'),
('order', '016f5f0b-b84a-7744-a62e-59c9b3ab69d1', 1, 1, '(delayed)', NULL, 0, 1577847601228, 1577847601228, 1577934001229, NULL, NULL, NULL, 0, 'pending', 'order.shipped', 1577934001229, 0, NULL, NULL, 0, '"016f5f0b-b84a-7744-a62e-59c9b3ab69d1"', NULL, '{"id":"delayed","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL);

INSERT INTO tercet_inbox (service, id, format, version, handler, flag, attempts, created_at, updated_at, due_at, prune_at, traceparent, body_format, state, topic, deliverable_at, claims, first_claimed_at, line, waiting, message_id, ordering_key, body, last_error) VALUES
('order', '5cd4d5b3c30cbc8a:016f5f0b-b84c-77a3-a6f3-acb8cf22c2b8', 1, 3, 'Orders.mail order.shipped', NULL, 0, 1577847601232, 1577847601236, NULL, 1578456001236, NULL, '1', 'done', 'order.shipped', 1577847601228, 1, 1577847601232, NULL, 0, '"016f5f0b-b84c-77a3-a6f3-acb8cf22c2b8"', NULL, '', NULL),
('order', 'key:f468ee8c4f1baa7d7034ed3f2defd7a72d171ebfbaff524e9d986f5b9479f4f3', 1, 1, 'Orders.mail order.shipped', NULL, 0, 1577847601236, 1577847601236, NULL, 1578456001236, NULL, NULL, 'done', 'order.shipped', 1577847601228, 0, NULL, NULL, 0, '"016f5f0b-b84c-77a3-a6f3-acb8cf22c2b8"', NULL, '', NULL),
('order', '5cd4d5b3c30cbc8a:016f5f0b-b84c-769e-bf1a-f981872a31d8', 1, 3, 'Orders.mail order.shipped', NULL, 1, 1577847601248, 1577847601252, 1577849969479, NULL, NULL, '1', 'pending', 'order.shipped', 1577847601230, 0, 1577847601250, NULL, 0, '"016f5f0b-b84c-769e-bf1a-f981872a31d8"', NULL, '{"id":"due","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', '5cd4d5b3c30cbc8a:016f5f0b-b84e-75d3-9498-a2a3dd679c62', 1, 3, 'Orders.mail order.shipped', 'dead', 1, 1577847601248, 1577847601252, NULL, NULL, NULL, '1', 'dead', 'order.shipped', 1577847601231, 0, 1577847601250, NULL, 0, '"016f5f0b-b84e-75d3-9498-a2a3dd679c62"', NULL, '{"id":"dead","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"refusal":true,"code":"no","message":"no"}'),
('order', '5cd4d5b3c30cbc8a:016f5f0b-b84f-759e-a818-bb2de9f90a6b', 1, 3, 'Orders.mail order.shipped', NULL, 1, 1577847601248, 1577847601252, 1577850322349, NULL, NULL, '1', 'pending', 'order.shipped', 1577847601232, 0, 1577847601250, '6LXycG9H2kKjPA1_zbYi1eW37X95SY36xxBIw94fyt0', 0, '"016f5f0b-b84f-759e-a818-bb2de9f90a6b"', '"line"', '{"id":"line-1","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', '5cd4d5b3c30cbc8a:016f5f0b-b84f-73b8-b09e-1b620a63fc67', 1, 2, 'Orders.mail order.shipped', NULL, 0, 1577847601259, 1577847601261, NULL, NULL, NULL, '1', 'pending', 'order.shipped', 1577847601234, 0, NULL, '6LXycG9H2kKjPA1_zbYi1eW37X95SY36xxBIw94fyt0', 1, '"016f5f0b-b84f-73b8-b09e-1b620a63fc67"', '"line"', '{"id":"line-2","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL),
('order', '5cd4d5b3c30cbc8a:016f5f0b-b851-72dc-9509-0ca63d742cfa', 1, 2, 'Orders.mail order.shipped', NULL, 0, 1577847601260, 1577847601261, NULL, NULL, NULL, '1', 'pending', 'order.shipped', 1577847601235, 0, NULL, '6LXycG9H2kKjPA1_zbYi1eW37X95SY36xxBIw94fyt0', 1, '"016f5f0b-b851-72dc-9509-0ca63d742cfa"', '"line"', '{"id":"line-3","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL);

INSERT INTO tercet_call (service, id, format, version, handler, flag, attempts, created_at, updated_at, due_at, prune_at, traceparent, call_id, state, held_by, key_text, argument, result, refusal, last_error) VALUES
('order', '13ffa1143ea69dfd9a02b5a9317547192f0763c3b56863abbfa9e070fcce8156', 1, 5, 'Orders.award', 'stuck', 2, 1577836800155, 1577847600982, 1577850018834, NULL, NULL, '016f5e66-e896-76d9-83a6-ab1f945fb700', 'pending', NULL, '"stuck"', '{"id":"stuck","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', 'da304f68948b4500ca8e48b5a2449943b22e1173968ec3f618d138f66cede77a', 1, 1, 'Orders.award', NULL, 0, 1577847601093, 1577847601093, NULL, NULL, NULL, '016f5f0b-b7c4-763e-ac23-bd33f64605ea', 'held', 'order:016f5f0b-b7c2-73ea-9ae8-9b419455e0e9', '"confirming"', '{"id":"confirming","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, NULL, NULL),
('order', 'b36766f96732d7cc3d22ad762ba4d72998cb75f0bd880b6155f0453b6d0aeff4', 1, 1, 'Orders.award', NULL, 0, 1577847601144, 1577847601144, NULL, NULL, NULL, '016f5f0b-b7f7-7223-b37a-c645ea6d72d5', 'held', 'order:016f5f0b-b7f6-7326-9b1c-e63e6c22f4a9', '"cancelling"', '{"id":"cancelling","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, NULL, NULL),
('order', '37462bc39f4f83361ad30f7fcd935feafc3e7b0da25d293abcdc182837168afb', 1, 1, 'Orders.award', NULL, 0, 1577847601174, 1577847601174, NULL, NULL, NULL, '016f5f0b-b816-709d-b5b5-2fc2ceb9eebc', 'held', 'order:016f5f0b-b815-75b7-8a3c-0bb547c04500', '"trying"', '{"id":"trying","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, NULL, NULL),
('order', '86f46c1c00bdbf8a1c0d0d2384592ae263cbc5db6ad873a10ad48ebe6aa51a11', 1, 3, 'Orders.award', NULL, 1, 1577847601236, 1577847601238, 1577850877775, NULL, NULL, '016f5f0b-b853-77c9-a931-2543dc8f35ae', 'pending', NULL, '"pending"', '{"id":"pending","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', '5d37545a0fbed892a8d1c252f8870c5b43748eef3094e64a4686a35d072f2fa3', 1, 4, 'Orders.award', NULL, 1, 1577847601238, 1577847601242, 1577851114555, NULL, NULL, '016f5f0b-b854-7380-b2a4-75d74ba9e62f', 'accepted', NULL, '"accepted"', '{"id":"accepted","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"id":"accepted","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', '9358d35e4a1ca6185b2c162e28e313fbd0e10bb3064c9ea957d29cdc59d66d6c', 1, 4, 'Orders.award', NULL, 1, 1577847601239, 1577847601243, 1577849595939, NULL, NULL, '016f5f0b-b856-7415-8aa8-af821b1b5905', 'declined', NULL, '"declined"', '{"id":"declined","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, '{"refusal":true,"code":"no","message":"no"}', '{"refusal":false,"code":"error","message":"Out of order."}'),
('order', '13d1110d14e3efeaa13c2106fd282317d4c0ae60972a5618cf263e824c707345', 1, 4, 'Orders.award', NULL, 1, 1577847601241, 1577847601245, NULL, 1577934001245, NULL, '016f5f0b-b857-72cf-b035-09cd358c42a0', 'done', NULL, '"done"', '{"id":"done","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', '{"id":"done","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, NULL),
('order', '7e99dd3be8edfa3a9f5a9dd64cce38d5d138d0f819d8deb811159837f0039a19.016f5f0b-b859-71b9-ba54-f9c5f814d6c2', 1, 4, 'Orders.award', NULL, 1, 1577847601243, 1577847601245, NULL, 1577934001245, NULL, '016f5f0b-b859-71b9-ba54-f9c5f814d6c2', 'refused', NULL, '"refused"', '{"id":"refused","cargo":{"text":"''\"\\ ?; -- 三 🎲 \u0000 \ud800","others":[1.5,null,true,{"$":"undefined"},{"$":"bigint","v":"1180591620717411303424"},{"$":"date","v":"1970-01-02T00:00:00.000Z"},{"$":"buffer","v":"AP8="},{"$":"bytes","v":"AQ=="}],"collections":{"$":"map","v":[["set",{"$":"set","v":[1]}]]}}}', NULL, '{"refusal":true,"code":"no","message":"no"}', NULL);
