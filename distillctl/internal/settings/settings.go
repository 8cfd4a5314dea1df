// Package settings reads distill.yaml, which holds all that the owner tells the
// distiller.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/lex"
	"github.com/caddyagententry/caddy-agent-entry/distillctl/internal/menu"
	"github.com/caddyagententry/caddy-agent-entry/internal/textfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

// File is the file's name in the trace directory.
const File = "distill.yaml"

const (
	version   = 1
	maxFile   = 1 << 20
	maxSample = 200 // bytes
)

// Settings is the content of distill.yaml. The zero value stands for no file.
type Settings struct {
	// Samples holds values for examples, by the lex.Label of their field.
	Samples map[string][]string
	// Words is text whose words a proposal may use.
	Words []string
	// Skills is what the owner says of each skill, by its id.
	Skills map[string]Skill
	// Unsigned lets unsigned knocks count as evidence.
	Unsigned bool
	// Replies label what the responder did not.
	Replies Rules
	// Hash changes with the file's text.
	Hash string
}

// Skill is the owner's word on one skill. Naming it at all vouches for its id.
type Skill struct {
	Name, Description string
	// Optional holds the labels of fields that the skill takes but never asks for.
	Optional []string
	// Exclude keeps the skill from being proposed.
	Exclude bool
}

// Skill finds a skill however its id is spelt.
func (s Settings) Skill(id string) (Skill, bool) {
	skill, ok := s.Skills[lex.Label(id)]
	return skill, ok
}

// Read reads the file in a trace directory, if there is one. An error names the line.
func Read(dir string) (Settings, error) {
	path := filepath.Join(dir, File)
	data, err := textfile.Read(path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := textfile.Read(strings.TrimSuffix(path, "aml")+"ml", maxFile); err == nil {
			return Settings{}, fmt.Errorf("%s has a distill.yml; rename it to %s", dir, File)
		}
		return Settings{}, nil
	} else if err != nil {
		return Settings{}, err
	}
	s, err := Parse(data)
	if err != nil {
		return Settings{}, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// Parse reads the text of a file. A section may come more than once, as it does
// when suggestions are pasted at the end.
func Parse(data []byte) (Settings, error) {
	s := Settings{Samples: map[string][]string{}, Skills: map[string]Skill{}, Hash: menu.HashBytes(data)}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return s, nil
		} else if err != nil {
			return Settings{}, fmt.Errorf("not valid YAML; indent with spaces, and quote a value that has a colon or a backslash in '…': %w", err)
		}
		if err := readKeys(document.Content[0], "the file", map[string]reader{
			"version": readVersion, "samples": s.readSamples, "skills": s.readSkills, "replies": s.Replies.read,
			"words": into(&s.Words), "unsigned": flag(&s.Unsigned),
		}); err != nil {
			return Settings{}, err
		}
	}
}

func readVersion(n *yaml.Node) error {
	if n.Value != fmt.Sprint(version) {
		return faultf(n, "this distillctl reads version %d only; upgrade it", version)
	}
	return nil
}

func (s *Settings) readSamples(n *yaml.Node) error {
	return readPairs(n, "samples", "day: Saturday", func(key, value *yaml.Node) error {
		label, err := readLabel(key)
		if err != nil {
			return err
		}
		values, err := readList(value)
		if err != nil {
			return err
		}
		for _, v := range values {
			if len(v) > maxSample || strings.ContainsAny(v, "\r\n") {
				return faultf(value, "a sample is one line of at most %d bytes", maxSample)
			}
		}
		if earlier := s.Samples[label]; len(earlier) > 0 && len(values) > 0 && !slices.Equal(earlier, values) {
			return faultf(key, "%s has a sample already; keep one, or list them as [a, b]", key.Value)
		} else if len(earlier) == 0 {
			s.Samples[label] = values
		}
		return nil
	})
}

func (s *Settings) readSkills(n *yaml.Node) error {
	return readPairs(n, "skills", "book-shoot: {description: Book a portrait session}", func(key, value *yaml.Node) error {
		id, err := readLabel(key)
		if err != nil {
			return err
		}
		skill := s.Skills[id]
		if value.Kind == yaml.ScalarNode {
			err = once(&skill.Description)(value)
		} else {
			err = readKeys(value, "a skill", map[string]reader{
				"name": once(&skill.Name), "description": once(&skill.Description), "optional": into(&skill.Optional), "exclude": flag(&skill.Exclude),
			})
		}
		for i, field := range skill.Optional {
			skill.Optional[i] = lex.Label(field)
		}
		s.Skills[id] = skill
		return err
	})
}

func readLabel(key *yaml.Node) (string, error) {
	label := lex.Label(key.Value)
	if !wire.IsName(strings.ReplaceAll(key.Value, " ", "_")) {
		return "", faultf(key, "%q is not a name: %s", key.Value, wire.NameRule)
	}
	return label, nil
}
