// Package funcs is the pure part of the function library that Terraform and OpenTofu share.
//
// A call gives the engine's value, an error that the engine has too, or an unknown value
// marked [Unanswered]. Functions that are impure, depend on the machine or the engine's
// build, or exist in one engine only are absent.
package funcs

import (
	"maps"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/go-cty-funcs/cidr"

	"github.com/hashicorp/go-cty-funcs/uuid"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"tf-fixkeys/internal/refs"
)

type table = map[string]function.Function

// Table returns the functions by name. It lacks try, can and those that render a template, which
// evaluate expressions and so are eval's own.
func Table(files Files) map[string]function.Function {
	t := maps.Clone(pureTable())
	for name, f := range files.functions() {
		t[name] = guard(name, f)
	}
	return t
}

var pureTable = sync.OnceValue(func() table {
	t := maps.Clone(libraryFuncs)
	maps.Copy(t, ownFuncs)
	for name, digest := range digests {
		t[name] = stringFunc(digest.ofText)
	}
	for name, ty := range refs.ConvertsTo {
		t[name] = conversionFunc(ty)
	}
	for name, f := range t {
		t[name] = guard(name, f)
	}
	return t
})

var libraryFuncs = table{
	"abs":             stdlib.AbsoluteFunc,
	"ceil":            stdlib.CeilFunc,
	"chomp":           stdlib.ChompFunc,
	"chunklist":       stdlib.ChunklistFunc,
	"coalescelist":    stdlib.CoalesceListFunc,
	"compact":         stdlib.CompactFunc,
	"concat":          stdlib.ConcatFunc,
	"contains":        stdlib.ContainsFunc,
	"csvdecode":       stdlib.CSVDecodeFunc,
	"element":         stdlib.ElementFunc,
	"flatten":         flattenFunc,
	"floor":           stdlib.FloorFunc,
	"format":          stdlib.FormatFunc,
	"formatdate":      stdlib.FormatDateFunc,
	"formatlist":      stdlib.FormatListFunc,
	"indent":          stdlib.IndentFunc,
	"join":            stdlib.JoinFunc,
	"jsondecode":      stdlib.JSONDecodeFunc,
	"jsonencode":      stdlib.JSONEncodeFunc,
	"keys":            stdlib.KeysFunc,
	"log":             stdlib.LogFunc,
	"lower":           stdlib.LowerFunc,
	"max":             stdlib.MaxFunc,
	"merge":           stdlib.MergeFunc,
	"min":             stdlib.MinFunc,
	"parseint":        stdlib.ParseIntFunc,
	"pow":             stdlib.PowFunc,
	"range":           stdlib.RangeFunc,
	"regex":           stdlib.RegexFunc,
	"regexall":        stdlib.RegexAllFunc,
	"reverse":         stdlib.ReverseListFunc,
	"setintersection": stdlib.SetIntersectionFunc,
	"setproduct":      stdlib.SetProductFunc,
	"setsubtract":     stdlib.SetSubtractFunc,
	"setunion":        stdlib.SetUnionFunc,
	"signum":          stdlib.SignumFunc,
	"slice":           stdlib.SliceFunc,
	"sort":            stdlib.SortFunc,
	"split":           stdlib.SplitFunc,
	"strrev":          stdlib.ReverseFunc,
	"substr":          stdlib.SubstrFunc,
	"timeadd":         stdlib.TimeAddFunc,
	"title":           stdlib.TitleFunc,
	"trim":            stdlib.TrimFunc,
	"trimprefix":      stdlib.TrimPrefixFunc,
	"trimspace":       stdlib.TrimSpaceFunc,
	"trimsuffix":      stdlib.TrimSuffixFunc,
	"upper":           stdlib.UpperFunc,
	"values":          stdlib.ValuesFunc,
	"zipmap":          stdlib.ZipmapFunc,
	"cidrhost":        cidr.HostFunc,
	"cidrnetmask":     cidr.NetmaskFunc,
	"cidrsubnets":     cidr.SubnetsFunc,
	"yamldecode":      yaml.YAMLDecodeFunc,
	"yamlencode":      yaml.YAMLEncodeFunc,
}

// ownFuncs are those that the libraries lack, or define otherwise than the engines do.
var ownFuncs = table{
	"alltrue":          typed(cty.Bool, allTrue, cty.List(cty.Bool)),
	"anytrue":          typed(cty.Bool, anyTrue, cty.List(cty.Bool)),
	"base64decode":     typed(cty.String, base64Decode, cty.String),
	"base64encode":     stringFunc(base64Encode),
	"basename":         stringFunc(filepath.Base),
	"cidrsubnet":       typed(cty.String, cidrSubnet, cty.String, cty.Number, cty.Number),
	"coalesce":         coalesceFunc,
	"dirname":          stringFunc(filepath.Dir),
	"distinct":         typed(anyList, distinct, anyList),
	"endswith":         predicateFunc(strings.HasSuffix),
	"index":            typed(cty.Number, index, cty.DynamicPseudoType, cty.DynamicPseudoType),
	"issensitive":      isSensitiveFunc,
	"length":           dynamic(length, open(cty.DynamicPseudoType)),
	"lookup":           variadic(cty.DynamicPseudoType, lookup, open(cty.DynamicPseudoType), open(cty.DynamicPseudoType), plain(cty.String)),
	"matchkeys":        typed(anyList, matchKeys, anyList, anyList, anyList),
	"nonsensitive":     nonsensitiveFunc,
	"one":              typed(cty.DynamicPseudoType, one, cty.DynamicPseudoType),
	"replace":          typed(cty.String, replace, cty.String, cty.String, cty.String),
	"sensitive":        sensitiveFunc,
	"startswith":       predicateFunc(strings.HasPrefix),
	"strcontains":      predicateFunc(strings.Contains),
	"sum":              typed(cty.Number, sum, cty.DynamicPseudoType),
	"textdecodebase64": typed(cty.String, textDecodeBase64, cty.String, cty.String),
	"textencodebase64": typed(cty.String, textEncodeBase64, cty.String, cty.String),
	"timecmp":          typed(cty.Number, timeCmp, cty.String, cty.String),
	"tobool":           conversionFunc(cty.Bool),
	"tonumber":         conversionFunc(cty.Number),
	"tostring":         conversionFunc(cty.String),
	"transpose":        typed(stringLists, transpose, stringLists),
	"urlencode":        stringFunc(url.QueryEscape),
	"uuidv5":           uuid.V5Func,
}
