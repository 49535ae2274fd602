package refs

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// Functions is the built-in functions that have something in common. This file is the one table of
// such facts. What a single function computes is up to each analysis.
type Functions []string

// Has reports whether a function is one of them.
func (f Functions) Has(name string) bool { return slices.Contains(f, name) }

// What a function does.
var (
	// Impure functions give another result on every run, and none until apply.
	Impure = Functions{"bcrypt", "timestamp", "uuid"}
	// HashesText functions digest their last argument.
	HashesText = Functions{"base64sha256", "base64sha512", "md5", "sha1", "sha256", "sha512", "uuidv5"}
	// HashesFile functions digest the file that their argument names.
	HashesFile = Functions{"filebase64sha256", "filebase64sha512", "filemd5", "filesha1", "filesha256", "filesha512"}
	// Hashes is both.
	Hashes = slices.Concat(HashesText, HashesFile)
	// Encodes functions give text in which that of their argument cannot be read.
	Encodes = Functions{"base64encode", "base64gzip", "textencodebase64", "urlencode"}
	// NeedsFile functions fail unless their first argument names a file.
	NeedsFile = slices.Concat(HashesFile, Functions{"file", "filebase64", "templatefile"})
	// Renders functions evaluate a template that stands elsewhere.
	Renders = Functions{"templatefile", "templatestring"}
	// Converts functions give a collection another type.
	Converts = Functions{"tolist", "tomap", "toset"}
)

// What a result keeps of the arguments.
var (
	// KeepsKeys functions give a map with the keys and values of their arguments.
	KeepsKeys = Functions{"coalesce", "merge", "nonsensitive", "tomap", "try"}
	// UnifiesTypes are those of them that convert the values to one type.
	UnifiesTypes = Functions{"coalesce", "tomap"}
	// KeepsElements functions give a list or a set with elements of their arguments.
	KeepsElements = slices.Concat(KeepsSet, Functions{"compact", "concat", "flatten", "toset", "values"})
	// KeepsLength functions give a list with one element for each of their argument's.
	KeepsLength = Functions{"keys", "reverse", "sort", "tolist", "values"}
	// PassesNumber functions give one of the numbers that they take, perhaps rounded.
	PassesNumber = Functions{"ceil", "coalesce", "floor", "max", "min", "tonumber", "try"}
	// GivesElement functions give one element of their first argument.
	GivesElement = Functions{"element", "lookup", "one"}
	// KeepsSet functions make no difference inside toset(), which has no order and no duplicates.
	KeepsSet = Functions{"distinct", "sort", "tolist"}
	// MovesValues functions move values about without looking at them, so a value may be a whole instance.
	MovesValues = Functions{
		"chunklist", "coalesce", "coalescelist", "concat", "element", "flatten", "keys", "lookup", "merge",
		"nonsensitive", "one", "reverse", "sensitive", "setproduct", "slice", "values", "zipmap",
	}
	// KeepsText functions give a result in which the text of their arguments can show.
	KeepsText = slices.Concat(KeepsPlainText, Functions{
		"base64encode", "coalesce", "compact", "concat", "nonsensitive", "substr", "title", "trim", "trimprefix", "trimsuffix",
		"try", "urlencode",
	})
	// KeepsPlainText are those of them that make a name from names.
	KeepsPlainText = slices.Concat(ChangesCase, Functions{"format", "join", "replace", "tostring", "trimspace"})
	// ChangesCase functions can be applied to each part of a string instead of the whole.
	ChangesCase = Functions{"lower", "upper"}
	// KeepsNoElements functions turn collections into one string or bool.
	KeepsNoElements = slices.Concat(Renders, Functions{"can", "contains", "format", "join", "jsonencode", "yamlencode"})
)

// What a function makes of order.
var (
	// ReadsByPosition functions give another result if an element is missing in front of the one meant.
	ReadsByPosition = Functions{"chunklist", "element", "index", "matchkeys", "slice", "zipmap"}
	// GivesPositions functions make a list, even from a map or a set.
	GivesPositions = Functions{"keys", "range", "sort", "tolist", "values"}
	// IgnoresKind functions give one result for an empty list and an empty tuple, or map and object.
	IgnoresKind = Functions{"compact", "contains", "flatten", "join", "jsonencode", "keys", "length", "sort", "yamlencode"}
	// IgnoresOrder functions give one result for any order of the elements.
	IgnoresOrder = Functions{"length", "toset"}
)

