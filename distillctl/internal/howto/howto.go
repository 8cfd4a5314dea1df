// Package howto writes SKILL.md, a door's how-to in the Agent Skills format.
package howto

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/caddyagententry/caddy-agent-entry/card"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/site"
)

// The format's limits on its frontmatter, in characters.
const (
	maxName        = 64
	maxDescription = 1024
)

// Render returns one entry skill that says what the door answers and how to
// knock. The same input gives the same bytes.
func Render(s site.Site, skills []card.Skill) []byte {
	title := cmp.Or(oneLine(s.Name), "this site")
	var b bytes.Buffer
	// Go's escapes in a quoted string mean the same in YAML.
	fmt.Fprintf(&b, "---\nname: %q\ndescription: %s\n---\n\n", name(s), strconv.Quote(description(title, skills)))
	fmt.Fprintf(&b, "# Ask %s\n\n", prose(title))
	if about := prose(s.Description); about != "" {
		fmt.Fprintf(&b, "%s\n\n", about)
	}
	b.WriteString("## What this door answers\n\n")
	if len(skills) == 0 {
		b.WriteString("The menu is empty. Say what you want in plain words.\n\n")
	} else {
		b.WriteString("Pick the skill that fits, and put all that it asks for in your first message. " +
			"The values in examples are samples: send your own.\n\n")
	}
	for _, skill := range skills {
		writeSkill(&b, skill)
	}
	writeTerms(&b, s)
	return b.Bytes()
}

func writeSkill(b *bytes.Buffer, skill card.Skill) {
	fmt.Fprintf(b, "### %s (%s)\n\n", prose(skill.Name), prose(skill.ID))
	if about := prose(skill.Description); about != "" {
		fmt.Fprintf(b, "%s\n\n", about)
	}
	if len(skill.Examples) == 0 {
		return
	}
	b.WriteString("For example:\n\n")
	for _, example := range skill.Examples {
		fmt.Fprintf(b, "- %s\n", prose(example))
	}
	b.WriteString("\n")
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// name is the site's name in the format's alphabet, or its host if the name is
// in another script.
func name(s site.Site) string {
	slug := func(text string) string {
		text = strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "-"), "-")
		return strings.TrimRight(text[:min(len(text), maxName)], "-")
	}
	var host string
	if u, err := url.Parse(s.URL); err == nil {
		host = u.Hostname()
	}
	return cmp.Or(slug(s.Name), slug(host), "agent-door")
}

var (
	// Some readers end the frontmatter at the first "---" anywhere.
	dashes = regexp.MustCompile(`-{3,}`)
	// Agents paste the description into a prompt that is laid out with tags.
	noTags = strings.NewReplacer("<", "‹", ">", "›")
)

func description(title string, skills []card.Skill) string {
	text := "Send a signed message to " + title + " and get a signed answer. Use when the user wants something from " + title
	separator := ": "
	for _, skill := range skills {
		text += separator + strings.TrimSuffix(oneLine(skill.Name), ".")
		separator = "; "
	}
	runes := []rune(noTags.Replace(dashes.ReplaceAllString(text, "-")) + ".")
	if len(runes) > maxDescription {
		runes = append(runes[:maxDescription-1], '…')
	}
	return string(runes)
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, " "), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
}

var noMarkup = strings.NewReplacer(`\`, `\\`, "`", "\\`", "<", `\<`, "[", `\[`)

// prose keeps a text from opening a block, a tag or a link in Markdown.
func prose(text string) string {
	text = noMarkup.Replace(oneLine(text))
	if text != "" && strings.ContainsAny(text[:1], "#>-+*=~_|") {
		return `\` + text
	}
	return text
}
