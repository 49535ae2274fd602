package rekey

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/secrets"
)

const maxKeyLength = 200

// lacksValues reports whether the engine could evaluate what we could not.
func lacksValues(why *eval.Failure) bool {
	return why != nil && (why.Kind == eval.OutOfSight || why.Kind == eval.Unset)
}

// check turns one element's value into its new key, unless that is unfit to be one.
func (c Candidate) check(v cty.Value) (addrs.Key, *reason.Reason) {
	why := eval.Why(v)
	key, isText := addrs.ToStringKey(v)
	isNew := !c.chosen && !c.Shown // neither the user nor the old key has shown this text
	switch {
	case v.HasMarkDeep(funcs.Sensitive) && !c.Shown || (v.HasMarkDeep(funcs.Disclosed) || c.disclosed) && isNew:
		return addrs.NoKey, reason.New(reason.KeySensitive, "it is sensitive, and keys are printed in every plan")
	case c.secret:
		return addrs.NoKey, refuseSecretName()
	case isNew && funcs.WhyPrivate(v) != "":
		return addrs.NoKey, reason.New(reason.KeyLooksSecret, "it may be a secret, since %s", funcs.WhyPrivate(v)).With(keysArePrinted)
	case why != nil && why.NeedsState:
		return addrs.NoKey, reason.New(reason.KeyNeedsValues, "%v", why).With("its value is in the state, which --live or --state gives")
	case lacksValues(why):
		return addrs.NoKey, reason.New(reason.KeyNeedsValues, "%v", why)
	case why != nil:
		return addrs.NoKey, reason.New(reason.KeyNotPlannable, "%v", why)
	case !isText:
		return addrs.NoKey, reason.New(reason.KeyNotText, "it is not a string or a number for every element")
	case isNew && secrets.InText(key.Text()):
		return addrs.NoKey, reason.New(reason.KeyLooksSecret, "it seems to hold a password").With(keysArePrinted)
	case isNew && !c.Unique && isContent(key.Text()), c.Last && !isShortText(key.Text()):
		return addrs.NoKey, reason.New(reason.KeyIsContent, "a value of it is empty, long or has several lines")
	}
	return key, nil
}

func isContent(text string) bool {
	return text == "" || len(text) > maxKeyLength || strings.ContainsAny(text, "\n\r")
}

const keysArePrinted = "keys are printed in every plan"

func refuseSecretName() *reason.Reason {
	return reason.New(reason.KeyLooksSecret, "it is named like a secret").With(keysArePrinted)
}

// rejection names the candidate in a refusal, and leaves its next step free for the advice on --key.
func (c Candidate) rejection(why *reason.Reason) *reason.Reason {
	named := *why
	named.Summary = "`" + c.Key + "` cannot be the key: " + why.Summary
	if why.Next != "" {
		return named.With("%s", why.Next)
	}
	return &named
}
