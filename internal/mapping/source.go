package mapping

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// source is a Map's query.
type source struct {
	rows
	session systems.Source
	// address stands for session in the hashes of checkpoints.
	address string
	query   connector.Query
	names   []string
	key     []int
	// guessesKey says that the key is only what an API's usually is, so that records may share it.
	guessesKey bool
	// declared holds the columns whose values must fit a type that the definition gives.
	declared []int
	// unvalidatedText holds the indexes of the columns whose text may not be UTF-8.
	unvalidatedText []int
	// converts says that some values may not come in their columns' types.
	converts bool
	// netChange is nil without net change, and stamp is the place of its column.
	netChange *step.NetChange
	stamp     int
	// drop is nil unless a pass has chosen its files.
	drop *step.Drop
}

// queryLabel stands for a Block in the failure of a record that reached none.
const queryLabel = "query"

func (c *compiler) query(path string, spec definition.Query, drop *step.Drop) (s *source, err error) {
	s = &source{session: c.sessions.scan, drop: drop}
	s.address = cmp.Or(c.sessions.sourceAddress, s.session.Address())
	if s.rows, err = s.describe(c.ctx, path, spec); err != nil {
		return nil, err
	}
	if step.ByFile(s.session, spec.NetChange) {
		spec.NetChange = "" // no column has a part in it
	}
	if s.entity.IsAPI() {
		s.listed(spec)
	} else if s.entity.Notation.JSON {
		s.expect(spec)
	}
	if err := cmp.Or(step.CheckColumns(s.entity), s.declare(path, spec.Types)); err != nil {
		return nil, err
	}
	key := spec.Key
	if len(key) == 0 {
		key = s.entity.Key
	}
	if len(key) == 0 && (!s.entity.IsFile() || spec.NetChange != "") {
		return nil, definition.PartErrorf(path, "%s has no primary key: set key to the columns that identify a record", s.name)
	}
	for _, name := range key {
		at, err := s.column(path+"/key", name)
		if err != nil {
			return nil, err
		}
		s.key = append(s.key, at)
	}
	s.names = connector.Names(s.columns)
	for i, column := range s.columns {
		if column.UnvalidatedText {
			s.unvalidatedText = append(s.unvalidatedText, i)
		}
	}
	s.query = connector.Query{Entity: s.entity, Columns: s.entity.Columns, Where: spec.Where, Key: connector.Names(s.pick(s.key))}
	s.query.Contended = c.sessions.mayWriteSource()
	if err := s.session.Validate(c.ctx, s.query); err != nil {
		return nil, refusal(c.ctx, path+"/where", err)
	}
	if err := s.followChanges(path+"/net_change", spec); err != nil {
		return nil, err
	}
	_, err = c.give(path+"/as", spec.As, s.rowType)
	return s, err
}

func (s *source) describe(ctx context.Context, path string, spec definition.Query) (rows, error) {
	if s.drop != nil {
		return s.describeDrop(ctx, string(spec.From))
	}
	if spec.SQL == "" {
		return describe(ctx, s.session, path+"/from", spec.From)
	}
	executor, ok := s.session.(connector.Executor)
	if !ok {
		return rows{}, definition.PartErrorf(path+"/sql", "sql needs a database, and %s is none", spec.From)
	}
	entity, err := executor.DescribeQuery(ctx, spec.SQL)
	if err != nil {
		return rows{}, refusal(ctx, path+"/sql", err)
	}
	return newRows(string(spec.From), entity, entity.Columns), nil
}

func (s *source) declare(path string, types map[string]string) error {
	columns := slices.Clone(s.columns)
	for _, name := range slices.Sorted(maps.Keys(types)) {
		at, err := s.column(path+"/types/"+name, name)
		if err == nil {
			columns[at].Type, err = record.ParseType(types[name])
		}
		if err != nil {
			return err
		}
		if at < len(s.entity.Columns) { // JSON may lack a declared field
			s.entity.Columns[at] = s.entity.Columns[at].AdaptToType(columns[at].Type)
		}
		s.declared, columns[at].Lists = append(s.declared, at), nil
	}
	s.rows = newRows(s.name, s.entity, columns)
	s.converts = len(types) > 0 || slices.ContainsFunc(columns, func(c connector.Column) bool { return c.Candidates != nil || c.Lists != nil })
	return nil
}

func (s *source) followChanges(path string, spec definition.Query) (err error) {
	if spec.NetChange == "" {
		return nil
	}
	if s.stamp, err = s.column(path, spec.NetChange); err != nil {
		return err
	}
	column := s.entity.Columns[s.stamp]
	if s.entity.IsFile() && s.columns[s.stamp].Type.Kind == record.Int {
		column = s.columns[s.stamp]
	}
	s.netChange = &step.NetChange{
		Column: column, Notation: s.entity.Notation, Lookback: step.Lookback(spec.Lookback), Since: spec.Since,
		Basis: digest(s.address, s.entity.Name, spec.SQL, spec.Where),
	}
	if s.entity.IsAPI() {
		s.netChange.Unread, s.netChange.Basis = true, s.entity.ID
	}
	if err := s.netChange.Check(); err != nil {
		return &definition.PartError{Path: path, Err: err}
	}
	return nil
}

