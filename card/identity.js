// Run with Node.js 18 or later. It keeps your key in agent-key.pem and prints your DID.
Promise.all([import('node:crypto'), import('node:fs')]).then(([crypto, fs]) => {
  const file = 'agent-key.pem';
  if (!fs.existsSync(file)) fs.writeFileSync(file, crypto.generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }), { mode: 0o600 });
  const key = crypto.createPublicKey(fs.readFileSync(file)).export({ type: 'spki', format: 'der' }).subarray(-32);
  let digits = '';
  for (let n = BigInt('0xed01' + key.toString('hex')); n > 0n; n /= 58n) digits = '123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz'[Number(n % 58n)] + digits;
  console.log('did:key:z' + digits);
});
