package rekey

// Role is what the name of an attribute or a variable says about its value.
type Role int

// The roles.
const (
	Names     Role = iota // it says which element this is, or where: name, cidr, region
	Qualifies             // it tells apart elements that have no name: port, role, team
	Describes             // it is edited in place: size, version, description
)

// RoleOf judges a name, which may be a plural.
func RoleOf(name string) Role {
	switch m := meaningOf(singular(name), nil); {
	case m >= setting || isDocument(name):
		return Describes
	case m <= placeName:
		return Names
	}
	return Qualifies
}
