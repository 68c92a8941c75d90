package replication

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// duplicateDetection is how a pass counts the rows of a file or an API that a later row with the same key supersedes.
// It is empty where there is no key, and for a database, whose scan fails a repeated key.
type duplicateDetection string

const (
	// detectByOutcome is for a table that was empty, where any row that matches another repeats a key of this pass.
	detectByOutcome duplicateDetection = "outcome"
	// detectByScratch collects the written keys in the scratch table, and counts the duplicates at the end.
	detectByScratch duplicateDetection = "scratch"
)

// firstWrittenKeyNumber tells the keys of written rows from those that the scratch table holds only to prevent
// a delete, which are numbered from 0.
const firstWrittenKeyNumber = 1 << 30

func (p *plan) chooseDuplicateDetection(isTableEmpty bool) duplicateDetection {
	switch {
	case len(p.key) == 0, !p.source.IsListing(), p.drop.Once() && len(p.source.Files) == 0:
		return ""
	case isTableEmpty:
		return detectByOutcome
	default:
		return detectByScratch
	}
}

// trackDuplicates follows a successful write of rows, within its savepoint.
func (l *lane) trackDuplicates(ctx context.Context, p *portion, s state, rows record.Batch, w connector.Written) error {
	switch s.Duplicates {
	case detectByScratch:
		return l.target.Fill(ctx, l.scratch(), firstWrittenKeyNumber, rows.Project(l.plan.key))
	case detectByOutcome:
		for _, outcome := range w.Outcomes {
			if outcome != connector.Created {
				p.supersededCount++
			}
		}
	}
	return nil
}

// noteSuperseded adds the count of superseded rows to the notes of a pass that has written every row.
func (c *copier) noteSuperseded(ctx context.Context, s *state) (err error) {
	if s.Duplicates == detectByScratch {
		s.Superseded, err = c.target.CountDuplicates(ctx, c.scratch(), firstWrittenKeyNumber)
		if err != nil {
			return fmt.Errorf("count the repeated keys of %s: %w", c.plan.spec.Name, err)
		}
	}
	if s.Superseded > 0 {
		s.note(c.plan.describeSuperseded(s.Superseded))
	}
	return nil
}

func (p *plan) describeSuperseded(rowCount int64) string {
	return fmt.Sprintf("%s superseded by a later row with the same key (%s): "+
		"if they are different records, set key to columns that tell them apart",
		english.Plural(int(rowCount), "row", ""), strings.Join(p.keyNames(p.sourceColumns()), ", "))
}
