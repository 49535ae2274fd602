// Package addrs holds addresses as values that compare with ==. It alone parses and prints them.
package addrs

import (
	"slices"
	"unique"
)

// Module is an instance of a module, such as module.net["eu"].module.vpc. The zero value is the root.
type Module struct{ call unique.Handle[Instance] }

// Root is the root module, or for a relative address the module that it is written in.
var Root Module

// Block is a resource, a data source or a module call in one instance of a module.
type Block struct {
	Module Module
	Name   string // aws_vpc.this, data.aws_vpc.this or module.vpc
}

// Instance is one instance of a block. With NoKey it may also mean the whole block.
type Instance struct {
	Block
	Key Key
}

// Move is an instance's address before and after.
type Move struct{ From, To Instance }

// Block is the block of a name in the module.
func (m Module) Block(name string) Block { return Block{m, name} }

// Instance is the block's instance with a key.
func (b Block) Instance(key Key) Instance { return Instance{b, key} }

// Child is the module that an instance of a module call makes.
func (i Instance) Child() Module { return Module{unique.Make(i)} }

// Calls lists the instances of module calls that lead to the module, outermost first.
func (m Module) Calls() []Instance {
	var calls []Instance
	for ; m != Root; m = m.call.Value().Module {
		calls = append(calls, m.call.Value())
	}
	slices.Reverse(calls)
	return calls
}

// WithoutKeys is the module as the configuration has it: module.net.module.vpc.
func (m Module) WithoutKeys() Module {
	bare := Root
	for _, call := range m.Calls() {
		bare = bare.Block(call.Name).Instance(NoKey).Child()
	}
	return bare
}

// WithoutKeys is the block as the configuration has it.
func (b Block) WithoutKeys() Block { return b.Module.WithoutKeys().Block(b.Name) }

// From is the block's address as written in the module that lies depth calls below the root.
// From depth 1, module.a["x"].module.b.aws_vpc.this is module.b.aws_vpc.this.
func (b Block) From(depth int) Block { return Root.descend(b.Module.Calls()[depth:]).Block(b.Name) }

// Under is the full address of a block whose address is written in a module.
func (b Block) Under(m Module) Block { return m.descend(b.Module.Calls()).Block(b.Name) }

func (m Module) descend(calls []Instance) Module {
	for _, call := range calls {
		m = m.Block(call.Name).Instance(call.Key).Child()
	}
	return m
}

func (m Module) String() string {
	if m == Root {
		return ""
	}
	return m.call.Value().String()
}

func (b Block) String() string {
	if b.Module == Root {
		return b.Name
	}
	return b.Module.String() + "." + b.Name
}

func (i Instance) String() string { return i.Block.String() + i.Key.String() }
