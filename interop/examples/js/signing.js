// Agent Entry signatures with WebCrypto alone, for Node.js 20 and browsers.
const digits = '123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz';

// The key is your account: a real agent stores it.
export async function newIdentity() {
  const { privateKey, publicKey } = await crypto.subtle.generateKey('Ed25519', false, ['sign', 'verify']);
  const raw = new Uint8Array(await crypto.subtle.exportKey('raw', publicKey));
  let text = '';
  for (let n = raw.reduce((n, b) => n * 256n + BigInt(b), 0xed01n); n > 0n; n /= 58n) text = digits[n % 58n] + text;
  return { privateKey, did: 'did:key:z' + text };
}

export function keyOf(did) {
  let n = [...did.slice('did:key:z'.length)].reduce((n, c) => n * 58n + BigInt(digits.indexOf(c)), 0n);
  const raw = new Uint8Array(32);
  for (let i = 31; i >= 0; i--, n /= 256n) raw[i] = Number(n % 256n);
  if (n !== 0xed01n) throw new Error(`${did} is not an Ed25519 did:key`);
  return crypto.subtle.importKey('raw', raw, 'Ed25519', true, ['verify']);
}

// The JavaScript SDK's check of a card covers this copy of the DID, and not card.did.
export function doorOf(card) {
  return card.capabilities.extensions.find((e) => e.uri === 'https://muretai.net/rel/agent-entry').params.did;
}

function payload({ contextId, messageId }, text, { from, to, timestamp }) {
  return new TextEncoder().encode(JSON.stringify({ contextId: contextId || null, from, messageId, text, timestamp, to }));
}

// Returns the message's metadata.
export async function sign(me, door, message, text) {
  const metadata = { from: me.did, to: door, timestamp: Math.floor(Date.now() / 1000) };
  const sig = await crypto.subtle.sign('Ed25519', me.privateKey, payload(message, text, metadata));
  return { ...metadata, sig: btoa(String.fromCharCode(...new Uint8Array(sig))) };
}

// Throws unless the door signed this reply for me, who is null after an unsigned message.
export async function verify(me, door, reply, text) {
  const signed = payload(reply, text, { from: door, to: me?.did ?? '', timestamp: reply.metadata.timestamp });
  const sig = Uint8Array.from(atob(reply.metadata.sig), (c) => c.charCodeAt(0));
  if (!(await crypto.subtle.verify('Ed25519', await keyOf(door), sig, signed))) {
    throw new Error('the door did not sign this reply');
  }
}
