package keyfile_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/caddyagententry/caddy-agent-entry/internal/keyfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/testenv"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

const seed = "c0ffee00112233445566778899aabbccddeeff0123456789abcdef0fedcba987"

var key = ed25519.NewKeyFromSeed(must(hex.DecodeString(seed)))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func armour(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func read(t *testing.T, content string) (ed25519.PrivateKey, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "door.key")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return keyfile.Read(path)
}

func TestAHexSeedGivesTheDIDOfTheVectors(t *testing.T) {
	var vectors struct {
		BindingV2 struct {
			Cases []struct{ OwnerSeed, RootDID, DeviceSeed, DeviceDID string }
		}
	}
	if err := json.Unmarshal(must(os.ReadFile(testenv.Shared(t, "vectors/agent-entry.json"))), &vectors); err != nil || len(vectors.BindingV2.Cases) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	for _, c := range vectors.BindingV2.Cases {
		for seed, want := range map[string]string{c.OwnerSeed: c.RootDID, c.DeviceSeed: c.DeviceDID} {
			if got := wire.DID(must(read(t, seed))); got != want {
				t.Errorf("%s gives %s, want %s", seed, got, want)
			}
		}
	}
}

func TestEveryFormOfAKeyReadsTheSameHoweverItIsSaved(t *testing.T) {
	for form, text := range map[string]string{
		"hex":       seed + "\n",
		"upper hex": strings.ToUpper(seed) + "\n",
		"PKCS#8":    armour("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))),
		"OpenSSH":   string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(key, "door")))),
	} {
		for saved, content := range map[string]string{
			"clean": text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "BOM": "\ufeff" + text,
			"no last newline": strings.TrimSpace(text), "blank lines": "\n" + strings.ReplaceAll(text, "\n", " \n\n"),
			"indented": "  " + strings.ReplaceAll(text, "\n", "\n  "),
		} {
			if got, err := read(t, content); err != nil || !key.Equal(got) {
				t.Errorf("%s, %s: not the same key (%v)", form, saved, err)
			}
		}
	}
}

func TestKeysMadeByTheUsualToolsAreRead(t *testing.T) {
	t.Run("ssh-keygen", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "door")
		must(exec.Command(testenv.Program(t, "ssh-keygen"), "-t", "ed25519", "-N", "", "-f", path).Output())
		public := ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(must(keyfile.Read(path)).Public())))
		if !bytes.HasPrefix(must(os.ReadFile(path+".pub")), bytes.TrimSpace(public)) {
			t.Error("the key is not the one in the .pub file")
		}
	})
	t.Run("openssl", func(t *testing.T) {
		openssl, path := testenv.Program(t, "openssl"), filepath.Join(t.TempDir(), "door")
		must(exec.Command(openssl, "genpkey", "-algorithm", "ed25519", "-out", path).Output())
		public := must(exec.Command(openssl, "pkey", "-in", path, "-pubout", "-outform", "DER").Output())
		if !bytes.Equal(public, must(x509.MarshalPKIXPublicKey(must(keyfile.Read(path)).Public()))) {
			t.Error("the key is not the one that openssl reports")
		}
	})
}

func TestNewKeysDifferAndAreSavedAsTheirSeed(t *testing.T) {
	if first := keyfile.New(); first.Equal(keyfile.New()) || !first.Equal(must(keyfile.Parse(keyfile.Format(first)))) {
		t.Error("a new key repeats, or does not survive saving")
	}
	if got := string(keyfile.Format(key)); got != seed+"\n" {
		t.Errorf("the key is saved as %q", got)
	}
}

func wantDiscreetError(t *testing.T, err error, fix, secret string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), fix) {
		t.Fatalf("got %v, want an error with %q", err, fix)
	}
	for line := range strings.Lines(secret) {
		for i := 0; i+10 <= len(line) && !strings.Contains(line, "-----"); i++ {
			if strings.Contains(err.Error(), line[i:i+10]) {
				t.Fatalf("%q holds part of the key", err)
			}
		}
	}
}

func TestAFileWithNoUsableKeyIsRefusedWithoutQuotingIt(t *testing.T) {
	pkcs8 := must(x509.MarshalPKCS8PrivateKey(key))
	damaged := must(ssh.MarshalPrivateKey(key, ""))
	damaged.Bytes[bytes.Index(damaged.Bytes, key.Seed())] ^= 1
	for name, tc := range map[string]struct{ content, fix string }{
		"empty":            {"", "keygen"},
		"short":            {seed[:62], "64 hex digits"},
		"long":             {seed + seed, "64 hex digits"},
		"a slip":           {seed[:63] + "g", "64 hex digits"},
		"public half":      {armour("PUBLIC KEY", must(x509.MarshalPKIXPublicKey(key.Public()))), "private key"},
		"another curve":    {armour("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))), "Ed25519"},
		"cut off":          {armour("PRIVATE KEY", pkcs8[:40]), "keygen"},
		"locked PKCS#8":    {armour("ENCRYPTED PRIVATE KEY", pkcs8), "passphrase"},
		"locked OpenSSH":   {string(pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("x"))))), "passphrase"},
		"halves that vary": {string(pem.EncodeToMemory(damaged)), "backup"},
		"too large":        {strings.Repeat(seed, 300), "limit"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := read(t, tc.content)
			wantDiscreetError(t, err, tc.fix, tc.content)
		})
	}
}

func TestAKeyGivenInPlaceOfItsPathIsNotQuoted(t *testing.T) {
	for _, secret := range []string{seed, armour("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key)))} {
		_, err := keyfile.Read(filepath.Join(t.TempDir(), secret))
		wantDiscreetError(t, err, "path", secret)
		if errors.Is(err, fs.ErrNotExist) {
			t.Error("a caller would report a missing file, and name it")
		}
	}
	if _, err := keyfile.Read(filepath.Join(t.TempDir(), "door.key")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

// Traces, responders' histories and rehearsal.key hold what these values give.
// They are keyed BLAKE2b-256, worked out with Python's hashlib.
func TestDerivedSecretsNeverChange(t *testing.T) {
	for purpose, want := range map[keyfile.Purpose]string{
		keyfile.Pseudonym:    "a806715a191f94cd3f7864abcb449a81d33d7530590d4aebdab20d461a9dd8e1",
		keyfile.Conversation: "c634f1b732d96e48ba94dbbb526dadb036aa98085000edc8637d6eda37c0c8eb",
		keyfile.Context:      "3b5be4577132c1be214a5839799162e2711154f15489fe21901f7ae869f04540",
	} {
		if got := keyfile.Derive(key, purpose); hex.EncodeToString(got[:]) != want {
			t.Errorf("%s is %x, want %s", purpose, got, want)
		}
	}
	if got := hex.EncodeToString(keyfile.RehearsalKey(key).Seed()); got != "f258f32c191fe748c03ccac416b0c2953cdd9d2e8e0995c6b750296078614f21" {
		t.Errorf("the rehearsal key is %s", got)
	}
	if got := keyfile.Derive(key, keyfile.Pseudonym).Tag("did:key:zVisitor"); got != "4fa70e078a9240597213186c385de41d" {
		t.Errorf("the pseudonym is %s", got)
	}
}
