package pairing

import (
	"crypto/sha256"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/plan"
)

// object is one of either version, with what has been found out about it.
type object struct {
	*plan.Object
	address   addrs.Instance // settled
	isEarlier bool
	isFree    bool    // it goes or comes, and has no pair yet
	partner   *object // itself in the other version
	pair      *Pair   // nil if it stays where it is
	readers   []reader
	newReads  map[string]bool // see pairer.newReads
	signature string          // in this round
}

// reader is an object with a fact that reads another.
type reader struct {
	*object
	fact plan.Fact
}

type pairer struct {
	Versions
	earlier, present map[addrs.Instance]*object // by the address that a fact reads
	gone, come       []*object                  // those that are free
	pairs            []*object                  // the earlier side of each
	isForced         map[*Pair]bool
	renamings        renamings

	holders map[string]map[string]int // type → fact → how many earlier objects have it
	layouts map[string][]layout       // by type, if FromState

	equals map[string]*equalObjects // by signature, in this round
	lost   map[owner]bool           // in this round
}

type equalObjects struct{ gone, come []*object }

// newPairer is nil, and has evaluated no argument, if no type both goes and comes.
func newPairer(v Versions) *pairer {
	goes := map[string]bool{}
	for _, o := range v.Gone {
		goes[o.Type] = true
	}
	if !slices.ContainsFunc(v.Come, func(o *plan.Object) bool { return goes[o.Type] }) {
		return nil
	}
	p := &pairer{
		Versions: v, earlier: map[addrs.Instance]*object{}, present: map[addrs.Instance]*object{},
		isForced: map[*Pair]bool{}, renamings: newRenamings(), holders: map[string]map[string]int{},
	}
	for _, o := range v.After {
		p.present[o.Address] = &object{Object: o, address: o.Address}
	}
	for _, o := range v.Before {
		earlier := &object{Object: o, address: v.Settled(o.Address), isEarlier: true}
		if now := p.present[earlier.address]; now != nil {
			earlier.partner, now.partner = now, earlier
		}
		p.earlier[o.Address] = earlier
	}
	p.gone, p.come = free(p.earlier, v.Gone), free(p.present, v.Come)
	p.findReaders(p.earlier, v.Before)
	p.findReaders(p.present, v.After)
	p.countHolders(goes)
	if v.FromState {
		p.layouts = layoutsOf(v.Come)
	}
	return p
}

func free(version map[addrs.Instance]*object, some []*plan.Object) (objects []*object) {
	for _, o := range some {
		version[o.Address].isFree = true
		objects = append(objects, version[o.Address])
	}
	return objects
}

func (p *pairer) findReaders(version map[addrs.Instance]*object, all []*plan.Object) {
	for _, o := range all {
		if !p.mayDiffer(o) {
			continue
		}
		for _, f := range o.Facts() {
			for _, address := range f.Reads {
				if read := version[address]; read != nil && read.isFree && read.Object != o {
					read.readers = append(read.readers, reader{version[o.Address], f})
				}
			}
		}
	}
}

func (p *pairer) countHolders(types map[string]bool) {
	for kind := range types {
		p.holders[kind] = map[string]int{}
	}
	for _, o := range p.Before {
		if !types[o.Type] {
			continue
		}
		own := map[string]bool{}
		for _, f := range o.Facts() {
			own[asHeld(f)] = true
		}
		for fact := range own {
			p.holders[o.Type][fact]++
		}
	}
}

func asHeld(f plan.Fact) string {
	text := f.Slot + "=" + f.Text
	for _, read := range f.Reads {
		text += " " + read.String()
	}
	return text
}

