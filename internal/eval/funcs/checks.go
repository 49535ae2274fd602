package funcs

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// checks stop a library function before it builds a result far larger than its
// arguments, or accepts what only some engines do.
var checks = map[string]check{
	"cidrhost":    checkCIDR,
	"cidrnetmask": checkNetmask,
	"cidrsubnet":  checkCIDR,
	"cidrsubnets": checkSubnets,
	"contains":    checkContains,
	"csvdecode":   checkCSV,
	"format":      func(args []cty.Value) error { return checkFormat(args, false) },
	"formatlist":  func(args []cty.Value) error { return checkFormat(args, true) },
	"indent":      checkIndent,
	"join":        checkJoin,
	"jsondecode":  checkJSON,
	"merge":       checkMerge,
	"parseint":    checkParseInt,
	"regexall":    checkRegexAll,
	"setproduct":  checkSetProduct,
	"signum":      checkSignum,
	"split":       checkSplit,
	"yamldecode":  checkYAML,
}

func checkContains(args []cty.Value) error {
	if args[1].IsNull() {
		return disputed("a search for null")
	}
	return nil
}

func checkMerge(args []cty.Value) error {
	if len(args) == 0 || slices.ContainsFunc(args, func(v cty.Value) bool { return !v.IsNull() }) {
		return nil
	}
	if ty := args[0].Type(); ty.IsObjectType() && len(ty.AttributeTypes()) > 0 {
		return disputed("merging only null objects")
	}
	return nil
}

func checkSignum(args []cty.Value) error {
	if _, accuracy := args[0].AsBigFloat().Int64(); accuracy != big.Exact || !args[0].AsBigFloat().IsInt() {
		return disputed("the sign of a fraction or a very large number")
	}
	return nil
}

func checkParseInt(args []cty.Value) error {
	if args[0].Type() == cty.String && len(args[0].AsString()) > maxExponent {
		return errNumber
	}
	return nil
}

func checkCSV(args []cty.Value) error {
	text := args[0].AsString()
	return size{elements: strings.Count(text, ",") + strings.Count(text, "\n")}.err()
}

func checkSplit(args []cty.Value) error {
	return size{elements: strings.Count(args[1].AsString(), args[0].AsString())}.err()
}

func checkIndent(args []cty.Value) error {
	spaces, _ := args[0].AsBigFloat().Int64()
	lines := max(1, strings.Count(args[1].AsString(), "\n"))
	return size{bytes: int(min(max(spaces, 0), maxBytes+1)) * lines}.err()
}

func checkJoin(args []cty.Value) error {
	separators := -1
	for _, list := range args[1:] {
		separators += list.LengthInt()
	}
	return size{bytes: separators * len(args[0].AsString())}.err()
}

func checkRegexAll(args []cty.Value) error {
	re, err := regexp.Compile(args[0].AsString())
	if err != nil {
		return err
	}
	limit := maxElements / (1 + re.NumSubexp())
	if len(re.FindAllStringIndex(args[1].AsString(), limit+1)) > limit {
		return errElements
	}
	return nil
}

func checkSetProduct(args []cty.Value) error {
	rows := 1
	for _, arg := range args {
		if arg.CanIterateElements() {
			rows = min(rows*arg.LengthInt(), maxElements+1)
		}
	}
	return size{elements: rows * (1 + len(args))}.err()
}

var (
	formatVerb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`)
	digits     = regexp.MustCompile(`[0-9]+`)
)

// checkFormat bounds the result from above: padding, and arguments repeated by index or in every row.
func checkFormat(args []cty.Value, byRow bool) error {
	padding, repeats, numeric := scanFormat(args[0].AsString())
	rows, eachRow, once := 1, 0, 0
	for _, arg := range args[1:] {
		s, err := measure(arg)
		if err != nil {
			return err
		}
		if byRow && isSequence(arg.Type()) && !arg.IsNull() {
			rows, once = max(rows, arg.LengthInt()), once+s.bytes+s.elements
		} else {
			eachRow += s.bytes + s.elements
		}
		if numeric && holdsHugeNumeral(arg) {
			return errNumber
		}
	}
	row := min(len(args[0].AsString())+padding+repeats*eachRow, maxBytes+1)
	return size{bytes: rows*row + repeats*once}.err()
}

// scanFormat returns the sum of the widths, how often one argument can appear, and whether any is read as a number.
func scanFormat(format string) (padding, repeats int, numeric bool) {
	repeats = 1
	for _, verb := range formatVerb.FindAllString(format, -1) {
		for _, number := range digits.FindAllString(verb, -1) {
			width, _ := strconv.Atoi(number) // saturates when out of range
			padding += min(width, maxBytes+1)
		}
		repeats += strings.Count(verb, "[")
		numeric = numeric || strings.ContainsAny(verb, "bdoxXeEfgG")
	}
	return padding, repeats, numeric
}

// holdsHugeNumeral finds a string such as "1e999999999", which is short until it is used as a number.
func holdsHugeNumeral(v cty.Value) bool {
	for _, part := range cty.DeepValues(v) {
		if n, err := convert.Convert(part, cty.Number); err == nil && fits(n) != nil {
			return true
		}
	}
	return false
}
