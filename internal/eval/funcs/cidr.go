package funcs

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/apparentlymart/go-cidr/cidr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/gocty"
)

var (
	leadingZero = regexp.MustCompile(`(^|[./])0[0-9]|0[0-9]+\.|[0-9a-fA-F]{5}`)
	// embedsIPv4 holds the IPv6 addresses that Go's net package, and so an engine, can take for IPv4.
	embedsIPv4 = netip.MustParsePrefix("::/80")
)

// checkCIDR vets a prefix, and the numbers after it.
func checkCIDR(args []cty.Value) error {
	prefix, err := netip.ParsePrefix(args[0].AsString())
	switch {
	case err != nil && leadingZero.MatchString(args[0].AsString()):
		return disputed("an address with leading zeros")
	case prefix.Overlaps(embedsIPv4):
		return disputed("IPv6 ranges that can embed IPv4 addresses")
	}
	for _, number := range args[1:] {
		if _, accuracy := number.AsBigFloat().Int64(); accuracy != big.Exact && number.AsBigFloat().IsInt() {
			return disputed("numbers of more than 63 bits")
		}
	}
	return err
}

func checkNetmask(args []cty.Value) error {
	if strings.Contains(args[0].AsString(), ":") {
		return cmp.Or(checkCIDR(args), errors.New("only IPv4 has netmasks"))
	}
	return checkCIDR(args)
}

func checkSubnets(args []cty.Value) error {
	if prefix, _ := netip.ParsePrefix(args[0].AsString()); prefix.Masked().Addr().IsUnspecified() {
		return disputed("subnets that start at address zero")
	}
	if slices.ContainsFunc(args[1:], func(bits cty.Value) bool { return bits.GreaterThan(cty.NumberIntVal(32)).True() }) {
		return disputed("extending a prefix by more than 32 bits")
	}
	return checkCIDR(args)
}

// cidrSubnet is not go-cty-funcs', which stops at 32 more bits.
func cidrSubnet(args []cty.Value) (cty.Value, error) {
	var bits, number int
	_, network, err := net.ParseCIDR(args[0].AsString())
	if err := cmp.Or(err, gocty.FromCtyValue(args[1], &bits), gocty.FromCtyValue(args[2], &number)); err != nil {
		return cty.NilVal, err
	}
	if bits < 0 || number < 0 || bits > math.MaxInt32 {
		return cty.NilVal, disputed("a negative or very large number")
	}
	subnet, err := cidr.Subnet(network, bits, number)
	return cty.StringVal(subnet.String()), err
}
