package mapping

import (
	"cmp"
	"fmt"
	"os"

	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/platform"
	"github.com/sluice/sluice/internal/record"
)

const (
	// spoolPageBytes is the encoded size at which a page of a rowSpool ends.
	spoolPageBytes = 64 << 10
	// cellOverheadBytes is the memory that a value needs besides its content.
	cellOverheadBytes = 32
)

// rowSpool collects the rows that one fetch finds. They stay in memory until they exceed windowBudget,
// and then all go to a temporary file. It implements formula.External.
type rowSpool struct {
	result              *result
	rowCount, byteCount int
	// buffered holds the rows until there is a file.
	buffered [][]record.Value
	file     *os.File
	// pages ends with the page that is being filled, whose encoded rows are pending.
	pages   []spoolPage
	pending []byte
	// cachedCells are those of the page cachedPage, which was read last.
	cachedPage  int
	cachedCells []record.Value
	// readErr is the first error of Get.
	readErr error
}

// spoolPage is where a page begins. It ends where the next one begins.
type spoolPage struct {
	firstRow int
	offset   int64
}

func wrapSpoolError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("spill the rows of a fetch to a temporary file in %s (TMPDIR): %w", os.TempDir(), err)
}

// addRow appends a row with the columns of s.result.
func (s *rowSpool) addRow(row []record.Value) (err error) {
	for _, cell := range row {
		s.byteCount += cellOverheadBytes + len(cell.Raw())
	}
	if s.file != nil {
		return s.writeRow(row)
	}
	s.buffered = append(s.buffered, row)
	if len(s.buffered) <= windowBudget.Rows && s.byteCount <= windowBudget.Bytes {
		return nil
	}
	if s.file, err = platform.Scratch("sluice-fetch"); err != nil {
		return wrapSpoolError(err)
	}
	s.pages = []spoolPage{{}}
	for i := 0; i < len(s.buffered) && err == nil; i++ {
		err = s.writeRow(s.buffered[i])
	}
	s.buffered = nil
	return err
}

func (s *rowSpool) writeRow(row []record.Value) error {
	s.pending = record.Encode(s.pending, row...)
	s.rowCount++
	if len(s.pending) < spoolPageBytes {
		return nil
	}
	return s.flushPage()
}

func (s *rowSpool) flushPage() error {
	written, err := s.file.Write(s.pending)
	s.pages = append(s.pages, spoolPage{firstRow: s.rowCount, offset: s.pages[len(s.pages)-1].offset + int64(written)})
	s.pending = s.pending[:0]
	return wrapSpoolError(err)
}

// finishList returns the rows as a list. If s.file is not nil, the list is valid only until closeFile.
func (s *rowSpool) finishList() (formula.Value, error) {
	if s.file != nil {
		return formula.NewExternalList(s), s.flushPage()
	}
	items := make([]formula.Value, len(s.buffered))
	for i, row := range s.buffered {
		items[i] = s.result.table.row(s.result.places, row)
	}
	return formula.ListOf(items), nil
}

// closeFile deletes the file, and returns the first error in reading it.
func (s *rowSpool) closeFile() error {
	if s.file != nil {
		_ = s.file.Close() // its content is no longer needed
	}
	return s.readErr
}

// Len implements formula.External.
func (s *rowSpool) Len() int { return s.rowCount }

// ByteCount implements formula.External.
func (s *rowSpool) ByteCount() int { return s.byteCount }

// Get implements formula.External.
func (s *rowSpool) Get(index int) formula.Value {
	if err := s.loadPage(index); err != nil {
		s.readErr = cmp.Or(s.readErr, wrapSpoolError(err))
		return formula.Value{}
	}
	width := len(s.result.places)
	start := (index - s.pages[s.cachedPage].firstRow) * width
	return s.result.table.row(s.result.places, s.cachedCells[start:start+width])
}

// loadPage caches the page that has the row at index.
func (s *rowSpool) loadPage(index int) error {
	page := s.cachedPage
	for index < s.pages[page].firstRow {
		page--
	}
	for index >= s.pages[page+1].firstRow {
		page++
	}
	if page == s.cachedPage && s.cachedCells != nil {
		return nil
	}
	encoded := make([]byte, s.pages[page+1].offset-s.pages[page].offset)
	if _, err := s.file.ReadAt(encoded, s.pages[page].offset); err != nil {
		return err
	}
	cells, err := record.Decode(encoded)
	if err == nil {
		s.cachedPage, s.cachedCells = page, cells
	}
	return err
}
