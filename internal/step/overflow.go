package step

// Overflow locates the large values of a Kept record, of which Kept.Values has only the first bytes.
// The store keeps them in chunks, so that listing or writing a record never needs a whole value in memory.
type Overflow struct {
	ID string `json:"id"`
	// Digest is that of the record's complete Values.
	Digest string `json:"digest"`
	// Values is keyed by the index of each large value in the record.
	Values map[int]OverflowValue `json:"values"`
}

// OverflowValue describes one large value.
type OverflowValue struct {
	Size   int            `json:"size"`
	Format OverflowFormat `json:"format"`
}

// OverflowFormat says how a large value is written in JSON.
type OverflowFormat string

// The formats. They are stored.
const (
	// OverflowText is valid UTF-8, in chunks that end between characters.
	OverflowText OverflowFormat = "text"
	// OverflowJSON is a valid JSON document.
	OverflowJSON OverflowFormat = "json"
	// OverflowBinary is anything else.
	OverflowBinary OverflowFormat = "binary"
)
