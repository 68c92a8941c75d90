package control

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"io"
	"maps"
	"strconv"

	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// setValues decodes kept into Record, Columns and Values.
func (r *FailedRecord) setValues(kept step.Kept) (err error) {
	r.kept, r.Columns = kept, kept.Columns
	r.Values, err = record.Decode(kept.Values)
	r.Record = make(map[string]record.Value, len(r.Values))
	for i, value := range r.Values {
		r.Record[r.Columns[i]] = value
	}
	return err
}

// LoadValues replaces the truncated large values of listed records with the complete ones.
func (c *Control) LoadValues(ctx context.Context, records []FailedRecord) error {
	for i := range records {
		kept := records[i].kept
		if kept.Overflow == nil {
			continue
		}
		if err := c.Store.LoadOverflow(ctx, &kept); err != nil {
			return err
		}
		if err := records[i].setValues(kept); err != nil {
			return err
		}
	}
	return nil
}

// WriteFailedJSON writes a listed record with its complete values, of which it holds one chunk at a time.
func (c *Control) WriteFailedJSON(ctx context.Context, out io.Writer, r FailedRecord) error {
	// Each large value is encoded as the overflow's random ID followed by its index, and is then streamed in its place.
	overflow := r.kept.Overflow
	if overflow != nil {
		r.Record = maps.Clone(r.Record)
		for index := range overflow.Values {
			r.Record[r.Columns[index]] = record.NewText(overflow.ID + strconv.Itoa(index))
		}
	}
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	for overflow != nil {
		before, after, found := bytes.Cut(encoded, []byte(`"`+overflow.ID))
		if !found {
			break
		}
		digits, rest, _ := bytes.Cut(after, []byte(`"`))
		index, _ := strconv.Atoi(string(digits)) // Itoa wrote it
		if _, err := out.Write(before); err != nil {
			return err
		}
		if err := c.writeLargeValue(ctx, out, overflow, index); err != nil {
			return err
		}
		encoded = rest
	}
	_, err = out.Write(encoded)
	return err
}

// writeLargeValue writes the JSON value that record.Value.AppendJSON would.
func (c *Control) writeLargeValue(ctx context.Context, out io.Writer, overflow *step.Overflow, index int) error {
	prefix, suffix, encodeChunk := "", "", func(chunk []byte) []byte { return chunk }
	switch overflow.Values[index].Format {
	case step.OverflowText:
		prefix, suffix, encodeChunk = `"`, `"`, func(chunk []byte) []byte {
			quoted := record.NewText(string(chunk)).AppendJSON(nil)
			return quoted[1 : len(quoted)-1]
		}
	case step.OverflowBinary:
		prefix, suffix, encodeChunk = `"\\x`, `"`, func(chunk []byte) []byte { return hex.AppendEncode(nil, chunk) }
	case step.OverflowJSON:
	}
	if _, err := io.WriteString(out, prefix); err != nil {
		return err
	}
	err := c.Store.ReadOverflow(ctx, overflow, index, func(chunk []byte) error {
		_, err := out.Write(encodeChunk(chunk))
		return err
	})
	if err == nil {
		_, err = io.WriteString(out, suffix)
	}
	return err
}
