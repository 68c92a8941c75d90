package mapping

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// versions is the table, beside the checkpoint, of the versions of rows that a Map with net change has handled.
// A complete pass leaves only those that the next will read again.
type versions struct {
	source *source
	target connector.Target
	name   string
	// table is nil until a pass has created it.
	table *connector.Entity
	keyHasher
}

const (
	keyColumn, versionColumn, stampColumn = 0, 1, 2
	hashSize                              = 16
)

func openVersions(ctx context.Context, p *program, key connector.CheckpointKey) (v *versions, err error) {
	v = &versions{source: p.source, target: p.sessions.ledger, name: getVersionsName(key)}
	v.table, err = describeVersions(ctx, v.target, v.name)
	return v, err
}

func getVersionsName(key connector.CheckpointKey) string {
	return connector.Reserved + "versions_" + step.WorkID(key)
}

// describeVersions returns nil if the table does not exist.
func describeVersions(ctx context.Context, target connector.Target, name string) (*connector.Entity, error) {
	table, err := target.Describe(ctx, name)
	if err != nil && !errors.Is(err, connector.ErrNoEntity) {
		return nil, fmt.Errorf("describe %s: %w", name, err)
	}
	return table, nil
}

// encodeVersion appends to buffer the text that the hash of a row's version is computed from.
func (s *source) encodeVersion(buffer []byte, values []record.Value) []byte {
	for index, value := range values {
		if !value.IsNull() { // so that a new column does not make every row a new version
			buffer = record.Encode(buffer, record.NewText(s.names[index]), value)
		}
	}
	return buffer
}

// begin creates the table if need be, and forgets what rewinds have undone.
func (v *versions) begin(ctx context.Context, undone step.Stamp) (err error) {
	switch {
	case v.table == nil:
		bytes, number := v.target.Adopt(record.Type{Kind: record.Bytes}), v.target.Adopt(record.Type{Kind: record.Int})
		columns := []connector.Column{{Name: "row_key", Type: bytes}, {Name: "version", Type: bytes}, {Name: "stamp", Type: number}}
		if err = v.target.Create(ctx, &connector.Entity{Name: v.name, Columns: columns, Key: []string{"row_key"}}); err == nil {
			v.table, err = v.target.Describe(ctx, v.name)
		}
		return err
	case undone == step.Beginning:
		return v.forget(ctx, undone, step.Unstamped)
	case undone != step.Unstamped:
		return v.forget(ctx, undone, step.Unstamped-1)
	default:
		return nil
	}
}

func (v *versions) forget(ctx context.Context, from, to step.Stamp) error {
	return v.target.Prune(ctx, v.table, v.table.Columns[stampColumn].Name, int64(max(from, referenceStamp+1)), int64(to))
}

// entries returns a row of the table for each frame.
func (v *versions) entries(frames []*frame) record.Batch {
	cells := make([]record.Value, 0, 3*len(frames))
	var encoded []byte
	for _, f := range frames {
		encoded = v.source.encodeVersion(encoded[:0], f.values)
		version := sha256.Sum256(encoded)
		key := record.NewBytes(version[:hashSize]) // a file may hold several versions of one key
		if !v.source.entity.IsFile() && v.source.hasKey(f.values) {
			encoded = v.source.encodeKey(encoded[:0], f.values)
			key = v.hashKey(encoded)
		}
		cells = append(cells, key, record.NewBytes(version[:hashSize]), record.NewInt(int64(f.stamp)))
	}
	return record.NewBatch(3, cells)
}

func readable(f *frame) bool { return f.kept.Identity != 0 }

// unhandled returns the frames whose versions are new. One stamped in what a rewind has undone counts as new.
func (v *versions) unhandled(ctx context.Context, frames []*frame, undone step.Stamp) ([]*frame, error) {
	if v.table == nil || len(frames) == 0 {
		return frames, nil
	}
	entries := v.entries(frames)
	found, err := v.target.(connector.Finder).Lookup(ctx, connector.Lookup{
		Entity: v.table, Match: v.table.Columns[:versionColumn], Values: entries.Project([]int{keyColumn}), Columns: v.table.Columns[versionColumn:stampColumn],
	})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", v.name, err)
	}
	handled := make(map[record.Value]bool, len(frames))
	for i, of := range found.For {
		stamp := frames[of].stamp
		handled[found.Rows.Cell(i, 0)] = undone != step.Beginning && (stamp < undone || stamp == step.Unstamped)
	}
	var fresh []*frame
	for i, f := range frames {
		if version := entries.Cell(i, versionColumn); !readable(f) || !handled[version] {
			fresh, handled[version] = append(fresh, f), true
		}
	}
	return fresh, nil
}

// remember notes that the frames have been handled, whether they finished, failed or are waiting.
func (v *versions) remember(ctx context.Context, frames []*frame) error {
	if frames = where(frames, readable); len(frames) == 0 {
		return nil
	}
	_, err := v.target.Write(ctx, connector.Write{
		Op: connector.Upsert, Entity: v.table, Columns: v.table.Columns, Match: v.table.Key, Rows: v.entries(frames),
	})
	return err
}
