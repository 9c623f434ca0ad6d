// A cockpit that knows only docs/cockpit.md. It loses one frame on purpose, to need a resync.
const assert = require("node:assert/strict");
const { once } = require("node:events");
const WebSocket = require("ws");

const { origin, token } = JSON.parse(process.env.ACCESS);
const socket = new WebSocket(origin.replace("http", "ws") + "/api/remote.mux", ["dsh.v1", "dsh.bearer." + token]);
socket.on("close", (code) => assert.fail("the hub closed the stream with " + code));

let board, generation, lastSeq, synchronized = false, loseNext = false;
const applied = [];

function upsert(list, key, value) {
  const at = list.findIndex((other) => other[key] === value[key]);
  list[at < 0 ? list.length : at] = value;
}

const effects = {
  "snapshot": (snapshot) => { board = snapshot; synchronized = true; },
  "task.upserted": (task) => upsert(board.tasks, "number", task),
  "task.removed": ({ number }) => { board.tasks = board.tasks.filter((task) => task.number !== number); },
  "run.upserted": (run) => upsert(board.runs, "id", run),
  "anomalies.changed": (change) => Object.assign(board, change),
  "governance.changed": (governance) => { board.governance = governance; },
  "approval.requested": (approval) => upsert(board.governance.pending, "id", approval),
  "approval.resolved": ({ id }) => { board.governance.pending = board.governance.pending.filter((approval) => approval.id !== id); },
};

socket.on("message", (data) => {
  const frame = JSON.parse(data);
  if (frame.kind === "hello") {
    assert.equal(frame.payload.protocol, 1);
    ({ generation, seq: lastSeq } = frame);
  } else if (loseNext) {
    loseNext = false;
  } else if (frame.generation === generation && frame.seq > lastSeq) {
    const gap = frame.seq > lastSeq + 1;
    lastSeq = frame.seq;
    effects[frame.kind]?.(frame.payload);
    applied.push(frame.kind);
    if (gap && frame.kind !== "snapshot") {
      synchronized = false;
      socket.send(JSON.stringify({ kind: "resync", generation, lastSeq }));
    }
  }
});

async function until(holds) {
  while (!(synchronized && holds())) await once(socket, "message");
}

async function command(name, body) {
  const response = await fetch(`${origin}/api/${name}`, { method: "POST", headers: { Authorization: "Bearer " + token }, body: JSON.stringify(body) });
  assert.equal(response.status, 200);
  return response.json();
}

async function main() {
  await until(() => board.tasks.length === 0);
  assert.equal(socket.protocol, "dsh.v1");
  console.log("connected");

  await until(() => board.tasks.length === 1);
  assert.deepEqual(applied.slice(0, 2), ["snapshot", "task.upserted"]);
  loseNext = true;
  const dispatch = { item: board.tasks[0].number, lane: "test", prompt: "from JavaScript", idempotencyKey: "dispatch-1" };
  const admitted = await command("dispatch", dispatch);
  assert.equal(admitted.accepted, true);
  assert.deepEqual(await command("dispatch", dispatch), admitted);
  console.log("dispatched");

  await until(() => board.governance.pending.length === 1);
  assert.equal(applied.filter((kind) => kind === "snapshot").length, 2);
  assert.equal(board.tasks[0].lane, "test");
  const answer = await command("approve", { id: board.governance.pending[0].id, verdict: "approve", idempotencyKey: "approve-1" });
  assert.deepEqual([answer.verdict, answer.alreadySettled], ["approve", false]);
  await until(() => applied.includes("approval.resolved"));

  const content = ({ generation, generatedAt, ...rest }) => rest;
  assert.deepEqual(content(board), content(await command("snapshot", { reason: "manual" })));
  console.log("the fold equals the board");
  process.exit(0);
}

main();
