package funcs

import (
	"errors"
	"math/big"
	"net"
	"net/netip"
	"regexp"

	"github.com/zclconf/go-cty/cty"
)

var (
	leadingZero = regexp.MustCompile(`(^|[./])0[0-9]|0[0-9]+\.|[0-9a-fA-F]{5}`)
	// embedsIPv4 holds the IPv6 addresses that Go's net package, and so an engine, can take for IPv4.
	embedsIPv4 = netip.MustParsePrefix("::/80")

	errNoRoom = errors.New("the prefix has no room for that")
)

func parsePrefix(v cty.Value) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(v.AsString())
	if err != nil && leadingZero.MatchString(v.AsString()) {
		return prefix, disputed("an address with leading zeros")
	}
	if prefix.Overlaps(embedsIPv4) {
		return prefix, disputed("IPv6 ranges that can embed IPv4 addresses")
	}
	return prefix.Masked(), err
}

func wholeNumber(v cty.Value) (int64, error) {
	if !v.AsBigFloat().IsInt() {
		return 0, errors.New("a whole number is required")
	}
	n, accuracy := v.AsBigFloat().Int64()
	if accuracy != big.Exact {
		return 0, disputed("numbers of more than 63 bits")
	}
	return n, nil
}

// span is the number of addresses in a network of the same family as prefix.
func span(prefix netip.Prefix, bits int) *big.Int {
	return new(big.Int).Lsh(big.NewInt(1), uint(prefix.Addr().BitLen()-bits))
}

func addressAt(prefix netip.Prefix, offset *big.Int) (netip.Addr, error) {
	if offset.Sign() < 0 || offset.Cmp(span(prefix, prefix.Bits())) >= 0 {
		return netip.Addr{}, errNoRoom
	}
	bytes := prefix.Addr().AsSlice()
	n := new(big.Int).SetBytes(bytes)
	addr, _ := netip.AddrFromSlice(n.Add(n, offset).FillBytes(bytes))
	return addr, nil
}

// extend returns the length of prefix with more bits.
func extend(prefix netip.Prefix, more cty.Value) (int, error) {
	n, err := wholeNumber(more)
	switch {
	case err != nil:
		return 0, err
	case n < 0:
		return 0, disputed("a negative number of bits")
	case n > int64(prefix.Addr().BitLen()-prefix.Bits()):
		return 0, errNoRoom
	}
	return prefix.Bits() + int(n), nil
}

func cidrHost(args []cty.Value) (cty.Value, error) {
	prefix, err := parsePrefix(args[0])
	if err != nil {
		return cty.NilVal, err
	}
	n, err := wholeNumber(args[1])
	if err != nil {
		return cty.NilVal, err
	}
	offset := big.NewInt(n)
	if n < 0 {
		offset.Add(offset, span(prefix, prefix.Bits()))
	}
	addr, err := addressAt(prefix, offset)
	return cty.StringVal(addr.String()), err
}

func cidrNetmask(args []cty.Value) (cty.Value, error) {
	prefix, err := parsePrefix(args[0])
	if err != nil {
		return cty.NilVal, err
	}
	if !prefix.Addr().Is4() {
		return cty.NilVal, errors.New("only IPv4 has netmasks")
	}
	return cty.StringVal(net.IP(net.CIDRMask(prefix.Bits(), 32)).String()), nil
}

func cidrSubnet(args []cty.Value) (cty.Value, error) {
	prefix, err := parsePrefix(args[0])
	if err != nil {
		return cty.NilVal, err
	}
	bits, err := extend(prefix, args[1])
	if err != nil {
		return cty.NilVal, err
	}
	n, err := wholeNumber(args[2])
	if err != nil {
		return cty.NilVal, err
	}
	if n < 0 {
		return cty.NilVal, disputed("a negative network number")
	}
	addr, err := addressAt(prefix, new(big.Int).Mul(big.NewInt(n), span(prefix, bits)))
	return cty.StringVal(netip.PrefixFrom(addr, bits).String()), err
}

// cidrSubnets puts each subnet at the first aligned address after the one before.
func cidrSubnets(args []cty.Value) (cty.Value, error) {
	prefix, err := parsePrefix(args[0])
	if err != nil {
		return cty.NilVal, err
	}
	if prefix.Addr().IsUnspecified() {
		return cty.NilVal, disputed("subnets that start at address zero")
	}
	var subnets []cty.Value
	next := new(big.Int)
	for _, more := range args[1:] {
		bits, err := extend(prefix, more)
		switch {
		case err != nil:
			return cty.NilVal, err
		case bits == prefix.Bits():
			return cty.NilVal, errors.New("a subnet needs at least one more bit")
		case bits > prefix.Bits()+32:
			return cty.NilVal, disputed("extending a prefix by more than 32 bits")
		}
		width := span(prefix, bits)
		gap := new(big.Int).Neg(next)
		addr, err := addressAt(prefix, next.Add(next, gap.Mod(gap, width)))
		if err != nil {
			return cty.NilVal, err
		}
		subnets = append(subnets, cty.StringVal(netip.PrefixFrom(addr, bits).String()))
		next.Add(next, width)
	}
	return listOf(cty.String, subnets), nil
}