// startRound works out afresh what depends on the pairs so far. It is false if nothing is left to pair.
func (p *pairer) startRound() bool {
	isPaired := func(o *object) bool { return !o.isFree }
	p.gone, p.come = slices.DeleteFunc(p.gone, isPaired), slices.DeleteFunc(p.come, isPaired)
	all := slices.Concat(p.come, p.gone) // a state's objects are compared with those that come
	for _, o := range all {
		o.signature = ""
	}
	p.equals = map[string]*equalObjects{}
	for _, o := range all {
		equal := p.equals[p.signature(o)]
		if equal == nil {
			equal = &equalObjects{}
			p.equals[o.signature] = equal
		}
		if o.isEarlier {
			equal.gone = append(equal.gone, o)
		} else {
			equal.come = append(equal.come, o)
		}
	}
	p.findLostOwners(all)
	return len(p.gone) > 0 && len(p.come) > 0
}

// signature is equal for objects of one type with equal arguments.
func (p *pairer) signature(o *object) string {
	if o.signature != "" {
		return o.signature
	}
	o.signature = "in a cycle"
	switch {
	case !p.FromState:
		o.signature = p.digest(o, layout{})
	case !o.isEarlier:
		o.signature = p.digest(o, layoutOf(o.Object))
	default:
		o.signature = p.recordedSignature(o)
	}
	return o.signature
}

func (p *pairer) digest(o *object, compared layout) string {
	var lines []string
	for _, f := range o.Facts() {
		if compared.has(f) {
			lines = append(lines, f.Path+"="+p.value(o, f))
		}
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(o.Type + "\x00" + compared.id + "\x00" + strings.Join(lines, "\x00")))
	return string(sum[:])
}

// value is a fact's text in terms that both versions share. An object that it reads is given by its
// present address, or by its own signature while that is not known.
func (p *pairer) value(o *object, f plan.Fact) string {
	text, version := f.Text, p.present
	if o.isEarlier {
		version = p.earlier
	}
	if p.FromState {
		text = asReadBack(f)
	}
	for _, address := range f.Reads {
		switch read := version[address]; {
		case read != nil && read.isFree:
			text += " " + p.signature(read)
		case read != nil:
			text += " " + read.presentAddress().String()
		case o.isEarlier:
			text += " " + p.callNow(p.Settled(address)).String()
		default:
			text += " " + address.String()
		}
	}
	return text
}

// callNow follows a local call whose instances cannot be listed, which is read as a whole and is no object.
func (p *pairer) callNow(call addrs.Instance) addrs.Instance {
	if known := p.renamings.modules[call.Child()]; len(known) == 1 && known[0].to != addrs.Root {
		calls := known[0].to.Calls()
		return calls[len(calls)-1]
	}
	return call
}

func (o *object) presentAddress() addrs.Instance {
	if o.isEarlier && o.partner != nil {
		return o.partner.address
	}
	return o.address
}

// hasEqual reports whether a free object of the other version has the same arguments.
func (p *pairer) hasEqual(o *object) bool {
	equal := p.equals[o.signature]
	return len(equal.gone) > 0 && len(equal.come) > 0
}

// isNamed reports whether two equal objects have a name, or text from their own element, that no other has.
func (p *pairer) isNamed(gone, come *object) bool {
	set := map[string]plan.Fact{}
	for _, f := range come.Facts() {
		set[f.Slot] = f
	}
	return slices.ContainsFunc(gone.Facts(), func(f plan.Fact) bool {
		now, isSet := set[f.Slot]
		isOwnText := isSet && now.Text != eval.Unknown && f.Text != "" && !f.IsScalar && (f.Reads == nil || f.Literal != "")
		return isOwnText && (f.Role != plan.Setting || f.Varies || now.Varies) && p.holders[gone.Type][asHeld(f)] == 1
	})
}

// hasIdentity reports whether an object has a name, or the like, that no other has.
func (p *pairer) hasIdentity(o *object) bool {
	return slices.ContainsFunc(o.Facts(), func(f plan.Fact) bool {
		return f.Role != plan.Setting && f.Reads == nil && p.holders[o.Type][asHeld(f)] == 1
	})
}
