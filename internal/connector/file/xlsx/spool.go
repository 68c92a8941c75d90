package xlsx

import (
	"errors"
	"fmt"
	"os"
)

const spoolBuffer = 128 << 10

// spool is bytes that are written once and then read at any offset. Once it outgrows its buffer it is a temporary file.
type spool struct {
	file *os.File
	// stored counts the bytes in the file, and tail holds those after them.
	stored int64
	tail   []byte
}

func (s *spool) size() int64 { return s.stored + int64(len(s.tail)) }

// spill is to be called after each append to tail.
func (s *spool) spill() (err error) {
	if len(s.tail) < spoolBuffer {
		return nil
	}
	if s.file == nil {
		// With no name, the file goes when the spool or the process does, however that ends.
		if s.file, err = os.CreateTemp("", "sluice-xlsx"); err == nil {
			err = os.Remove(s.file.Name())
		}
	}
	if err == nil {
		_, err = s.file.Write(s.tail)
	}
	if err != nil {
		return fmt.Errorf("unpacking it into a temporary file: %w", err)
	}
	s.stored, s.tail = s.size(), s.tail[:0]
	return nil
}

// read fills b from an offset.
func (s *spool) read(b []byte, offset int64) error {
	if offset+int64(len(b)) > s.size() {
		return errors.New("its temporary file ends early")
	}
	stored := min(max(s.stored-offset, 0), int64(len(b)))
	copy(b[stored:], s.tail[max(offset-s.stored, 0):])
	if stored == 0 {
		return nil
	}
	_, err := s.file.ReadAt(b[:stored], offset)
	return err
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
	}
}
