package mapping

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

const (
	// Integer keys that differ only in their low bucketBits share the first bucketPrefixSize bytes of their hash.
	// An index takes neighbouring keys much faster than random ones.
	bucketBits, bucketPrefixSize = 12, 4
	// rehashPageRows is the row count of one query of rehashPlainKeys.
	rehashPageRows = 50_000
)

// keyHasher computes the row_key of the versions table, in which a source's key must not be readable.
type keyHasher struct {
	// bucketHash is that of bucket, the last one used. It is zero before the first.
	bucket     int64
	bucketHash [sha256.Size]byte
}

// hashKey returns the row_key for a key as record.Encode writes it.
func (h *keyHasher) hashKey(encodedKey []byte) record.Value {
	sum := sha256.Sum256(encodedKey)
	if len(encodedKey) < hashSize && record.Kind(encodedKey[0]) == record.Int {
		number, _ := binary.Varint(encodedKey[1:])
		if bucket := number >> bucketBits; bucket != h.bucket || h.bucketHash == [sha256.Size]byte{} {
			h.bucket, h.bucketHash = bucket, sha256.Sum256(binary.AppendVarint(nil, bucket))
		}
		copy(sum[:], h.bucketHash[:bucketPrefixSize])
	}
	return record.NewBytes(sum[:hashSize])
}

// upgradeVersions is the operation that runs rehashPlainKeys, once in each pass.
func (r *runner) upgradeVersions(ctx context.Context, next *checkpoint) error {
	next.State.HashedKeys = true
	return r.feed.versions.rehashPlainKeys(ctx)
}

// rehashPlainKeys replaces the keys shorter than hashSize, which checkpoint version 2 stored unhashed.
// It runs within the caller's transaction.
func (v *versions) rehashPlainKeys(ctx context.Context) error {
	if deferring, ok := v.target.(*postponed); ok { // each query must see the writes before it
		direct := &versions{target: deferring.Target, table: v.table}
		return deferring.later(func() error { return direct.rehashPlainKeys(ctx) })
	}
	for {
		found, err := v.target.Lookup(ctx, connector.Lookup{
			Entity: v.table, Values: record.NewCountedBatch(0, 1, nil), Columns: v.table.Columns,
			Where: fmt.Sprintf("length(row_key) < %d", hashSize), Most: rehashPageRows,
		})
		if err != nil || len(found.For) == 0 {
			return err
		}
		write := connector.Write{
			Op: connector.Delete, Entity: v.table, Columns: v.table.Columns[:versionColumn], Match: v.table.Key,
			Rows: found.Rows.Project([]int{keyColumn}),
		}
		if _, err := v.target.Write(ctx, write); err != nil {
			return err
		}
		var cells []record.Value
		for i := range found.Rows.Len() {
			row := found.Rows.Row(i)
			cells = append(cells, v.hashKey([]byte(row[keyColumn].Raw())), row[versionColumn], row[stampColumn])
		}
		write.Op, write.Columns, write.Rows = connector.Upsert, v.table.Columns, record.NewBatch(3, cells)
		if _, err := v.target.Write(ctx, write); err != nil {
			return err
		}
	}
}
