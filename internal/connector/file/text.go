package file

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice/sluice/internal/connector/file/format"
)

const (
	chunkSize = 256 << 10
	// keptChunks cover the pages that a scan reads ahead of its last commit.
	keptChunks = 32
)

// stream is a file's text, which can only be unpacked and decoded from its start. It keeps its last chunks,
// and outlasts the open file, so that the next activity of a run goes on from where this one was.
type stream struct {
	of     *version
	stored stored
	text   io.Reader
	// kept holds the text from the offset first, in full chunks but for the file's last.
	kept      [][]byte
	first, at int64
	err       error
}

// stored reads whichever open file stands for the stream's version.
type stored struct {
	file io.ReaderAt
	at   int64
}

func (s *stored) Read(p []byte) (int, error) {
	n, err := s.file.ReadAt(p, s.at)
	s.at += int64(n)
	return n, err
}

func newStream(v *version, f io.ReaderAt) (*stream, error) {
	s := &stream{of: v, stored: stored{file: f}}
	var decoder transform.Transformer = transform.Nop // UTF-8's own decoder would replace bad bytes, not report them
	if name := v.settings.Encoding; name != "" {
		encoding, err := format.Encoding(name)
		if err != nil {
			return nil, err
		}
		if encoding != unicode.UTF8 {
			decoder = encoding.NewDecoder()
		}
	}
	var content io.Reader = bufio.NewReaderSize(&s.stored, int(min(v.size, chunkSize)))
	if v.gzipped && v.size > 0 {
		unpacker, err := gzip.NewReader(content)
		if err != nil {
			return nil, damaged(err)
		}
		content = &unpacked{Reader: unpacker, from: &s.stored}
	}
	s.text = transform.NewReader(content, unicode.BOMOverride(decoder))
	return s, nil
}

func (s *stream) Read(p []byte) (int, error) {
	for {
		chunk, within := (s.at-s.first)/chunkSize, int((s.at-s.first)%chunkSize)
		if chunk < int64(len(s.kept)) && within < len(s.kept[chunk]) {
			n := copy(p, s.kept[chunk][within:])
			s.at += int64(n)
			return n, nil
		}
		if s.err != nil {
			return 0, s.err
		}
		s.advance()
	}
}

func (s *stream) advance() {
	var chunk []byte
	switch {
	case !s.of.gzipped && s.of.size < chunkSize/4:
		chunk = make([]byte, 4*s.of.size+1) // no byte decodes to more, and a folder may have a million small files
	case len(s.kept) < keptChunks:
		chunk = make([]byte, chunkSize)
	default:
		chunk, s.kept, s.first = s.kept[0], s.kept[1:], s.first+chunkSize
	}
	n, err := io.ReadFull(s.text, chunk)
	if s.kept, s.err = append(s.kept, chunk[:n]), err; errors.Is(err, io.ErrUnexpectedEOF) {
		s.err = io.EOF
	}
}

// unpacked is the content of a gzip file, of one member or several.
type unpacked struct {
	*gzip.Reader
	from *stored
	size int64
}

func (u *unpacked) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, damaged(err)
	}
	u.size += int64(n)
	if excess := format.CheckUnpacked(u.from.at, u.size); excess != nil {
		return n, excess
	}
	return n, err
}

var errTruncatedGzip = errors.New("the gzip file is cut short: fetch it again")

// damaged does not wrap, so that no reader takes a file that is cut short for one that has ended.
func damaged(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errTruncatedGzip
	}
	return fmt.Errorf("it is not a sound gzip file (%s)", err.Error())
}

// parking holds the streams of the scans that ended last.
type parking struct {
	mu      sync.Mutex
	streams []*stream
	expiry  *time.Timer
}

var parked parking

const (
	mostParked = 4
	parkedFor  = time.Minute
)

func (p *parking) put(s *stream) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.streams = append(p.streams, s); len(p.streams) > mostParked {
		p.streams = slices.Delete(p.streams, 0, 1)
	}
	if p.expiry == nil {
		p.expiry = time.AfterFunc(parkedFor, p.clear)
	}
	p.expiry.Reset(parkedFor)
}

func (p *parking) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.streams = nil
}

// take returns a stream of the version, or nil.
func (p *parking) take(v *version) *stream {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.IndexFunc(p.streams, func(s *stream) bool { return s.of == v })
	if at < 0 {
		return nil
	}
	s := p.streams[at]
	p.streams = slices.Delete(p.streams, at, at+1)
	return s
}
