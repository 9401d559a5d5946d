package template

import (
	"math/big"
	"net/netip"
	"strconv"
)

const maxCidrCount = 256

// cidr divides a block. Its errors leave the arguments out, since one may be a secret.
func cidr(block, countText, bitsText string) (Value, error) {
	prefix, err := netip.ParsePrefix(block)
	if err != nil {
		return Value{}, functionError("Fn::Cidr requires a valid CIDR block").hint("write it like 10.0.0.0/16")
	}
	count, err := strconv.Atoi(countText)
	if err != nil || count < 1 || count > maxCidrCount {
		return Value{}, functionError("Fn::Cidr count must be between 1 and %d", maxCidrCount).hint("change the second argument")
	}
	width := prefix.Addr().BitLen()
	hostBits, err := strconv.Atoi(bitsText)
	spare := width - prefix.Bits() - hostBits
	if err != nil || hostBits < 0 || spare < 0 || count > 1<<min(spare, 16) {
		return Value{}, functionError("Fn::Cidr cannot fit that many subnets of that size in the block").
			hint("the third argument counts host bits, so 8 gives a /24")
	}
	next := new(big.Int).SetBytes(prefix.Masked().Addr().AsSlice())
	step := new(big.Int).Lsh(big.NewInt(1), uint(hostBits))
	subnets := make([]Value, count)
	for i := range subnets {
		address, _ := netip.AddrFromSlice(next.FillBytes(make([]byte, width/8)))
		subnets[i] = String(netip.PrefixFrom(address, width-hostBits).String())
		next.Add(next, step)
	}
	return List(subnets...), nil
}
