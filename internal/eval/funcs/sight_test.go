package funcs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// wantOutOfSight checks that each expression is unknown for its reason, also under try and can.
func wantOutOfSight(t *testing.T, files funcs.Files, vars map[string]cty.Value, reasons map[string]string) {
	t.Helper()
	for src, reason := range reasons {
		v, why := evaluate(t, files, fmt.Sprintf("can(try(%s, 0))", src), vars)
		if why == nil || why.Kind == eval.Invalid || !strings.Contains(why.Error(), reason) {
			t.Errorf("%s = %#v (%v), want it unknown: %s", src, v, why, reason)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	vars := map[string]cty.Value{
		"mb":       cty.StringVal(strings.Repeat("a\n", 1<<19)),
		"brackets": cty.StringVal(strings.Repeat("[", 1<<21)),
		"bomb":     cty.StringVal(bomb),
		"loops":    cty.StringVal(strings.Repeat("%{for x in xs}", 5) + strings.Repeat("%{endfor}", 5)),
		"parens":   cty.StringVal("${" + strings.Repeat("(", 100_000)),
	}
	wantOutOfSight(t, funcs.Files{}, vars, map[string]string{
		`setproduct(range(999), range(999), range(999))`: "100,000 elements",
		`flatten([for i in range(200) : range(999)])`:    "100,000 elements",
		`concat([for i in range(200) : range(999)]...)`:  "100,000 elements",
		`split("", mb)`:    "100,000 elements",
		`regexall("", mb)`: "100,000 elements",
		`csvdecode(mb)`:    "100,000 elements",
		`yamldecode(bomb)`: "100,000 elements",
		`templatestring(loops, {xs = range(999)})`: "5,000,000 steps",
		`templatestring(parens, {})`:               "a template that cannot be read",
		`format("%99999999999999999999s", "")`:     "4 MB",
		`formatlist("%999999s", range(999))`:       "4 MB",
		`indent(1e12, "a")`:                        "4 MB",
		`join(mb, range(999))`:                     "4 MB",
		`replace(mb, "a", mb)`:                     "4 MB",
		`replace(mb, "/a/", mb)`:                   "4 MB",
		`jsondecode(brackets)`:                     "100 levels",
		`yamldecode(brackets)`:                     "100 levels",
		`yamldecode("&a [*a]")`:                    "100 levels",
		`tonumber("1e99999999")`:                   "digits",
		`format("%d", "1e99999999")`:               "digits",
		`sum([1, "1e99999999"])`:                   "digits",
		`distinct(concat(range(999), range(999)))`: "comparisons",
	})
}

func TestWhatEnginesDisputeIsOutOfSight(t *testing.T) {
	wantOutOfSight(t, funcs.Files{}, map[string]cty.Value{"t": cty.StringVal("a")}, map[string]string{
		`uuid()`:                                "function uuid",
		`provider::aws::arn_parse("a")`:         "function provider::aws::arn_parse",
		`templatestring(t, {x = sensitive(1)})`: "differ",
		`signum(0.5)`:                           "differ",
		`contains([1], null)`:                   "differ",
		`cidrhost("010.0.0.0/8", 1)`:            "differ",
		`cidrhost("::ffff:1.2.3.0/120", 1)`:     "differ",
		`yamldecode("<<: [{a: 1}, {b: 2}]")`:    "differ",
		`fileset(".", "[!a]")`:                  "differ",
		`templatestring("a", {})`:               "differ",
	})
}

func TestFilesAreConfined(t *testing.T) {
	outer := t.TempDir()
	write(t, outer, map[string]string{
		"secret": "s", "top/shared": "ok", "top/r/big": strings.Repeat("a", 4<<20+1),
		"top/r/self": `${templatefile("self", {})}`, "top/r/impure": "a${timestamp()}", "top/r/reads": `a${file("gone")}`,
	})
	files := funcs.Files{Dir: filepath.Join(outer, "top/r"), Top: filepath.Join(outer, "top")}
	must(t, os.Symlink("../../secret", filepath.Join(files.Dir, "leak")))
	must(t, os.Symlink("../..", filepath.Join(files.Dir, "out")))
	must(t, os.Mkdir(filepath.Join(files.Dir, "c"), 0o700))
	must(t, os.Symlink(".", filepath.Join(files.Dir, "c/cycle")))
	vars := map[string]cty.Value{"absolute": cty.StringVal(filepath.Join(outer, "secret"))}

	wantOutOfSight(t, files, vars, map[string]string{
		`file("../../secret")`:       `is outside`,
		`filemd5(absolute)`:          "is outside",
		`fileexists("../../none")`:   "is outside",
		`fileset("../..", "*")`:      "is outside",
		`file("leak")`:               `cannot be read`,
		`fileexists("out/none")`:     "cannot be read",
		`fileset("out", "*")`:        "cannot be read",
		`fileset(".", "l*")`:         "cannot be read",
		`fileset("c", "**")`:         "symlink to a directory",
		`file("~/x")`:                "home directory",
		`file("gone")`:               `does not exist`,
		`file("c")`:                  "not a regular file",
		`filebase64("big")`:          `is over the limit of 4 MB`,
		`templatefile("self", {})`:   "function templatefile",
		`templatefile("impure", {})`: "function timestamp",
		`templatefile("reads", {})`:  `does not exist`,
	})
	if v, diags := evaluate(t, files, `file("../shared")`, nil); !v.RawEquals(cty.StringVal("ok")) {
		t.Errorf("a file above Dir and within Top = %#v %v", v, diags)
	}
}

func TestMarksReachResults(t *testing.T) {
	const other funcs.Mark = "other"
	vars := map[string]cty.Value{
		"u": cty.DynamicVal.Mark(other), "s": cty.UnknownVal(cty.String).Mark(other), "k": cty.StringVal("a").Mark(other),
	}
	call := func(src string) (cty.Value, hcl.Diagnostics) {
		return parse(t, src).Value(&hcl.EvalContext{Functions: funcs.Table(funcs.Files{}), Variables: vars})
	}
	for src, known := range map[string]bool{
		`length(u)`: false, `lookup(u, "a", 1)`: false, `merge(u, {})`: false,
		`coalesce(1, u)`: false, `format("%s", s)`: false, `jsonencode([s])`: false, `tostring(u)`: false, `concat(u, [])`: false,
		`issensitive(s)`: false, `one(toset([s, "a"]))`: false, `sum([u])`: false,
		`upper(k)`: true, `lookup({a = 1}, k)`: true, `nonsensitive(sensitive(k))`: true,
	} {
		if v, diags := call(src); diags.HasErrors() || v.IsKnown() != known || !v.HasMark(other) {
			t.Errorf("%s = %#v %v, want it marked, and known: %t", src, v, diags, known)
		}
	}
	for src, want := range map[string]cty.Value{
		`upper(nonsensitive(sensitive("a")))`:    cty.StringVal("A").Mark(funcs.Disclosed),
		`nonsensitive("a")`:                      cty.StringVal("a").Mark(funcs.Private("it passes through nonsensitive()")),
		`keys(lookup({m = {a = u}}, "m", {}))`:   cty.TupleVal([]cty.Value{cty.StringVal("a")}),
		`length(merge(tomap({a = s}), {b = 1}))`: cty.NumberIntVal(2),
	} {
		if v, diags := call(src); !v.RawEquals(want) {
			t.Errorf("%s = %#v %v, want %#v", src, v, diags, want)
		}
	}
}

func TestAHashedFileMayBeOfAnySize(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "app.zip"), make([]byte, 6_000_000), 0o600))
	got, why := evaluate(t, funcs.Files{Dir: dir, Top: dir}, `filemd5("app.zip")`, nil)
	if !got.RawEquals(cty.StringVal("75c6f06ec40f8063da34fcd7fc2bf17f")) {
		t.Errorf("got %#v (%v)", got, why)
	}
}
