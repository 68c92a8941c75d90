package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
)

// ErrNoColumns says that a source's files are empty or absent, so that a step has nothing to do, and must change nothing.
var ErrNoColumns = errors.New("there is nothing to read")

// CheckColumns returns ErrNoColumns, with what the entity has to say of it.
func CheckColumns(e *connector.Entity) error {
	if !e.IsFile() || len(e.Columns) > 0 {
		return nil
	}
	return fmt.Errorf("%w%s", ErrNoColumns, strings.Join(slices.Insert(e.Notes, 0, ""), ": "))
}

// FileMark says which of a folder's files a pass reads, and how far it has come. It outlasts runs.
type FileMark struct {
	Cutoff connector.Cutoff `json:"cutoff"`
	// The rest is for net change by file. Basis says where the files went, and Rewound is as in a Mark.
	Basis   string `json:"basis,omitempty"`
	Rewound int64  `json:"rewound,omitempty"`
	// Repeats says that the pass may bring rows which the target has had before. It lasts until the pass first advances.
	Repeats bool `json:"repeats,omitempty"`
	// MayDiffer says that those rows may have changed since. It lasts as long as Repeats.
	MayDiffer bool `json:"mayDiffer,omitempty"`
	// Fingerprint and Columns are the entity's as the pass began. They stay so, while the files that have been read drop out.
	Fingerprint string       `json:"fingerprint,omitempty"`
	Columns     []FileColumn `json:"columns,omitempty"`
	// At is the Place that has been reached. If it is within a file, the next pass begins there.
	At connector.Position `json:"at,omitempty"`
}

// FileColumn is a column of a FileMark.
type FileColumn struct {
	Name string      `json:"name"`
	Type record.Type `json:"type"`
	// Found is the type that a Map found its values to have.
	Found record.Type `json:"found,omitzero"`
}

// Intake is one step's use of an entity that may be made of files.
type Intake struct {
	Source connector.Session
	Entity string
	// NetChange and Since are the definition's.
	NetChange, Since string
	// Basis changes with where the files go. Every file is then read again.
	Basis string
	// Keyed says that a row which is read again takes the place of the one that it was.
	Keyed bool
	// Ledger is where the checkpoint with that Key lives.
	Ledger connector.Target
	Key    connector.CheckpointKey
	// Shelf is needed only to begin a pass.
	Shelf Shelf
}

// ByFile reports whether a net change has each file of a source read once.
func ByFile(source connector.Session, netChange string) bool {
	_, isFolder := source.(connector.Folder)
	return isFolder && netChange == definition.ByFile
}

// Applies reports whether the step needs a Drop.
func (in Intake) Applies() bool {
	folder, isFolder := in.Source.(connector.Folder)
	return isFolder && (in.NetChange == definition.ByFile || folder.Drops(in.Entity))
}

// Drop is the files of one pass, whatever arrives meanwhile. A nil Drop is that of a source which needs none.
type Drop struct {
	Entity *connector.Entity
	// Mark is that of the pass under way, or of the one that Begin would start.
	Mark FileMark
	// Recalled says that the columns are the Mark's, and were not found afresh.
	Recalled bool
	// receipts is nil where every pass reads every file.
	receipts *receipts
}

