// Package connector is the contract between Sluice's engines and the systems that they read and write.
//
// A connector opens a Session, which offers whichever of this package's small interfaces its system can honour.
// The caller owns the session and its transaction. A session serves one call at a time. Cancelling a call's
// context ends its statement on the server and gives the context's error. The session is then fit only to be closed.
package connector

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/connector/liveness"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
)

// Reserved begins the name of every table and column that Sluice keeps for itself.
const Reserved = "_sluice_"

// Config is what opens a Session.
type Config struct {
	URL string
	// Dir is where a relative path in URL starts.
	Dir string
	// Schema is the database schema to use. Empty means the server's default.
	Schema string
	// NullZeroDates reads MySQL's dates with a zero month or day as NULL.
	NullZeroDates bool
	// RowSecurity accepts reads that a PostgreSQL row security policy filters.
	RowSecurity bool
	// Credentials limits the use of the process's own database credentials.
	Credentials Credentials
	// Liveness configures the detection of a dead database connection.
	Liveness liveness.Options
	// Text is how to read text files.
	Text TextFormat
	// Arrivals is for a folder that is read.
	Arrivals Arrivals
	// API is the whole connection, with its variables replaced, where that is to an API.
	API *definition.Connection
	// UnexpandedAPI is API before its variables are replaced.
	UnexpandedAPI definition.Connection
	// Access is what the session may do.
	Access Access
	// Tag marks the session on its server, so that a successor can find it. See Ledger.Evict.
	Tag Tag
	// Lender, if not nil, is asked for a connection before one is made.
	Lender Lender
	// Confine limits what the session may reach.
	Confine *Confinement
}

// Path returns the absolute path in a URL such as sqlite:data/shop.db. It is taken as written, not percent-decoded.
func (c Config) Path() (string, error) {
	scheme, path, _ := strings.Cut(c.URL, ":")
	if path = strings.TrimPrefix(path, "//"); path == "" {
		return "", fmt.Errorf("the URL needs a path, as in %s:data/shop", scheme)
	}
	if filepath.VolumeName(path[1:]) != "" && path[0] == '/' { // as in file:///C:/data, on Windows
		path = path[1:]
	}
	return c.Locate(path)
}

// Locate returns the absolute path of a file that the connection names, if Confine allows it.
func (c Config) Locate(path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return path, c.Confine.Allow(path)
}

// Access is what a Session is opened for.
type Access uint8

// The kinds of access.
const (
	// Read opens a source, which must exist.
	Read Access = iota
	// Inspect opens a target without changing it. One that Sluice would create reads as empty.
	Inspect
	// ReadWrite opens a target, and creates it if the system allows.
	ReadWrite
)

// TextFormat describes text files. The zero value is UTF-8, with the separator and the header found in the file.
type TextFormat struct {
	// Format names the format of files whatever their extension.
	Format    string
	Encoding  string
	Separator byte
	// HeaderRow is the line of the header, from 1.
	HeaderRow int
	// HasHeader and NoHeader are the connection's header: true and header: false. With neither, the file must show it.
	HasHeader, NoHeader bool
	// HasQuotes declares that a quotation mark in CSV encloses a field, and NoQuotes that it is an ordinary character.
	HasQuotes, NoQuotes bool
	// MergedNumbers is the connection's merged_numbers.
	MergedNumbers string
	// FooterRows is how many rows at the end are no data, or NoFooter. With 0 that is found from the file.
	FooterRows int
	Sheet      string
	// Records is the path to the list of records, in a JSON file that is one object.
	Records  string
	Notation record.Notation
	// Gzip and Spreadsheet are for the files that are written.
	Gzip, Spreadsheet bool
}

// Session is an open connection.
type Session interface {
	// Address identifies what the session is connected to, and holds no secret.
	Address() string
	// Entities returns the names of the tables or files, sorted, without views or Sluice's own tables.
	Entities(ctx context.Context) ([]string, error)
	// Describe returns one entity, or ErrNoEntity.
	Describe(ctx context.Context, name string) (*Entity, error)
	// Close rolls back any open transaction.
	Close() error
}

// Clock is a session whose server has a clock of its own.
type Clock interface {
	// Now returns the server's time, in the session's time zone.
	Now(ctx context.Context) (time.Time, error)
}

// Mimic is a session whose text for an opaque type depends on its settings.
type Mimic interface {
	// Mimic makes it spell values as another session does, if that is of the same system.
	Mimic(ctx context.Context, other Session) error
}

// InZone returns a server's time in the zone of that name, if Go knows one that has the server's offset, and else at that offset.
func InZone(now time.Time, name string, offset int) time.Time {
	if zone, err := time.LoadLocation(name); err == nil {
		if _, known := now.In(zone).Zone(); known == offset {
			return now.In(zone)
		}
	}
	return now.In(time.FixedZone(name, offset))
}

// Sharer is a session that can reach other schemas within its transaction.
type Sharer interface {
	// InSchema returns a session for cfg.Schema on the same connection. Closing it does nothing.
	InSchema(ctx context.Context, cfg Config) (Session, error)
}