func digest(parts ...string) string {
	return fmt.Sprintf("%016x", xxhash.Sum64String(fmt.Sprintf("%q", parts)))
}

// shape changes with anything that would make a position in the source mean something else.
func (s *source) shape() string {
	parts := []string{cmp.Or(s.entity.Fingerprint, s.address)}
	for _, at := range s.key {
		parts = append(parts, s.names[at], s.entity.Columns[at].Type.String())
	}
	return digest(parts...)
}

// page is the records of one query that are to be taken through the Blocks.
type page struct {
	connector.Page
	frames []*frame
}

// scan returns the query of a pass, and what makes its pages ready.
func (s *source) scan(mark *step.Mark) (connector.Query, func(connector.Page) *page) {
	q, floor := s.query, step.Beginning
	if s.netChange != nil {
		floor = mark.Floor
		q.Since = s.netChange.Narrow(mark)
	}
	return q, func(read connector.Page) *page {
		batch := s.padded(read.Rows.Unpacked())
		p, frames := &page{Page: read, frames: make([]*frame, 0, batch.Len())}, make([]frame, batch.Len())
		for i := range frames {
			f := &frames[i]
			if f.row, f.values = i, batch.Row(i); read.Lines != nil {
				f.kept.Line = read.Lines[i]
			}
			if read.Files != nil {
				f.kept.File = read.Files[i]
			}
			if s.netChange != nil {
				if f.stamp = s.netChange.Stamp(f.values[s.stamp]); f.stamp < floor {
					continue
				}
			}
			if fault, faulty := read.Faults[i]; faulty {
				s.unreadable(f, fault)
			} else {
				f.kept.Identity = s.identity(f.values)
				s.admit(f)
			}
			p.frames = append(p.frames, f)
		}
		return p
	}
}

func (s *source) unreadable(f *frame, fault connector.Fault) {
	if fault.Text != "" {
		f.kept.Columns, f.kept.Values = []string{"text"}, record.Encode(nil, record.NewText(fault.Text))
	}
	f.refuse(queryLabel, errors.New(fault.Reason))
}

// hasKey reports whether a record's key tells it from the others. Any number of them may have a NULL there.
func (s *source) hasKey(values []record.Value) bool {
	return len(s.key) > 0 && !slices.ContainsFunc(s.key, func(at int) bool { return values[at].IsNull() })
}

// encodeKey takes a record with no key as a whole.
func (s *source) encodeKey(b []byte, values []record.Value) []byte {
	if !s.hasKey(values) {
		return record.Encode(b, values...)
	}
	for _, at := range s.key {
		b = record.Encode(b, values[at])
	}
	return b
}

func (s *source) identity(values []record.Value) int64 {
	var room [64]byte
	return cmp.Or(int64(xxhash.Sum64(s.encodeKey(room[:0], values))), 1)
}

// admit makes the record that formulas see from the values as they were read, which stay as they are.
func (s *source) admit(f *frame) {
	cells := f.values
	if s.converts {
		cells = make([]record.Value, len(f.values))
		for at, v := range f.values {
			cells[at] = s.typed(at, v)
		}
	}
	for _, at := range s.unvalidatedText {
		if err := record.ValidateText(f.values[at]); err != nil {
			f.refuse(queryLabel, fmt.Errorf("%s: %w", s.names[at], err))
		}
	}
	for _, at := range s.declared {
		if f.values[at].IsNull() { // it may be absent, and must stay so
			continue
		}
		var err error
		if cells[at], err = record.Convert(f.values[at], &s.columns[at].Type, s.entity.Notation); err != nil {
			f.refuse(queryLabel, fmt.Errorf("%s: %w", s.names[at], err))
		}
	}
	if s.entity.IsAPI() {
		f.record = s.document(cells)
	} else {
		f.record = formula.Row(s.rowType, cells)
	}
}

// keep returns a record as the store is to have it.
func (s *source) keep(f *frame) step.Kept {
	kept := f.kept
	if kept.Values == nil {
		key := make([]record.Value, len(s.key))
		for i, at := range s.key {
			key[i] = f.values[at]
		}
		kept.Key, kept.Columns, kept.Values = spell(s.pick(s.key), key), s.names, record.Encode(nil, f.values...)
		if s.hasReferences() && readable(f) {
			hash := sha256.Sum256(s.encodeVersion(nil, f.values))
			kept.SourceVersion = step.SourceVersion{Hash: hash[:hashSize], Stamp: f.stamp}
		}
	}
	return kept
}

// restore is the inverse of keep, for a source that may have gained or lost columns.
func (s *source) restore(kept step.Kept) (*frame, error) {
	values, err := record.Decode(kept.Values)
	if err != nil || len(values) != len(kept.Columns) {
		return nil, fmt.Errorf("read a kept record: %w", record.ErrCorrupt)
	}
	f := &frame{kept: kept, values: make([]record.Value, len(s.columns))}
	if s.entity.Notation.JSON {
		f.values = slices.Repeat([]record.Value{record.Absent()}, len(s.columns))
	}
	for i, at := range connector.Indexes(s.columns, kept.Columns) {
		if at >= 0 {
			f.values[at] = values[i]
		}
	}
	s.admit(f)
	return f, nil
}
