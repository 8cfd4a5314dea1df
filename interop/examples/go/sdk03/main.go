// Sdk03 holds a conversation through a2a-go 0.3.
//
//	[UNSIGNED=1] sdk03 <url> <text>...
package main

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/a2aproject/a2a-go/a2a"
	"github.com/a2aproject/a2a-go/a2aclient"
	"github.com/a2aproject/a2a-go/a2aclient/agentcard"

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
	card, err := agentcard.DefaultResolver.Resolve(ctx, url)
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
	client, err := a2aclient.NewFromCard(ctx, card)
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

func converse(ctx context.Context, client *a2aclient.Client, me signing.Visitor, texts []string) (err error) {
	contextID := a2a.NewContextID()
	for _, text := range texts {
		message := a2a.NewMessage(a2a.MessageRoleUser, a2a.TextPart{Text: text})
		message.ContextID = contextID
		if message.Metadata, err = me.Sign(signing.Message{ContextID: contextID, ID: message.ID, Text: text}); err != nil {
			return err
		}
		result, err := client.SendMessage(ctx, &a2a.MessageSendParams{Message: message})
		if err != nil {
			return err
		}
		reply, ok := result.(*a2a.Message)
		if !ok || len(reply.Parts) != 1 {
			return errors.New("the reply is not a message of one part")
		}
		answer, _ := reply.Parts[0].(a2a.TextPart)
		if err := me.Verify(signing.Message{ContextID: reply.ContextID, ID: reply.ID, Text: answer.Text}, reply.Metadata); err != nil {
			return err
		}
		fmt.Println(answer.Text)
	}
	return nil
}
