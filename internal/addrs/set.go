package addrs

import "maps"

// Steps lists the module calls that lead to an instance, and then the instance.
func (i Instance) Steps() []Instance { return append(i.Module.Calls(), i) }

// Below is the address that an instance has when the first steps of it are replaced by another call.
// Below module.b after one step, module.a["x"].aws_vpc.this is module.b.aws_vpc.this.
func (i Instance) Below(call Instance, steps int) Instance {
	if len(i.Steps()) == steps {
		return call
	}
	return i.From(steps).Under(call.Child()).Instance(i.Key)
}

// Set holds instances and blocks, each with the module calls that lead to it.
type Set struct {
	instances map[Instance]bool
	blocks    map[Block]int // how many instances each has
}

// NewSet is an empty set.
func NewSet() Set { return Set{map[Instance]bool{}, map[Block]int{}} }

// Add adds an instance.
func (s Set) Add(i Instance) {
	for !s.instances[i] {
		s.instances[i] = true
		s.blocks[i.Block]++
		if i.Module == Root {
			return
		}
		i = i.Module.call.Value()
	}
}

// AddBlock adds a block that may have no instance.
func (s Set) AddBlock(b Block) { s.blocks[b] += 0 }

// Has reports whether the set holds an instance, or anything in an instance of a module call.
func (s Set) Has(i Instance) bool { return s.instances[i] }

// HasBlock reports whether the set holds a block, with or without instances.
func (s Set) HasBlock(b Block) bool {
	_, has := s.blocks[b]
	return has
}

// Count is the number of a block's instances.
func (s Set) Count(b Block) int { return s.blocks[b] }

// Equal reports whether two sets hold the same instances.
func (s Set) Equal(other Set) bool { return maps.Equal(s.instances, other.instances) }

// HasBlocksOf reports whether the set holds every block of another.
func (s Set) HasBlocksOf(other Set) bool {
	for b := range other.blocks {
		if !s.HasBlock(b) {
			return false
		}
	}
	return true
}
