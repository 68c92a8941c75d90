package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
	"uuid"

	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

const (
	// A value of more than maxInlineBytes is stored in chunks, and only its first previewBytes stay in its record.
	maxInlineBytes = 64 << 10
	previewBytes   = 8 << 10
	chunkBytes     = 1 << 20
)

// computeDigest returns the same text for two records only if they have the same values.
func computeDigest(kept step.Kept) string {
	if kept.Overflow != nil {
		return kept.Overflow.Digest
	}
	sum := sha256.Sum256(kept.Values)
	return hex.EncodeToString(sum[:16])
}

// cutPrefix returns at most size bytes of content. In valid UTF-8 it does not split a character.
func cutPrefix(content []byte, size int) []byte {
	if len(content) <= size {
		return content
	}
	end := size
	for end > size-utf8.UTFMax && !utf8.RuneStart(content[end]) {
		end--
	}
	return content[:end]
}

func selectFormat(kind record.Kind, content []byte) step.OverflowFormat {
	switch {
	case kind == record.Bytes || !utf8.Valid(content):
		return step.OverflowBinary
	case kind == record.JSON && json.Valid(content):
		return step.OverflowJSON
	default:
		return step.OverflowText
	}
}

// stageOverflow stores the large values of a record of the handover with that serial, and truncates them in kept.
func (s Shelf) stageOverflow(ctx context.Context, serial string, kept *step.Kept) error {
	if len(kept.Values) <= maxInlineBytes {
		return nil
	}
	contents, values := map[int][]byte{}, map[int]step.OverflowValue{}
	truncated, err := record.ReplaceContents(kept.Values, func(index int, kind record.Kind, content []byte) []byte {
		if len(content) <= maxInlineBytes {
			return content
		}
		contents[index] = content
		values[index] = step.OverflowValue{Size: len(content), Format: selectFormat(kind, content)}
		return cutPrefix(content, previewBytes)
	})
	if err != nil || len(values) == 0 {
		return err
	}
	id := uuid.New().String()
	kept.Values, kept.Overflow = truncated, &step.Overflow{ID: id, Digest: computeDigest(*kept), Values: values}
	_, err = s.store.db.exec(ctx, "INSERT INTO overflows (id, solution, step, staged_serial) VALUES ($1, $2, $3, $4)",
		id, s.solution, s.step, serial)
	for index, content := range contents {
		for part := 0; len(content) > 0 && err == nil; part++ {
			chunk := cutPrefix(content, chunkBytes)
			content = content[len(chunk):]
			_, err = s.store.db.exec(ctx,
				"INSERT INTO overflow_chunks (overflow, value_index, part, content) VALUES ($1, $2, $3, $4)",
				id, index, part, chunk)
		}
	}
	return err
}

// attachOverflows ties each overflow of h to its record, so that it is deleted with the record.
func (b *batch) attachOverflows(pass string, h step.Handover) {
	const statement = `UPDATE overflows SET staged_serial = NULL, pass = $4, number = $5, waiting_id = $6
		WHERE solution = $1 AND step = $2 AND id = $3`
	var args [][]any
	for _, failure := range h.Failures {
		if failure.Overflow != nil {
			args = append(args, []any{failure.Overflow.ID, pass, failure.Number, nil})
		}
	}
	for _, waiter := range h.Waiting {
		if waiter.Overflow != nil {
			args = append(args, []any{waiter.Overflow.ID, nil, nil, waiter.ID})
		}
	}
	b.each(statement, len(args), func(i int) []any { return args[i] })
}

// ReadOverflow calls visit with each chunk of the large value at index.
func (s *Store) ReadOverflow(ctx context.Context, overflow *step.Overflow, index int, visit func([]byte) error) error {
	for part, remaining := 0, overflow.Values[index].Size; remaining > 0; part++ {
		chunk, err := one(collect(ctx, s.reads, itself[[]byte],
			"SELECT content FROM overflow_chunks WHERE overflow = $1 AND value_index = $2 AND part = $3",
			overflow.ID, index, part))
		if errors.Is(err, ErrNotFound) {
			return fmt.Errorf("a record was dismissed or reprocessed while it was being read: %w", err)
		}
		if err == nil {
			err = visit(chunk)
		}
		if err != nil {
			return err
		}
		remaining -= len(chunk)
	}
	return nil
}

// LoadOverflow makes kept.Values complete.
func (s *Store) LoadOverflow(ctx context.Context, kept *step.Kept) error {
	overflow := kept.Overflow
	if overflow == nil {
		return nil
	}
	contents := map[int][]byte{}
	for index, value := range overflow.Values {
		contents[index] = make([]byte, 0, value.Size)
		err := s.ReadOverflow(ctx, overflow, index, func(chunk []byte) error {
			contents[index] = append(contents[index], chunk...)
			return nil
		})
		if err != nil {
			return err
		}
	}
	values, err := record.ReplaceContents(kept.Values, func(index int, _ record.Kind, preview []byte) []byte {
		if content, isLarge := contents[index]; isLarge {
			return content
		}
		return preview
	})
	kept.Values, kept.Overflow = values, nil
	return err
}

// loadOverflows is LoadOverflow for the first of some records: as many as have step.OperationBytes, and at least one.
// It returns those records.
func loadOverflows[T any](ctx context.Context, s *Store, records []T, getKept func(*T) *step.Kept) ([]T, error) {
	loadedBytes := 0
	for i := range records {
		if loadedBytes > step.OperationBytes {
			return records[:i], nil
		}
		kept := getKept(&records[i])
		if kept.Overflow == nil {
			continue
		}
		if err := s.LoadOverflow(ctx, kept); err != nil {
			return nil, err
		}
		loadedBytes += len(kept.Values)
	}
	return records, nil
}
