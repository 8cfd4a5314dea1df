package publish

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/caddyagententry/caddy-agent-entry/card"
	"github.com/caddyagententry/caddy-agent-entry/internal/textfile"
	"github.com/caddyagententry/caddy-agent-entry/internal/tracedir"
)

// What the folder beside the skills file holds, apart from SKILL.md.
const (
	auditFile      = "audit.jsonl"
	provenanceFile = "provenance.json"
	pendingFile    = "pending.json"
	lockFile       = "lock"
	historyDir     = "history"
	recordsDir     = "records"
)

const (
	format    = 1 // of every file in the folder
	maxStored = 32 << 20
)

// Provenance says where a skill came from. An update keeps Initiator and Source.
type Provenance struct {
	Initiator string `json:"initiator"`
	Source    string `json:"source,omitzero"`
	// Record names the record of the last proposal that wrote the skill.
	Record    string `json:"record,omitzero"`
	UpdatedBy string `json:"updated_by,omitzero"`
	// Review is true from an unattended change until a person accepts it.
	Review bool `json:"review,omitzero"`
}

func (p Provenance) String() string {
	if p.Review {
		return Agent + ", review"
	}
	return p.Initiator
}

// head is provenance.json: the menu as the service last saw it.
type head struct {
	V       int    `json:"v"`
	Version int    `json:"version"`
	Menu    string `json:"menu"`
	// Record names the record of the last published proposal.
	Record string                `json:"record,omitzero"`
	Skills map[string]Provenance `json:"skills"`
}

// A Version is a menu that the skills file has held.
type Version struct {
	V      int `json:"v"`
	Number int `json:"version"`
	// Previous is the version to which a rollback returns, or zero.
	Previous   int                   `json:"previous,omitzero"`
	Time       time.Time             `json:"ts"`
	Source     string                `json:"source"`
	Menu       string                `json:"menu"`
	Skills     []card.Skill          `json:"skills"`
	Provenance map[string]Provenance `json:"provenance"`
	// HowTo is a proposal's SKILL.md. Any other is rendered when it is needed.
	HowTo string `json:"how_to,omitzero"`
}

// folder is the directory beside a skills file.
type folder string

func folderOf(skillsFile string) folder { return folder(filepath.Dir(tracedir.HowToPath(skillsFile))) }

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func versionFile(number int) string {
	return filepath.Join(historyDir, fmt.Sprintf("%06d.json", number))
}

func recordFile(hash string) string { return filepath.Join(recordsDir, filepath.Base(hash)+".json") }

// load reads one of the folder's JSON files. A missing one gives the zero value.
func load[T head | Version | pending](f folder, name string) (value T, err error) {
	data, err := textfile.Read(f.path(name), maxStored)
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	} else if err != nil {
		return value, err
	}
	var stamp struct {
		V int `json:"v"`
	}
	if json.Unmarshal(data, &stamp) == nil && stamp.V > format {
		return value, fmt.Errorf("%s has version %d, from a newer release; upgrade distillctl", f.path(name), stamp.V)
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s is damaged; restore it from a backup, or move it away to go on without it: %w", f.path(name), err)
	}
	return value, nil
}

func save[T head | Version | pending](f folder, name string, value T) error {
	data, err := json.Marshal(value, jsontext.WithIndent("  "), json.Deterministic(true))
	if err != nil {
		return err
	}
	return textfile.Replace(f.path(name), append(data, '\n'), 0o600)
}

// pending is pending.json: a change that has begun, with all that is needed to
// end it.
type pending struct {
	V int `json:"v"`
	// Staged is true if the change replaces the skills file. It has done so
	// exactly when the staged file is gone, whatever was edited afterwards.
	Staged bool `json:"staged"`
	// AuditSize is where in the log the change's last entry goes.
	AuditSize int64   `json:"audit_size"`
	Entry     Entry   `json:"entry"`
	Record    string  `json:"record,omitzero"`
	Version   Version `json:"next"`
	// KeptHowTo names the copy of a hand-edited how-to that the change replaces.
	KeptHowTo string `json:"kept_how_to,omitzero"`
}

func (p pending) happened(skillsFile string) (bool, error) {
	if !p.Staged {
		return true, nil
	}
	_, err := os.Lstat(stagedPath(skillsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	return false, err
}

// realPath follows symbolic links, also to a file that does not exist yet.
func realPath(path string) string {
	for range 40 {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(dir, filepath.Base(path))
		}
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(link) {
			link = filepath.Join(filepath.Dir(path), link)
		}
		path = link
	}
	return path
}

// stagedPath is where the next skills file waits to be renamed.
func stagedPath(skillsFile string) string {
	dir, name := filepath.Split(realPath(skillsFile))
	return filepath.Join(dir, "."+name+".next")
}

// LastRecord returns the record.json of the last proposal that was published, or
// nil if none was. It creates nothing and leaves no audit entry.
func LastRecord(skillsFile string) ([]byte, error) {
	f := folderOf(skillsFile)
	p, err := load[pending](f, pendingFile)
	if err != nil {
		return nil, err
	}
	h, err := load[head](f, provenanceFile)
	if err != nil {
		return nil, err
	}
	if happened, _ := p.happened(skillsFile); happened && p.Record != "" {
		h.Record = p.Record
	}
	if h.Record == "" {
		return nil, nil
	}
	data, err := textfile.Read(f.path(recordFile(h.Record)), maxStored)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}
