package connector

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/platform"
)

// Identity recognises a source in later runs and in other installations. It holds no secret.
type Identity struct {
	// Address is Session.Address, which depends on the URL's spelling.
	Address string `json:"address"`
	// IDs are hashes of what the server or the filesystem reports. A source and its clone have one in common.
	IDs []string `json:"ids"`
	// InstanceIDs distinguish a running server from a copy of its files, which has the same IDs. It may be empty.
	InstanceIDs []string `json:"instanceIds,omitempty"`
	// IsStandby is true for a read-only replica, which has the IDs of its primary server.
	IsStandby bool `json:"-"`
}

// NewIdentity returns an Identity with one ID for each list of properties.
func NewIdentity(address string, propertyLists ...[]string) Identity {
	return Identity{Address: address, IDs: HashProperties(propertyLists...)}
}

// HashProperties returns one ID for each list of properties.
func HashProperties(propertyLists ...[]string) (ids []string) {
	for _, properties := range propertyLists {
		ids = append(ids, fmt.Sprintf("%016x", xxhash.Sum64String(fmt.Sprintf("%q", properties))))
	}
	return ids
}

// NewPathIdentity returns the Identity of a local file or directory. It ignores the inode, which changes when a file
// is replaced by a rename or is mounted into another container.
func NewPathIdentity(address, path string) Identity {
	return NewIdentity(address, []string{path}, []string{RealPath(path)})
}

// Matches reports whether the two identities have an ID in common.
func (i Identity) Matches(other Identity) bool { return hasCommonID(i.IDs, other.IDs) }

// IsSameInstance is Matches, except that it is false for a clone at another address.
func (i Identity) IsSameInstance(other Identity) bool {
	isKnown := len(i.InstanceIDs) > 0 && len(other.InstanceIDs) > 0
	return i.Matches(other) && (!isKnown || i.Address == other.Address || hasCommonID(i.InstanceIDs, other.InstanceIDs))
}

func hasCommonID(first, second []string) bool {
	return slices.ContainsFunc(first, func(id string) bool { return slices.Contains(second, id) })
}

// Identifier is a session that can report its Identity.
type Identifier interface {
	// Identify may query the server, and must be called outside a transaction.
	Identify(ctx context.Context) (Identity, error)
}

// Location names a schema of a running server or of an open file. Unlike an Identity it distinguishes a clone from
// its original, and it changes when the server restarts, so it is never stored.
type Location struct {
	// Database is Entity.Database.
	Database string
	Schema   string
}

// GetFileLocation returns the Database of the Location of a file, which need not exist.
func GetFileLocation(path string) string {
	return "file:" + cmp.Or(platform.GetFileID(path), RealPath(path))
}

// Locator is a session with a database.
type Locator interface {
	Location() Location
}

// IsSameSchema reports whether two open sessions reach the same tables, however their URLs are spelled.
func IsSameSchema(a, b Session) bool {
	return compareLocations(a, b, func(a, b Location) bool { return a == b })
}

// IsSameDatabase reports whether a statement in one open session could reach the tables of the other.
func IsSameDatabase(a, b Session) bool {
	return compareLocations(a, b, func(a, b Location) bool { return a.Database == b.Database })
}

// compareLocations also accepts equal addresses, behind which a proxy may choose among replicas.
func compareLocations(a, b Session, isEqual func(a, b Location) bool) bool {
	first, isFirstDatabase := a.(Locator)
	second, isSecondDatabase := b.(Locator)
	if !isFirstDatabase || !isSecondDatabase {
		return false
	}
	return a.Address() == b.Address() || isEqual(first.Location(), second.Location())
}
