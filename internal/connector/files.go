package connector

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice/sluice/internal/record"
)

// NoFooter is the FooterRows of files whose last row is data, whatever it looks like.
const NoFooter = -1

// Arrivals says how files come into a folder.
type Arrivals struct {
	// Globs holds, by entity, the pattern of the files that make it up.
	Globs map[string]string
	// Settle is how long a file must have been unchanged. Nil is the default.
	Settle *time.Duration
}

// Folder is a source whose entities are made of files, which may come and go during a run.
type Folder interface {
	// Drops reports whether the connection's Arrivals bear on an entity.
	Drops(entity string) bool
	// List returns an entity's files, and reads none. Without a Cutoff it makes one, and may wait some seconds to do so.
	List(ctx context.Context, entity string, cutoff *Cutoff) (Listing, error)
	// Fingerprint reads a file through.
	Fingerprint(ctx context.Context, f File) (string, error)
	// Grown returns what is left to read of a file that still begins with the bytes that were read, and else nil.
	Grown(ctx context.Context, f File, read Place) (*Rest, error)
	// DescribeFiles returns the entity that is a Listing's Ready files, one after another. Its positions are Places.
	// A column takes its name from spelt, if one there differs only in case or spacing.
	DescribeFiles(ctx context.Context, entity string, l Listing, spelt []string) (*Entity, error)
}

// File is one file of a folder.
type File struct {
	Name string
	// Sheet is set if the entity is one sheet of a workbook.
	Sheet string
	// Size omits a last row that may be incomplete if IsPrefix is set.
	Size     int64
	IsPrefix bool
	// Modified is the time that it shows, and Changed when it last was written or moved, in nanoseconds since 1970.
	Modified, Changed int64
	// Fingerprint and HasNoRows are set in an Entity's Files.
	Fingerprint string
	HasNoRows   bool
	// Rest is the part of it that is to be read, if that is not the whole.
	Rest Rest
}

// Rest is the rows of a file that an earlier pass did not see, or did not see whole.
type Rest struct {
	After Position
	// Cut, if not 0, is the line of the first, which that pass took for a sound row when it was cut short. It is to fail.
	Cut int
}

// Cutoff selects the files that were in a folder, and whole, at one moment.
type Cutoff struct {
	// Changed is the latest that a file may have changed, and Written the latest that it may have been written to.
	Changed int64 `json:"changed"`
	Written int64 `json:"written"`
	// Recent, if not 0, is the time of writing from which a file's unterminated last row is left to a later pass.
	Recent int64 `json:"recent,omitempty"`
	// LastName, if not empty, excludes the files whose names sort after it.
	LastName string `json:"lastName,omitempty"`
}

// Listing is an entity's files, in name order.
type Listing struct {
	Cutoff Cutoff
	// Ready are those within the Cutoff, and Late the others.
	Ready, Late []File
	// Unterminated names the files whose end may be missing. Each is Late, or Ready with IsPrefix.
	Unterminated []string
}

// ParseFingerprintSize returns the size of the content that has a File's Fingerprint.
func ParseFingerprintSize(fingerprint string) (size int64, err error) {
	_, err = fmt.Sscanf(fingerprint, "%d-", &size)
	return size, err
}

// Place is a position among several files.
type Place struct {
	File, Fingerprint string
	// Within is the position in that file, and nil after its last row.
	Within Position
}

// Position encodes the Place.
func (p Place) Position() Position {
	return record.Encode(nil, record.NewBytes([]byte(p.File)), record.NewText(p.Fingerprint), record.NewBytes(p.Within))
}

// PlaceOf decodes a Place. Nil gives the zero Place, which is before every file.
func PlaceOf(at Position) (p Place, err error) {
	if at == nil {
		return p, nil
	}
	values, err := record.Decode(at)
	if err != nil || len(values) != 3 {
		return p, fmt.Errorf("read the position: %w", record.ErrCorrupt)
	}
	if p.File, p.Fingerprint = values[0].Raw(), values[1].Raw(); values[2].Raw() != "" {
		p.Within = Position(values[2].Raw())
	}
	return p, nil
}

// Passed returns how many of the files lie wholly before the Place. If its own is not among them, none does.
func (p Place) Passed(files []File) int {
	for i, f := range files {
		switch {
		case f.Name != p.File:
		case p.Within == nil:
			return i + 1
		default:
			return i
		}
	}
	return 0
}
