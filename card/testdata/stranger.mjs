// An agent with no key. It knows a URL and does what the terms in its refusal say.
import crypto from 'node:crypto';
import fs from 'node:fs';
import { execFileSync } from 'node:child_process';

const [url, text] = process.argv.slice(2);
const post = async (to, body) =>
  (await fetch(to, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) })).json();

const message = { kind: 'message', role: 'user', messageId: 'first', parts: [{ kind: 'text', text }] };
const refusal = await post(url, { jsonrpc: '2.0', id: 1, method: 'message/send', params: { message } });
const [terms] = refusal.error.data.accepts;

const from = execFileSync(process.execPath, ['-e', terms.identityCode], { encoding: 'utf8' }).trim();
const request = terms.exampleRequest;
const metadata = terms.in.split('.').reduce((value, name) => value[name], request);
request.params.message.parts[0].text = text;
request.params.message.messageId = crypto.randomUUID();
Object.assign(metadata, { from, timestamp: Math.floor(Date.now() / 1000) });

// The expressions come from the prose, so that a slip in it fails the test.
const run = (code, scope) => new Function(...Object.keys(scope), `return ${code}`)(...Object.values(scope));
const known = { ...request.params.message, ...metadata, text };
const fields = Object.fromEntries(terms.signedFields.map((name) => [name, known[name]]));
const canonical = run(terms.canonicalization.match(/In JavaScript: (.*?\))\.(?: |$)/)[1], fields);
metadata.sig = run(terms.signature.match(/In Node\.js: (.*\))\.$/)[1], { crypto, fs, canonical });

const answer = await post(terms.endpoint, request);
if (answer.error) throw new Error(JSON.stringify(answer.error));
process.stdout.write(answer.result.parts[0].text);
