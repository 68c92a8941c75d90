package mapping

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// A sequence must move past the explicit values that Blocks give its column, or the database would generate them
// again. A Map advances it when it ends. A service has no end, so it does that in each request's transaction.

// tableSequence is the sequence of a column to which a Block gives explicit values.
type tableSequence struct {
	connector.Sequence
	// lastUsed is the furthest value that the current request has written, if isUsed.
	lastUsed int64
	isUsed   bool
}

// loadSequences sets t.sequences for the columns in t.set.
func (t *table) loadSequences(ctx context.Context) error {
	advancer, hasSequences := t.link.Source.(connector.SequenceAdvancer)
	written := slices.DeleteFunc(t.pick(t.set), func(c connector.Column) bool {
		return !c.HasDefault || (c.Type.Kind != record.Int && c.Type.Kind != record.Decimal)
	})
	if !hasSequences || len(written) == 0 {
		return nil
	}
	sequences, err := advancer.ListSequences(ctx, t.entity)
	t.sequences = nil
	for _, sequence := range sequences {
		if connector.Index(written, sequence.Column) >= 0 {
			t.sequences = append(t.sequences, tableSequence{Sequence: sequence})
		}
	}
	return err
}

// listSequenceNotes names the sequences that the role may not advance. That is no error, because a role with
// privileges on the table alone can still write it.
func (t *table) listSequenceNotes() []string {
	var notes []string
	for _, s := range t.sequences {
		if s.MissingGrant != "" {
			notes = append(notes, fmt.Sprintf("the sequence %s is not advanced past the values written to %s.%s: "+
				"grant the role %s", s.Name, t.name, s.Column, s.MissingGrant))
		}
	}
	return notes
}

// syncSequences advances each sequence past every value of its column.
func (p *program) syncSequences(ctx context.Context) error {
	return p.forEachSequence(func(t *table, advancer connector.SequenceAdvancer, s *tableSequence) error {
		return advancer.AdvancePastColumn(ctx, t.entity, s.Sequence)
	})
}

// recordSequenceValues updates lastUsed from the rows that request has written.
func (t *table) recordSequenceValues(request connector.Write, outcomes []connector.Outcome) {
	for i := range t.sequences {
		s := &t.sequences[i]
		for columnIndex, column := range request.Columns {
			if column.Stored() != s.Column {
				continue
			}
			for row, outcome := range outcomes {
				if outcome == connector.Created || outcome == connector.Updated {
					s.recordValue(request.Rows.Cell(row, columnIndex))
				}
			}
		}
	}
}

func (s *tableSequence) recordValue(value record.Value) {
	integer, err := record.Convert(value, &record.Type{Kind: record.Int}, record.Notation{})
	number := integer.Int()
	if err != nil || integer.IsNull() || number < s.MinValue || number > s.MaxValue {
		return // the sequence cannot generate it
	}
	if !s.isUsed || (number > s.lastUsed) == s.IsAscending {
		s.lastUsed, s.isUsed = number, true
	}
}

// clearSequenceValues discards what recordSequenceValues recorded for the previous request.
func (p *program) clearSequenceValues() {
	for _, t := range p.tables {
		for i := range t.sequences {
			t.sequences[i].isUsed = false
		}
	}
}

// advanceUsedSequences advances each sequence past the values that the current request has written.
func (p *program) advanceUsedSequences(ctx context.Context) error {
	return p.forEachSequence(func(_ *table, advancer connector.SequenceAdvancer, s *tableSequence) error {
		if !s.isUsed {
			return nil
		}
		return advancer.AdvancePastValue(ctx, s.Sequence, s.lastUsed)
	})
}

// forEachSequence visits the sequences that the role may advance.
func (p *program) forEachSequence(visit func(*table, connector.SequenceAdvancer, *tableSequence) error) error {
	for _, t := range p.tables {
		for i := range t.sequences {
			if t.sequences[i].MissingGrant != "" {
				continue
			}
			if err := visit(t, t.link.Source.(connector.SequenceAdvancer), &t.sequences[i]); err != nil {
				return fmt.Errorf("write to %s: %w", t.name, err)
			}
		}
	}
	return nil
}