// What a result is, whatever the arguments. The lists need not be complete: an analysis treats the
// result of any other function as of unknown type.
var (
	// GivesString functions give a string.
	GivesString = slices.Concat(BuildsString, Functions{
		"base64encode", "base64sha256", "basename", "chomp", "cidrhost", "cidrsubnet", "dirname", "md5", "sha1", "sha256", "sha512",
		"substr", "title", "trim", "trimprefix", "trimspace", "trimsuffix", "uuidv5",
	})
	// BuildsString are those of them that commonly make a name or a document from other values.
	BuildsString = Functions{"format", "join", "jsonencode", "lower", "replace", "upper"}
	// GivesBool functions give a bool.
	GivesBool = Functions{"alltrue", "anytrue", "can", "contains", "endswith", "fileexists", "startswith", "strcontains", "tobool"}
	// GivesNumber functions give a number.
	GivesNumber = Functions{"ceil", "floor", "index", "length", "max", "min", "tonumber"}
	// GivesStringList functions give a list of strings.
	GivesStringList = Functions{"cidrsubnets", "compact", "formatlist", "keys", "sort", "split"}
	// GivesSublist functions give a list of some or all of the elements of their first argument.
	GivesSublist = Functions{"distinct", "reverse", "slice", "tolist"}
	// GivesOtherList functions give a list whose elements can be of any type.
	GivesOtherList = Functions{"chunklist", "coalescelist", "regexall"}
	// CombinesSets functions give a set of elements of their arguments.
	CombinesSets = Functions{"setintersection", "setsubtract", "setunion"}
	// GivesMap functions give a map or an object.
	GivesMap = Functions{"transpose", "zipmap"}
)

// What an evaluator must treat specially.
var (
	// CatchesErrors functions go on when evaluating an argument fails.
	CatchesErrors = Functions{"can", "try"}
	// ChangesSecrecy functions return their argument, changed only in whether it is sensitive or ephemeral.
	ChangesSecrecy = Functions{"ephemeralasnull", "nonsensitive", "sensitive"}
	// TakesPath functions look at the file or directory that their first argument names.
	TakesPath = slices.Concat(NeedsFile, Functions{"fileexists", "fileset"})
	// TakesMaps functions take a map as each argument, or for length any collection.
	TakesMaps = Functions{"keys", "length", "merge", "tomap", "transpose", "values"}
	// TakesLists functions take a list or a set as each argument.
	TakesLists = slices.Concat(CombinesSets, KeepsSet, Functions{
		"alltrue", "anytrue", "coalescelist", "compact", "concat", "flatten", "matchkeys", "reverse", "setproduct", "sum", "toset", "zipmap",
	})
	// TakesListFirst functions take one as their first argument only.
	TakesListFirst = Functions{"chunklist", "contains", "element", "index", "slice"}
	// ConvertsTo is the type that each of Converts gives.
	ConvertsTo = map[string]cty.Type{
		"tolist": cty.List(cty.DynamicPseudoType),
		"tomap":  cty.Map(cty.DynamicPseudoType),
		"toset":  cty.Set(cty.DynamicPseudoType),
	}
)

// Decodes reports whether a function parses text, as jsondecode does. A provider's function may too.
func Decodes(name string) bool { return strings.HasSuffix(name, "decode") }

// IsEmpty reports whether n is {} or [], perhaps converted.
func IsEmpty(n *config.Node) bool {
	if arg := n.Unwrap(Converts...); arg != nil {
		return IsEmpty(arg)
	}
	n = n.Inner()
	return (n.IsObject() || n.IsTuple()) && len(n.Kids) == 0
}

// IsUnordered reports whether a list goes straight into toset(), so that its order is lost.
func IsUnordered(list *config.Node) bool { return list.Outer().Parent.Function() == "toset" }

// ShowsOrder reports whether the order and the duplicates of a loop's elements show in its result.
func ShowsOrder(loop config.Loop) bool {
	if loop.Key != nil {
		return loop.For.Group
	}
	return !IsUnordered(loop.Node)
}
