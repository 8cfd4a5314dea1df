// A conversation through @a2a-js/sdk 0.3, which package.json installs as a2a-sdk-03.
// Usage: [UNSIGNED=1] node sdk03.js <url> <text>...
import { ClientFactory } from 'a2a-sdk-03/client';
import { doorOf, newIdentity, sign, verify } from './signing.js';

const [url, ...texts] = process.argv.slice(2);
const me = process.env.UNSIGNED ? null : await newIdentity();

try {
  const client = await new ClientFactory().createFromUrl(url.replace(/\/?$/, '/'));
  const card = await client.getAgentCard();
  const door = doorOf(card);
  console.log(`${card.name}: ${card.skills.map((skill) => skill.name).join(', ')}`);

  const contextId = crypto.randomUUID();
  for (const text of texts) {
    const message = { kind: 'message', role: 'user', messageId: crypto.randomUUID(), contextId, parts: [{ kind: 'text', text }] };
    if (me) message.metadata = await sign(me, door, message, text);
    const reply = await client.sendMessage({ message });
    await verify(me, door, reply, reply.parts[0].text);
    console.log(reply.parts[0].text);
  }
} catch (error) {
  const refusal = error.errorResponse?.error;
  console.error(refusal ? `${refusal.code} ${refusal.message} ${JSON.stringify(refusal.data)}` : error.message);
  process.exitCode = 1;
}
