// A responder that accepts only calls signed with the door's secret.
// Run: AGENT_ENTRY_SECRET=whsec_... node responder.mjs
import { createHmac, timingSafeEqual } from "node:crypto";
import { createServer } from "node:http";

const MAX_BODY = 1 << 20;
const MAX_AGE_SECONDS = 300;

const key = Buffer.from((process.env.AGENT_ENTRY_SECRET ?? "").replace(/^whsec_/, ""), "base64");
if (key.length === 0) {
  console.error("Set AGENT_ENTRY_SECRET to the secret in the Caddyfile.");
  process.exit(1);
}

// Standard Webhooks: the signature covers the id, the time and the body's exact bytes.
function isFromDoor(headers, body) {
  const { "webhook-id": id, "webhook-timestamp": time, "webhook-signature": signatures = "" } = headers;
  const fresh = Math.abs(Date.now() / 1000 - Number(time)) <= MAX_AGE_SECONDS;
  const mac = createHmac("sha256", key).update(`${id}.${time}.`).update(body).digest("base64");
  const expected = Buffer.from(`v1,${mac}`);
  return fresh && signatures.split(" ").some((signature) => {
    const given = Buffer.from(signature);
    return given.length === expected.length && timingSafeEqual(given, expected);
  });
}

function answer(knock) {
  if (!/\b(book|shoot)\b/i.test(knock.text)) {
    return { text: "I can book a shoot. Tell me the day.", outcome: "unknown" };
  }
  if (!knock.verified) {
    return { text: "Sign your message to book.", outcome: "handoff", skill: "book-shoot" };
  }
  const day = knock.text.match(/\b(mon|tues|wednes|thurs|fri|satur|sun)day\b/i)?.[0];
  if (!day) {
    return { text: "Which day?", outcome: "missing_field", skill: "book-shoot", missing: ["day"] };
  }
  // A rehearsal gets the real answer, and must change nothing.
  if (!knock.rehearsal) {
    console.error(`booked ${day} for ${knock.account}`); // save the booking here
  }
  return { text: `Booked for ${day}.`, outcome: "answered", skill: "book-shoot" };
}

async function handle(request, response) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    if ((size += chunk.length) > MAX_BODY) return response.writeHead(413).end();
    chunks.push(chunk);
  }
  const body = Buffer.concat(chunks);
  if (!isFromDoor(request.headers, body)) return response.writeHead(403).end();
  const reply = JSON.stringify(answer(JSON.parse(body)));
  response.writeHead(200, { "Content-Type": "application/json" }).end(reply);
}

createServer((request, response) => {
  handle(request, response).catch((error) => {
    console.error(error);
    response.writeHead(500).end();
  });
}).listen(Number(process.env.PORT ?? 9000), "127.0.0.1");
