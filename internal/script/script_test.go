package script_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/script"
)

func TestName(t *testing.T) {
	for _, c := range []struct{ environment, workspace, want string }{
		{"dev.tfvars", "", "dev"},
		{"env/EU West.tfvars.json", "", "eu-west"},
		{"env/prod/terraform.tfvars", "", "prod"},
		{"workspace blue with dev.tfvars", "blue", "blue"},
		{"workspace default with dev.tfvars", "default", "dev"},
		{"live/dev/terragrunt.hcl", "", "dev"},
		{"terraform.tfvars", "", "default"},
		{"defaults", "", "default"},
		{"$(../世界)", "", "default"},
	} {
		got := script.Name(c.environment, c.workspace)
		if got != c.want || !script.IsFileName(script.FileName(got, 2)) {
			t.Errorf("Name(%q, %q) = %q, want %q", c.environment, c.workspace, got, c.want)
		}
	}
}

func move(t *testing.T, text string) addrs.Move {
	t.Helper()
	before, after, _ := strings.Cut(text, " ")
	from, isFrom := addrs.Parse(before)
	to, isTo := addrs.Parse(after)
	if !isFrom || !isTo {
		t.Fatalf("%s is no move", text)
	}
	return addrs.Move{From: from, To: to}
}

func TestSteps(t *testing.T) {
	for _, c := range []struct {
		name                   string
		scripted, blocks, want []string
	}{
		{
			name:     "an older move to the position may be pending",
			scripted: []string{`a.b[0] a.b["x"]`},
			blocks:   []string{`a.old a.b[0]`},
			want:     []string{`a.b[0] a.b["x"] | a.old a.b["x"]`},
		},
		{
			name:     "the call around it has got its new key in an earlier round",
			scripted: []string{`module.m["p"].a.b[0] module.m["p"].a.b["x"]`},
			blocks:   []string{`module.m[0] module.m["p"]`, `module.m[1] module.m["q"]`},
			want:     []string{`module.m["p"].a.b[0] module.m["p"].a.b["x"] | module.m[0].a.b[0] module.m[0].a.b["x"]`},
		},
		{
			name:     "a chain of moves in a scripted call is one step, before the call's",
			scripted: []string{`module.m[0] module.m["p"]`},
			blocks: []string{
				`module.m[0].a.b["1"] module.m[0].a.b["2"]`, `module.m[0].a.b["2"] module.m[0].a.b["x"]`, `module.m[1].a.b[0] module.m[1].a.b["y"]`,
			},
			want: []string{
				`module.m[0].a.b["2"] module.m[0].a.b["x"] | module.m[0].a.b["1"] module.m[0].a.b["x"] | ` +
					`module.m["p"].a.b["2"] module.m["p"].a.b["x"] | module.m["p"].a.b["1"] module.m["p"].a.b["x"]`,
				`module.m[0] module.m["p"]`,
			},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			var scripted []edit.ScriptedMove
			for _, text := range c.scripted {
				scripted = append(scripted, edit.ScriptedMove{Move: move(t, text)})
			}
			var blocks []moves.Statement
			for _, text := range c.blocks {
				blocks = append(blocks, moves.Statement{Move: move(t, text)})
			}
			var got []string
			for _, step := range script.Steps(scripted, blocks) {
				var spellings []string
				for _, m := range step.Spellings {
					spellings = append(spellings, m.From.String()+" "+m.To.String())
				}
				got = append(got, strings.Join(spellings, " | "))
			}
			if d := cmp.Diff(c.want, got); d != "" {
				t.Errorf("(-want +got):\n%s", d)
			}
		})
	}
}

func TestRenderLeavesSecretsOutOfTheBackend(t *testing.T) {
	kept := []string{"key=dev.tfstate", "workspace_key_prefix=apps", "bucket=states"}
	secret := []string{"secret_key=hunter1", "access_key=hunter2", "password=hunter3", "conn_str=postgres://u:hunter4@db/x", "sas_token=hunter5"}
	s := script.Script{ScriptTarget: edit.ScriptTarget{Home: "/r", Dir: "/r", BackendConfig: append(secret, kept...)}, Root: "/r"}
	text := string(s.Render())
	for _, argument := range kept {
		if !strings.Contains(text, "'-backend-config="+argument+"'") {
			t.Errorf("%s is not passed", argument)
		}
	}
	if strings.Contains(text, "hunter") {
		t.Errorf("a secret is written down:\n%s", text)
	}
}

func TestRead(t *testing.T) {
	s := script.Script{ScriptTarget: edit.ScriptTarget{Home: "/r/live", Dir: "/r/live"}, Root: "/r/m", File: "moves-a.sh", Environment: "two\nlines"}
	got, isOurs := script.Read("moves-a.sh", s.Render())
	if d := cmp.Diff(script.Record{File: "moves-a.sh", Root: "../m", Environment: "two\nlines"}, got); d != "" || !isOurs {
		t.Errorf("ours: %t (-want +got):\n%s", isOurs, d)
	}
	if _, isOurs := script.Read("moves-b.sh", s.Render()); isOurs {
		t.Error("a copy is taken for ours")
	}
}
