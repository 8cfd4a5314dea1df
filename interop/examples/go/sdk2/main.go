// Sdk2 holds a conversation through a2a-go v2.
//
//	[UNSIGNED=1] [BINDING=HTTP+JSON] sdk2 <url> <text>...
package main

import (
	"cmp"
	"context"
	"crypto"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acrypto"

	"github.com/caddyagententry/caddy-agent-entry/interop/examples/go/signing"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("give the door's URL, then the texts to send")
	}
	err := run(context.Background(), os.Args[1], os.Args[2:])
	if refusal, ok := errors.AsType[*a2a.Error](err); ok {
		details, _ := json.Marshal(refusal.Details)
		log.Fatalf("%v: %s %s", refusal.Err, refusal.Message, details)
	} else if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, url string, texts []string) error {
	card, err := verifiedCard(ctx, url)
	if err != nil {
		return err
	}
	var skills []string
	for _, skill := range card.Skills {
		skills = append(skills, skill.Name)
	}
	fmt.Printf("%s: %s\n", card.Name, strings.Join(skills, ", "))

	me := signing.Visitor{Door: doorOf(card)}
	if os.Getenv("UNSIGNED") == "" {
		if _, me.Key, err = ed25519.GenerateKey(nil); err != nil {
			return err
		}
	}
	binding := a2a.TransportProtocol(cmp.Or(os.Getenv("BINDING"), "JSONRPC"))
	client, err := a2aclient.NewFromCard(ctx, card, a2aclient.WithConfig(a2aclient.Config{PreferredTransports: []a2a.TransportProtocol{binding}}))
	if err != nil {
		return err
	}
	return converse(ctx, client, me, texts)
}

func doorOf(card *a2a.AgentCard) string {
	for _, extension := range card.Capabilities.Extensions {
		if extension.URI == signing.Extension {
			return fmt.Sprint(extension.Params["did"])
		}
	}
	return ""
}

func verifiedCard(ctx context.Context, url string) (*a2a.AgentCard, error) {
	var signer string
	keys := a2acrypto.KeyResolverFunc(func(_ context.Context, kid string) (crypto.PublicKey, error) {
		signer, _, _ = strings.Cut(kid, "#")
		return signing.KeyOf(signer)
	})
	resolver := agentcard.Resolver{Verifier: a2acrypto.NewVerifier(a2acrypto.VerifierConfig{KeyResolver: keys})}
	card, err := resolver.Resolve(ctx, url)
	// The resolver accepts a card that has no signatures.
	if err == nil && (signer == "" || signer != doorOf(card)) {
		return nil, errors.New("the card has no signature of its door")
	}
	return card, err
}

func converse(ctx context.Context, client *a2aclient.Client, me signing.Visitor, texts []string) (err error) {
	var contextID string
	for _, text := range texts {
		message := a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(text))
		message.ContextID = contextID
		if message.Metadata, err = me.Sign(signing.Message{ContextID: contextID, ID: message.ID, Text: text}); err != nil {
			return err
		}
		result, err := client.SendMessage(ctx, &a2a.SendMessageRequest{Message: message})
		if err != nil {
			return err
		}
		reply, ok := result.(*a2a.Message)
		if !ok || len(reply.Parts) != 1 {
			return errors.New("the reply is not a message of one part")
		}
		answer := reply.Parts[0].Text()
		if err := me.Verify(signing.Message{ContextID: reply.ContextID, ID: reply.ID, Text: answer}, reply.Metadata); err != nil {
			return err
		}
		fmt.Println(answer)
		contextID = reply.ContextID
	}
	return nil
}
