package rewrite

import (
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/plan"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/patterns"
)

// checkers makes one for each module, which serves all the fixes to it.
func checkers(view *config.View, finder *deploy.Finder) func(*config.Module) *plan.Checker {
	made := map[*config.Module]*plan.Checker{}
	return func(m *config.Module) *plan.Checker {
		if made[m] == nil {
			made[m] = plan.NewChecker(view, m, finder)
		}
		return made[m]
	}
}

// checked refuses a fix that changes the offline plan.
func checked(match patterns.Match, fix edit.Fix, checker *plan.Checker) edit.Fix {
	if fix.Class == edit.None {
		return fix
	}
	intent := plan.Intent{
		NeedsValues: fix.Reason.Code == reason.UseLookup,
		DropsWaits:  fix.Class == edit.Unsafe && fix.Reason.Code == reason.RemoveTry,
	}
	if m, ok := match.(patterns.WrongType); ok {
		intent.NeedsValues, intent.AssumesType = !m.IsForEveryInput, !m.IsForEveryInput
		if m.Argument != nil {
			intent.Inputs = []*config.Attr{m.Argument.Attr}
		}
	}
	if refusal := checker.Check(&fix, intent); refusal != nil {
		return edit.Refuse(refusal)
	}
	return fix
}
