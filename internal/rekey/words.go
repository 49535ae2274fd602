package rekey

import (
	"regexp"
	"slices"
	"strings"

	"tf-fixkeys/internal/hclgen"
)

// meaning is what the name of an attribute says about its value. The likeliest identity comes first.
type meaning int

const (
	ownName   meaning = iota // name, id, or bucket_name in a list of buckets
	thingName                // cidr, email: names the element, unless another attribute narrows it down
	placeName                // zone: many elements may come to share it
	otherText                // vpc_id, team, or a word that is not known
	qualifier                // port, role: tells apart the elements that share another attribute
	setting                  // size, version: is edited in place
	prose                    // description
)

// The words are singular, and all but the names are matched against the last word of a name.
var (
	nameWords  = strings.Fields("name key id identifier hostname host_name username user_name fqdn slug login")
	thingWords = strings.Fields("cidr cidr_block cidr_range address_prefix email path domain host url ip address alias")
	placeWords = strings.Fields("zone az region location")
	// The X of an X_name that usually names what an element belongs to, or is for people to read.
	otherWords = strings.Fields("vpc vnet subnet network group cluster namespace project account subscription org organization " +
		"team owner parent key env environment stage app application service server bucket vault profile pool policy template " +
		"target source metric display friendly first last full given family")
	qualifierWords = strings.Fields("port protocol proto role permission action method direction effect access scope type kind")
	settingWords   = strings.Fields("size type version class tier sku flavor flavour shape plan image ami engine runtime edition mode level " +
		"count capacity replica weight priority ttl timeout retention interval limit quota threshold memory ram cpu vcpu core " +
		"iop throughput storage mb gb gib tb second minute hour day color colour replicas skus delay schedule cron os")
	proseWords = strings.Fields("description desc comment note summary message reason text content body script document command")
	// A list of these holds whole documents.
	documentWords = strings.Fields("doc document manifest json yaml content body statement")
	// Numbers that are called so stand for something, where others measure it.
	numberWords = strings.Fields("id key name port vlan number num asn account shard partition index slot lun uid gid year")
	// A name is unique only within one of these.
	scopeWords = strings.Fields("namespace database schema resource_id resource_arn")
	// These names are unique in any scope.
	globalNameWords = strings.Fields("id identifier hostname host_name fqdn")
	// Each of these links two things, so the name of one may come again.
	linkWords = strings.Fields("membership grant assignment attachment association binding")
	// Several of these share a subnet or a zone.
	machineWords = strings.Fields("instance vm machine node server host worker")
	recordTypes  = strings.Fields("A AAAA CAA CNAME MX NS PTR SOA SRV TXT")
)

var (
	camelHump  = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	nameSuffix = regexp.MustCompile(`_(list|set|(by|per|for|of)_.*)$`)
)

// singular turns nodeSizes, node_size_list and node_sizes_by_zone into node_size.
func singular(name string) string {
	name = strings.ToLower(strings.ReplaceAll(camelHump.ReplaceAllString(name, "${1}_$2"), "-", "_"))
	name = nameSuffix.ReplaceAllString(name, "")
	return name[:strings.LastIndexAny(name, "_.")+1] + hclgen.Singular(name)
}

func endsIn(name string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return name == word || strings.HasSuffix(name, "_"+word) })
}

// isSetting recognises disk_sizes and sku_name.
func isSetting(name string) bool {
	owner, _ := ownerOf(singular(name))
	return endsIn(owner, settingWords)
}

func isDocument(name string) bool { return endsIn(singular(name), documentWords) }

// ownerOf splits vpc_id into vpc and id. The suffix of a name such as size is "".
func ownerOf(name string) (owner, suffix string) {
	for _, suffix := range []string{"name", "key", "id", "identifier"} {
		if owner, ok := strings.CutSuffix(name, "_"+suffix); ok {
			return owner, suffix
		}
	}
	return name, ""
}

// meaningOf judges an attribute of elements that the code calls by the nouns, such as "bucket".
func meaningOf(attribute string, nouns []string) meaning {
	name := singular(attribute)
	owner, suffix := ownerOf(name)
	switch {
	case slices.Contains(nameWords, name) && strings.HasSuffix(attribute, "s"):
		return otherText // names = "a,b"
	case slices.Contains(nameWords, name):
		return ownName
	case suffix != "" && slices.Contains(nouns, owner) && !endsIn(owner, settingWords):
		return ownName
	case endsIn(owner, qualifierWords):
		return qualifier
	case endsIn(owner, settingWords):
		return setting
	case endsIn(owner, proseWords):
		return prose
	case slices.Contains(nouns, name):
		return thingName
	case endsIn(owner, placeWords):
		return placeName
	case suffix == "name" && !endsIn(owner, otherWords), suffix == "" && endsIn(name, thingWords):
		return thingName
	}
	return otherText
}

const maxShortText = 80

// isShortText tells a name or an address from a sentence or a document.
func isShortText(text string) bool {
	return len(text) <= maxShortText && strings.Count(text, " ") < 2 && !strings.ContainsAny(text, "\n\r{\"")
}
