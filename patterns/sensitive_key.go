package patterns

import (
	"fmt"
	"regexp"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/infer"
	"tf-fixkeys/internal/secrets"
)

// SensitiveKey finds a for_each that is sensitive as a whole.
const SensitiveKey Rule = "sensitive-key"

var sensitiveKey = Definition{Name: SensitiveKey, Needs: config.ForEach | config.ModuleCalls, Find: matcher(findSensitiveKeys)}

// SensitiveKeys is a for_each whose collection, keys or filter a sensitive value marks:
//
//	for_each = var.passwords
//	for_each = { for name, user in local.users : name => user if user.password != "" }
type SensitiveKeys struct {
	Site
	ForEach
	// IsInconsistent says that it also chooses between a map, and a list or a set.
	IsInconsistent bool
}

// findSensitiveKeys leaves to a called module what is sensitive there for every caller.
func findSensitiveKeys(a *Analysis) (matches []SensitiveKeys) {
	for _, f := range a.forEaches() {
		if len(f.Value.Marks) == 0 || !f.IsOwn() && slices.ContainsFunc(f.Alone().Marks, isSure) {
			continue
		}
		if !slices.ContainsFunc(f.Value.Marks, isSure) && !a.isSensitiveSomewhere(f) {
			continue
		}
		mark := f.Value.Marks[max(0, slices.IndexFunc(f.Value.Marks, isSure))]
		m := SensitiveKeys{f.site(SensitiveKey), f, a.noInstances(f).isInconsistent()}
		m.Severity, m.HidesLine, m.Trace = edit.Error, holdsSecretText(m.At), markTrace(f, mark)
		m.Message = fmt.Sprintf("for_each of %s is sensitive, because it comes from %s", f.Path(), mark.Source)
		if mark.Condition != nil {
			m.Message = fmt.Sprintf("for_each of %s is sensitive, because a condition reads %s", f.Path(), mark.Source)
		}
		m.Notes = []string{`the plan fails with "Invalid for_each argument", since instance keys cannot be hidden`}
		if !mark.IsAlways && a.plansToday(f) {
			m.Severity = edit.Warning
			m.Notes = append(m.Notes, "the known values give no element that reads it yet")
		}
		a.quietIfSwitchedOff(f, &m.Site)
		matches = append(matches, m)
	}
	return matches
}

func isSure(m infer.Mark) bool { return !m.IsUnsure }

func (a *Analysis) isSensitiveSomewhere(f ForEach) bool {
	return slices.ContainsFunc(slices.Concat(a.anywhere(f), a.deployed(f)), func(in evaluated) bool {
		return in.Rejection(f.Block).IsSensitive
	})
}

// markTrace leaves out what stands in the for_each itself.
func markTrace(f ForEach, mark infer.Mark) (trace []edit.Step) {
	if mark.Condition != nil && !mark.Condition.Within(f.Expr) {
		trace = append(trace, step(mark.Condition, "this condition decides the keys"))
	}
	if !mark.From.Within(f.Expr) {
		trace = append(trace, step(mark.From, mark.Source+" is sensitive"))
	}
	return trace
}

// step leaves out the text of the line, which may hold a secret.
func step(n *config.Node, note string) edit.Step {
	at := edit.Locate(n.Span())
	at.Text = ""
	return edit.Step{Location: at, Note: note}
}

var (
	sensitiveLiteral = regexp.MustCompile(`\bsensitive\([^)]*"`)
	namedLiteral     = regexp.MustCompile(`(\w+)"?\]?\s*(?:=|==|!=)\s*\[?"[^"$]`)
)

// holdsSecretText reports whether the line on which a span starts spells out a secret, as sensitive("…")
// and password = "…" do.
func holdsSecretText(at config.Span) bool {
	line := edit.Locate(at).Text
	namesSecret := slices.ContainsFunc(namedLiteral.FindAllStringSubmatch(line, -1), func(match []string) bool { return secrets.IsSecretField(match[1]) })
	return at.File.JSON() || namesSecret || sensitiveLiteral.MatchString(line) || secrets.InText(line)
}
