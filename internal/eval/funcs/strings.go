package funcs

import (
	"regexp"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func stringFunc(f func(string) string) function.Function {
	return typed(cty.String, func(args []cty.Value) (cty.Value, error) {
		return cty.StringVal(f(args[0].AsString())), nil
	}, cty.String)
}

func predicateFunc(f func(s, part string) bool) function.Function {
	return typed(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(f(args[0].AsString(), args[1].AsString())), nil
	}, cty.String, cty.String)
}

// replace takes a search string between slashes as a regular expression.
func replace(args []cty.Value) (cty.Value, error) {
	text, search, with := args[0].AsString(), args[1].AsString(), args[2].AsString()
	if len(search) < 2 || search[0] != '/' || search[len(search)-1] != '/' {
		if strings.Count(text, search)*len(with) > maxBytes {
			return cty.NilVal, errBytes
		}
		return cty.StringVal(strings.ReplaceAll(text, search, with)), nil
	}
	re, err := regexp.Compile(search[1 : len(search)-1])
	if err != nil {
		return cty.NilVal, err
	}
	most, groups := 0, strings.Count(with, "$")
	re.ReplaceAllStringFunc(text, func(match string) string {
		most += len(with) + groups*len(match)
		return ""
	})
	if most > maxBytes {
		return cty.NilVal, errBytes
	}
	return cty.StringVal(re.ReplaceAllString(text, with)), nil
}

func timeCmp(args []cty.Value) (cty.Value, error) {
	var times [2]time.Time
	for i, arg := range args {
		t, err := time.Parse(time.RFC3339, arg.AsString())
		// cty's parser is stricter than Go's, and an engine may use either.
		if _, strict := stdlib.TimeAdd(arg, cty.StringVal("0s")); (strict == nil) != (err == nil) {
			return cty.NilVal, disputed("a timestamp that is not strictly RFC 3339")
		}
		if err != nil {
			return cty.NilVal, err
		}
		times[i] = t
	}
	return cty.NumberIntVal(int64(times[0].Compare(times[1]))), nil
}
