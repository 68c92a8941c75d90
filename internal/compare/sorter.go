package compare

import (
	"bufio"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"os"
	"slices"

	"github.com/sluice/sluice/internal/platform"
)

const entryBytes = 32

// runEntries is how many entries a sorter holds before it sets them aside. Tests lower it.
var runEntries = 1 << 18

// sorter sorts any number of entries, by way of sorted runs in a temporary file.
type sorter struct {
	// lastWins keeps only the last entry of each key.
	lastWins bool

	held, spare []entry
	file        *os.File
	runs        int
}

func compareKeys(a, b *entry) int {
	if a.key[0] != b.key[0] {
		return cmp.Compare(a.key[0], b.key[0])
	}
	return cmp.Compare(a.key[1], b.key[1])
}

func (s *sorter) compare(a, b entry) int {
	if order := compareKeys(&a, &b); order != 0 {
		return order
	}
	if s.lastWins {
		return cmp.Compare(b.place, a.place)
	}
	return cmp.Compare(a.content, b.content)
}

func (s *sorter) add(e entry) error {
	if s.held = append(s.held, e); len(s.held) < runEntries {
		return nil
	}
	if err := s.spill(); err != nil {
		return fmt.Errorf("set digests aside (TMPDIR says where): %w", err)
	}
	return nil
}

// sort deals the entries into buckets by their first bits. Digests spread evenly, so little is then left to compare.
func (s *sorter) sort() {
	width := max(bits.Len(uint(len(s.held)))-3, 0)
	next := make([]int32, 1<<width+1)
	for i := range s.held {
		next[s.held[i].key[0]>>(64-width)+1]++
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	dealt := slices.Grow(s.spare[:0], len(s.held))[:len(s.held)]
	for _, e := range s.held {
		bucket := e.key[0] >> (64 - width)
		dealt[next[bucket]] = e
		next[bucket]++
	}
	start := int32(0)
	for _, end := range next {
		slices.SortFunc(dealt[start:end], s.compare)
		start = end
	}
	s.held, s.spare = dealt, s.held
}

func (s *sorter) spill() (err error) {
	if s.file == nil {
		if s.file, err = platform.Scratch("sluice-verify"); err != nil {
			return err
		}
	}
	s.sort()
	w := bufio.NewWriterSize(s.file, 1<<16)
	for _, e := range s.held {
		b := w.AvailableBuffer()
		for _, word := range [...]uint64{e.key[0], e.key[1], e.content, e.place} {
			b = binary.LittleEndian.AppendUint64(b, word)
		}
		_, _ = w.Write(b) // Flush has any error
	}
	s.held, s.runs = s.held[:0], s.runs+1
	return w.Flush()
}

func (s *sorter) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
	}
}

// merged returns all the entries in order. The runs share the memory of one, as far as that lets them read in blocks.
func (s *sorter) merged() *stream {
	s.sort()
	out := &stream{sorter: s}
	size := int64(runEntries) * entryBytes
	runs := []*run{{held: s.held}}
	for i := range int64(s.runs) {
		runs = append(runs, &run{file: bufio.NewReaderSize(io.NewSectionReader(s.file, i*size, size), max(int(size)/s.runs, 512))})
	}
	s.spare, out.heads = nil, slices.DeleteFunc(runs, func(r *run) bool { return !out.step(r) })
	heap.Init(out)
	return out
}

// run is sorted entries, in a file or in memory.
type run struct {
	head entry
	file *bufio.Reader
	held []entry
}

// stream is a heap of runs.
type stream struct {
	*sorter
	heads []*run
	// err is why it ended early.
	err error
}

// step moves a run on, and reports whether it has a head.
func (s *stream) step(r *run) bool {
	if r.file == nil {
		if len(r.held) == 0 {
			return false
		}
		r.head, r.held = r.held[0], r.held[1:]
		return true
	}
	b, err := r.file.Peek(entryBytes)
	if err != nil {
		if !errors.Is(err, io.EOF) {
			s.err = fmt.Errorf("read the digests that were set aside: %w", err)
		}
		return false
	}
	word := binary.LittleEndian.Uint64
	r.head = entry{identity{[2]uint64{word(b), word(b[8:])}, word(b[16:])}, word(b[24:])}
	_, _ = r.file.Discard(entryBytes) // they have just been seen
	return true
}

// peek returns the next entry, which lasts until take, or nil at the end.
func (s *stream) peek() *entry {
	if len(s.heads) == 0 {
		return nil
	}
	return &s.heads[0].head
}

func (s *stream) take() entry {
	taken := *s.peek()
	for more := true; more; more = s.lastWins && s.has(taken.key) {
		if s.step(s.heads[0]) {
			heap.Fix(s, 0)
		} else {
			heap.Pop(s)
		}
	}
	return taken
}

// has reports whether the next entry has that key.
func (s *stream) has(key [2]uint64) bool { return len(s.heads) > 0 && s.heads[0].head.key == key }

func (s *stream) Len() int           { return len(s.heads) }
func (s *stream) Less(i, j int) bool { return s.compare(s.heads[i].head, s.heads[j].head) < 0 }
func (s *stream) Swap(i, j int)      { s.heads[i], s.heads[j] = s.heads[j], s.heads[i] }
func (s *stream) Push(r any)         { s.heads = append(s.heads, r.(*run)) }

func (s *stream) Pop() any {
	last := s.heads[len(s.heads)-1]
	s.heads = s.heads[:len(s.heads)-1]
	return last
}
