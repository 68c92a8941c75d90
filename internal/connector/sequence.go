package connector

import "context"

// Sequence generates a column's default values, and does not follow the explicit values that the column is given.
type Sequence struct {
	Column, Name           string
	ID, MinValue, MaxValue int64
	IsAscending            bool
	// MissingGrant names the privileges that the role needs to advance it. It is empty if the role has them.
	MissingGrant string
}

// SequenceAdvancer is a database with Sequences. It never moves one back, and ignores values outside its range.
type SequenceAdvancer interface {
	// ListSequences returns the sequences of e's columns, in ID order.
	ListSequences(ctx context.Context, e *Entity) ([]Sequence, error)
	// AdvancePastColumn moves sequence past every value of its column in e.
	AdvancePastColumn(ctx context.Context, e *Entity, sequence Sequence) error
	// AdvancePastValue moves sequence past value, by the time that the open transaction commits.
	AdvancePastValue(ctx context.Context, sequence Sequence, value int64) error
}