// Open chooses the files of a new pass, or finds what is left of one under way. It writes nothing.
func (in Intake) Open(ctx context.Context, last *FileMark, underWay bool) (d *Drop, err error) {
	d, folder, once := &Drop{}, in.Source.(connector.Folder), ByFile(in.Source, in.NetChange)
	var cutoff *connector.Cutoff
	if underWay = underWay && last != nil; underWay {
		cutoff = &last.Cutoff
	}
	listing, err := folder.List(ctx, in.Entity, cutoff)
	if err != nil {
		return nil, err
	}
	if !once {
		d.Mark.Cutoff = listing.Cutoff
		d.Entity, err = folder.DescribeFiles(ctx, in.Entity, listing, nil)
		return d, err
	}
	if !underWay && len(listing.Unterminated) > 0 {
		// Later files wait for the deferred row, or it would overwrite their newer values.
		listing.Cutoff.LastName = listing.Unterminated[0]
		if listing, err = folder.List(ctx, in.Entity, &listing.Cutoff); err != nil {
			return nil, err
		}
	}
	if d.receipts, err = openReceipts(ctx, in.Ledger, in.Key); err != nil {
		return nil, err
	}
	if last != nil {
		d.Mark = *last
	}
	var notes []string
	if d.Mark.Cutoff = listing.Cutoff; !underWay {
		if notes, err = d.reconsider(ctx, in); err != nil {
			return nil, err
		}
	}
	switch lost, err := d.takeUp(ctx, folder, &listing); {
	case err != nil:
		return nil, err
	case lost != "" && underWay:
		return nil, fmt.Errorf("%w (%s was changed or removed when it had been read in part): run the Solution again without --resume", ErrChanged, lost)
	case lost != "":
		notes = append(notes, lost+" was changed or removed when it had been read in part")
	}
	changes, err := d.receipts.sift(ctx, folder, &listing, in.Keyed)
	if err != nil {
		return nil, err
	}
	d.Mark.MayDiffer = d.Mark.MayDiffer || d.receipts.undone == Beginning || d.receipts.hasModifiedRewoundFile
	if d.Entity, err = folder.DescribeFiles(ctx, in.Entity, listing, d.Mark.names()); err != nil {
		return nil, err
	}
	d.Entity.Notes = slices.Concat(d.Entity.Notes, notes, changes)
	return d, d.fixColumns(underWay)
}

// Recall is Open for work on records that were kept, which reads no file. With net change by file, theirs may all be gone.
func (in Intake) Recall(ctx context.Context, last *FileMark) (d *Drop, err error) {
	if !ByFile(in.Source, in.NetChange) || last == nil || len(last.Columns) == 0 {
		return in.Open(ctx, nil, false)
	}
	d = &Drop{Mark: *last}
	if d.Entity, err = in.Source.(connector.Folder).DescribeFiles(ctx, in.Entity, connector.Listing{}, nil); err != nil {
		return nil, err
	}
	return d, d.fixColumns(true)
}

// Once reports whether each file is read once, so that a pass sees only part of the entity.
func (d *Drop) Once() bool { return d != nil && d.receipts != nil }

// ListRewrittenFiles returns the names of the files that net change reads again, since their content has changed.
func (d *Drop) ListRewrittenFiles() []string {
	if !d.Once() {
		return nil
	}
	return d.receipts.rewritten
}

// Whole reports whether a pass that began now would read everything, and so take the place of earlier ones.
func (d *Drop) Whole() bool { return !d.Once() || d.receipts.undone <= Beginning+1 }

// Begin starts a pass, within its first commit. It returns the checkpoint's FileMark, and the position to read from.
func (d *Drop) Begin(ctx context.Context, last *FileMark) (*FileMark, connector.Position, error) {
	switch {
	case d == nil:
		return last, nil, nil
	case d.Once():
		return new(d.Mark), d.Mark.At, d.receipts.begin(ctx)
	default:
		return new(d.Mark), nil, nil
	}
}

// Advance notes, within a commit, that the pass has come to a position or to its end. It returns the checkpoint's FileMark.
func (d *Drop) Advance(ctx context.Context, last *FileMark, to connector.Position, ended bool) (*FileMark, error) {
	if !d.Once() {
		return last, nil
	}
	mark, files := *last, d.Entity.Files
	before, err := connector.PlaceOf(mark.At)
	after, damaged := connector.PlaceOf(to)
	if err = errors.Join(err, damaged); err != nil {
		return nil, err
	}
	mark.At, mark.Repeats, mark.MayDiffer = nil, false, false
	if !ended {
		mark.At, files = to, files[:after.Passed(files)]
	}
	return &mark, d.receipts.issue(ctx, files[before.Passed(files):])
}
