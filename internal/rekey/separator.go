package rekey

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

var separators = []string{"-", "/", ":", "|", "#"}

// withClearSeparators keeps two pairs from joining to one key under merge(), which would drop one
// with no error. With the apps "shop" and "shop-eu", "${app}-${name}" becomes "${app}/${name}".
func (f finder) withClearSeparators(key string) string {
	template, ok := parse(key).(*hclsyntax.TemplateExpr)
	if !ok || len(f.outerLevels()) == 0 {
		return key
	}
	parts := template.Parts
	for i := len(parts) - 2; i > 0; i-- {
		_, isLiteral := parts[i].(*hclsyntax.LiteralValueExpr)
		before, between, after := textAt(key, parts[i-1]), textAt(key, parts[i]), textAt(key, parts[i+1])
		if !isLiteral || f.isInRest(before) && f.isInRest(after) {
			continue
		}
		outer := strings.Join(slices.Concat(f.outerTexts(before), f.outerTexts(after)), "\n")
		free := slices.IndexFunc(separators, func(s string) bool { return !strings.Contains(outer, s) })
		if at := parts[i].Range(); strings.Contains(outer, between) && free >= 0 {
			key = key[:at.Start.Byte] + separators[free] + key[at.End.Byte:]
		}
	}
	return key
}

// outerTexts gives the values of a part of a key that differs between the maps that are merged.
func (f finder) outerTexts(expr string) []string {
	for _, loop := range loopsAround(f.Origins[0].Node) {
		if usesName(expr, loop.For.ValVar) || loop.For.KeyVar != "" && usesName(expr, loop.For.KeyVar) {
			return texts(f.values(expr))
		}
	}
	return nil
}

func textAt(source string, n hclsyntax.Node) string {
	return source[n.Range().Start.Byte:n.Range().End.Byte]
}
