// A conversation through @a2a-js/sdk 1.3, which package.json installs as a2a-sdk-1.
// Usage: [UNSIGNED=1] [BINDING=HTTP+JSON] node sdk1.js <url> <text>...
import { Message, verifyAgentCardSignature } from 'a2a-sdk-1';
import { ClientFactory, ClientFactoryOptions } from 'a2a-sdk-1/client';
import { doorOf, keyOf, newIdentity, sign, verify } from './signing.js';

const [url, ...texts] = process.argv.slice(2);
const me = process.env.UNSIGNED ? null : await newIdentity();
const options = ClientFactoryOptions.createFrom(ClientFactoryOptions.default, {
  preferredTransports: [process.env.BINDING || 'JSONRPC'],
});
console.debug = () => {}; // The SDK logs the card's first signature, which is for the Go SDK, as a failure.

try {
  const client = await new ClientFactory(options).createFromUrl(url.replace(/\/?$/, '/'));
  const card = await client.getAgentCard();
  const door = doorOf(card);
  await verifyAgentCardSignature(() => keyOf(door))(card);
  console.log(`${card.name}: ${card.skills.map((skill) => skill.name).join(', ')}`);

  let contextId;
  for (const text of texts) {
    const message = Message.fromJSON({ role: 'ROLE_USER', messageId: crypto.randomUUID(), contextId, parts: [{ text }] });
    if (me) message.metadata = await sign(me, door, message, text);
    const reply = await client.sendMessage({ message });
    await verify(me, door, reply, reply.parts[0].content.value);
    console.log(reply.parts[0].content.value);
    contextId = reply.contextId;
  }
} catch (error) {
  console.error(error.envelopeCode ?? error.statusCode ?? error.name, error.message, JSON.stringify(error.data ?? []));
  process.exitCode = 1;
}