// Entity is a table, a view, a query or a file.
type Entity struct {
	Name string
	// ID is the same for a table through any session, schema setting or role, and differs between tables.
	ID string
	// Database is the part of ID that names the database.
	Database string
	// SQL is the statement of an entity that Executor.DescribeQuery made.
	SQL     string
	Columns []Column
	// Key is the primary key, if there is one.
	Key []string
	// Unique holds each set of columns with a unique index, the primary key among them.
	Unique [][]string
	// Parents are the entities that its foreign keys point to, which may include itself.
	Parents []string
	// References are its foreign keys, where the system enforces them.
	References []Reference
	// Referred says that an enforced foreign key points to it.
	Referred bool
	// ResetsOnParentUpdate is true if one of its foreign keys has ON UPDATE SET NULL or SET DEFAULT.
	ResetsOnParentUpdate bool
	// ChangesOnParentDelete is true if one of them has ON DELETE CASCADE, SET NULL or SET DEFAULT.
	ChangesOnParentDelete bool
	// HasChildren is true if other tables inherit from it. Their rows are not part of this entity.
	HasChildren bool
	// ColumnVersion is what a ColumnVersioner returned just before it read Columns.
	ColumnVersion string
	// Hides says why a write may touch or depend on more than Columns, Unique and References show, or is empty.
	// It is worded to follow the table's name, as "has a trigger" is.
	Hides string
	// Borrows says that reading it may show other tables' rows.
	Borrows bool
	// HasRowSecurity means that row security policies apply to the session's role.
	HasRowSecurity bool
	// Rows estimates its size. 0 means unknown.
	Rows int64
	// Marked says that Definer.Create made it.
	Marked bool
	// OfAPI says that it is an API's, and TakesSince that the definition says how to tell that a Query's Since.
	OfAPI, TakesSince bool
	// Fingerprint is set for a file, and changes with its content. A file is read in its own order, whatever the key.
	Fingerprint string
	// Files are those that Folder.DescribeFiles made it of, and nil for any other entity.
	Files []File
	// Lacks says why its files may not hold all of its rows, or is empty.
	Lacks string
	// Notes are what the user should know of how it is read. They hold none of its values.
	Notes []string
	// Notation is how its text spells numbers and dates.
	Notation record.Notation
}

// Reference is a foreign key.
type Reference struct {
	// Parent is the ID of the entity that it points to.
	Parent string
	// Columns are the referring entity's, and To the parent's.
	Columns, To []string
}

// Column is one field of an Entity.
type Column struct {
	Name string
	Type record.Type
	// Candidates is set where the system does not enforce Type. It lists the types to try, narrowest first.
	Candidates []record.Type
	// Holds, beside Candidates, is a type that every value is already known to fit, or the zero Type.
	Holds record.Type
	// Doubt says which setting would give a file's column a better type than text, or is empty.
	Doubt      string
	NotNull    bool
	HasDefault bool
	// AutoIncrement is true if the system replaces an inserted NULL with a generated number.
	AutoIncrement bool
	// UnvalidatedText is true if the system can return text that is not valid UTF-8.
	UnvalidatedText bool
	// Decoding describes any setting, apart from the name of Type, that determines the value read from the column.
	Decoding string
	// Generated columns are computed by the system, and cannot be written.
	Generated bool
	// Lists is set where the values are lists, which travel as the system's own text for them.
	Lists Lists
	// Replaces is for an Update that changes a column which it matches. It names that column, and Name is then made up.
	Replaces string
	// Fixed columns can be written when a row is created, and never updated.
	Fixed bool
	// Loose says that the system takes some different values as equal, such as 'a' and 'A', or 1.0 and 1.00.
	Loose bool
	// Collation names the collation that makes it Loose, in a system where a copy of the column would not inherit that.
	Collation string
	// Base names the system's type for it, with no domain or modifier, where Type.Native does not lead to that.
	Base string
}

// Lists translates between a system's text for a list and a JSON array, with nothing lost.
type Lists interface {
	// ToJSON reports whether the list has a JSON form.
	ToJSON(text string) (string, bool)
	FromJSON(document string) (string, error)
}

// Stored returns the name that the column has in its table.
func (c Column) Stored() string { return cmp.Or(c.Replaces, c.Name) }

// IsFile reports whether the entity is a file.
func (e *Entity) IsFile() bool { return e.Fingerprint != "" }

// RefersToItself reports whether one of its rows can depend on another.
func (e *Entity) RefersToItself() bool { return slices.Contains(e.Parents, e.Name) }

// SelfReferences returns those of its References that point to itself.
func (e *Entity) SelfReferences() []Reference {
	return slices.DeleteFunc(slices.Clone(e.References), func(r Reference) bool { return r.Parent != e.ID })
}

// IsUnique reports whether an index keeps two rows from agreeing on all of the columns.
func (e *Entity) IsUnique(columns []string) bool {
	return slices.ContainsFunc(e.Unique, func(index []string) bool {
		return !slices.ContainsFunc(index, func(name string) bool { return !slices.Contains(columns, name) })
	})
}

// Identifies reports whether the system guarantees that the columns are unique together, and never NULL.
func (e *Entity) Identifies(key []Column) bool {
	return e.IsUnique(Names(key)) && !slices.ContainsFunc(key, func(c Column) bool { return !c.NotNull })
}

// Names returns the names of the columns.
func Names(columns []Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// Index returns the place of the named column, or -1.
func Index(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.Name == name })
}

// Indexes returns the place of each named column.
func Indexes(columns []Column, names []string) []int {
	places := make([]int, len(names))
	for i, name := range names {
		places[i] = Index(columns, name)
	}
	return places
}

// Select returns the named columns, which must all be there.
func Select(columns []Column, names []string) []Column {
	selected := make([]Column, len(names))
	for i, at := range Indexes(columns, names) {
		selected[i] = columns[at]
	}
	return selected
}
