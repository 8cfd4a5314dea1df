package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSkillsAreAddedEditedAndListed(t *testing.T) {
	dir := t.TempDir()
	run(t, "skills", dir, "list", "--json").expect(t, 0, "[]")
	run(t, "skills", dir, "add", "hours", "--name", "Hours").expect(t, 2, `Add "hours"`, "--trusted")
	run(t, "skills", dir, "add", "hours", "--name", "Hours\x1b[2J", "--example", "Open, today?", "--trusted").expect(t, 0, `Hours\x1b[2J`, "Wrote")
	run(t, "skills", dir, "edit", "hours", "--name", "Open", "--trusted").expect(t, 0, `+ name: "Open"`, `    example: "Open, today?"`)
	run(t, "skills", dir, "edit", "hours", "--name", "Open").expect(t, 0, "already")
	run(t, "skills", dir, "--read-only").expect(t, 0, "agent, review")
	run(t, "skills", dir, "list", "--json").expect(t, 0, "\n    \"id\": \"hours\"", `"review": true`)
	run(t, "skills", dir, "remove", "hours", "--trusted", "--json").expect(t, 2, `"action": "blocked"`, "terminal")
	run(t, "skills", dir, "rollback", "--trusted", "--read-only").expect(t, 2, "--read-only")
	run(t, "skills", dir, "rollback", "--trusted").expect(t, 0, `- name: "Open"`)
	run(t, "skills", dir, "history").expect(t, 0, "rollback")
	run(t, "skills", dir, "audit").expect(t, 0, "read", "blocked", "installed", `+"hours"`)
}

func TestSkillsComeFromAFileAsPeopleSaveIt(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "new.json")
	give := func(verb, text string) ran {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return run(t, "skills", dir, verb, "--file", file, "--trusted")
	}
	give("add", "\ufeff{\"ID\": \"a\",\r\n\"Name\": \"A\"}\r\n").expect(t, 0, `Add "a"`)
	give("edit", `[{"id": "a", "name": "B"}]`).expect(t, 0, `+ name: "B"`)
	give("add", `[{"id": "a", "name": "B"}]`).expect(t, 1, "already")
	give("add", "{\n\"title\": 1}").expect(t, 1, file+": line 2")
}

func TestAMistakenSkillsCommandSaysWhatToWrite(t *testing.T) {
	dir := t.TempDir()
	for line, advice := range map[string]string{
		"lsit": "write list", "add": "give an ID", "add a --tag b": "needs a name", "add a/b --name B": "letters",
		"remove": "remove ID", "remove a": `no skill "a"`, "list --name A": "takes no --name",
		"rollback": "no earlier menu", "rollback x": "not a version", "rollback 9": "no version 9",
	} {
		run(t, append([]string{"skills", dir}, strings.Fields(line)...)...).expect(t, 1, advice)
	}
	run(t, "skills", "list", dir).expect(t, 1, "comes first")
	run(t, "publish", dir).expect(t, 1, "distillctl run")
}

func TestAYesFromAPipeIsNoApproval(t *testing.T) {
	var out strings.Builder
	if exit := Run(t.Context(), []string{"skills", t.TempDir(), "add", "a", "--name", "A"}, strings.NewReader("y\n"), &out, &out); exit != 2 {
		t.Errorf("exit status %d:\n%s", exit, &out)
	}
}

func TestAnEditWarnsOfWhatTheNextProposalWouldUndo(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "distill.yaml"), []byte("skills: {hours: {name: Hours, description: When we are open}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, "skills", dir, "add", "hours", "--name", "Hours", "--trusted").expect(t, 0)
	for _, c := range [][3]string{
		{"--name", "Open", "another name"}, {"--description", "Times", "another description"},
		{"--description", "When we are open. Include: day.", ""}, {"--tag", "open", ""},
		{"--tag", "password=hunter2hunter2", `key or token in the tag of skill "hours"`},
	} {
		var out, warnings strings.Builder
		exit := Run(t.Context(), []string{"skills", dir, "edit", "hours", c[0], c[1], "--trusted", "--json"}, strings.NewReader(""), &out, &warnings)
		if got := warnings.String(); exit != 0 || !strings.Contains(got, c[2]) || (got == "") != (c[2] == "") {
			t.Errorf("%q exits %d and warns %q", c, exit, got)
		}
	}
}
