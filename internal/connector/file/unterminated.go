package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/sluice/sluice/internal/connector"
)

// A stalled upload and a complete file without a final line end have the same bytes, so only time tells them apart.

const (
	// maxUploadStall is how long after its last write a file's unterminated row may still be incomplete.
	maxUploadStall = 10 * time.Minute
	// maxUploadWait bounds the wait for a single file that keeps growing.
	maxUploadWait = time.Minute
)

// findUnterminatedRow reports whether the last row of a CSV or JSON Lines file may be incomplete.
// completeSize is then the size of the rows before it, or 0 if they cannot be read without it.
func (s *Session) findUnterminatedRow(listed connector.File) (completeSize int64, found bool, err error) {
	name := parseName(listed.Name)
	kind, err := name.format(s.settings.Format)
	if err != nil || name.gzipped || (kind.Name != "csv" && kind.Name != "jsonl") {
		return 0, false, err // gzip and the other formats mark their own ends
	}
	f, err := s.open(s.pathOf(listed.Name))
	if err != nil {
		return 0, false, err
	}
	defer f.Close()
	const tailSize = 16 << 10
	tail := make([]byte, min(listed.Size, tailSize))
	tailOffset := listed.Size - int64(len(tail))
	if _, err := f.ReadAt(tail, tailOffset); err != nil {
		return 0, false, fmt.Errorf("%s: %w", s.pathOf(listed.Name), errChanged)
	}
	rowStart := bytes.LastIndexAny(tail, "\r\n") + 1
	before, lastLine := tail[:rowStart], bytes.Trim(tail[rowStart:], " \t\x00")
	if len(lastLine) == 0 || (kind.Name == "jsonl" && bytes.ContainsAny(lastLine[len(lastLine)-1:], "}]")) {
		return 0, false, nil
	}
	isUTF16 := bytes.IndexByte(tail, 0) >= 0
	mayCloseQuote := kind.Name == "csv" && bytes.Count(lastLine, []byte{'"'})%2 == 1
	hasEarlierRow := bytes.ContainsAny(bytes.TrimSpace(before), "\r\n")
	if isUTF16 || mayCloseQuote || !hasEarlierRow {
		return 0, true, nil
	}
	return tailOffset + int64(rowStart), true, nil
}

// isTruncatedGzip reports whether a file ends within a gzip member. Reading the file reports any other error.
func (s *Session) isTruncatedGzip(ctx context.Context, listed connector.File) bool {
	if !parseName(listed.Name).gzipped {
		return false
	}
	f, err := s.inspect(ctx, listed)
	if err == nil {
		err = f.Close()
	}
	return errors.Is(err, errTruncatedGzip)
}

// addListedFile adds a file that is within the listing's Cutoff, less a last row that may be incomplete.
func (s *Session) addListedFile(ctx context.Context, l *connector.Listing, entity string, f connector.File) {
	if l.Cutoff.Recent == 0 || written(f) < l.Cutoff.Recent {
		l.Ready = append(l.Ready, f)
		return
	}
	completeSize, found, _ := s.findUnterminatedRow(f) // reading the file reports the error, if it is to be read
	found = found || (s.Drops(entity) && s.isTruncatedGzip(ctx, f))
	if found {
		l.Unterminated = append(l.Unterminated, f.Name)
	}
	switch {
	case !found:
		l.Ready = append(l.Ready, f)
	case completeSize == 0:
		l.Late = append(l.Late, f)
	default:
		f.Size, f.IsPrefix = completeSize, true
		l.Ready = append(l.Ready, f)
	}
}

func describeUnterminated(names []string) string {
	return fmt.Sprintf("%s%s a last row with no line end or an incomplete gzip stream: a later run reads it once it is "+
		"complete or %.0f minutes old (if files arrive complete, set settle to 0s on the connection)",
		names[0], andMore(len(names)-1), maxUploadStall.Minutes())
}

// waitForLastRow waits until a single file's last row is terminated or has been unchanged for defaultSettle.
// Such a file is read whole, since no later run may follow, so it returns a note if the row may still be incomplete.
func (s *Session) waitForLastRow(ctx context.Context, name string) (notes []string, err error) {
	const pollInterval = 100 * time.Millisecond
	ctx, cancel := context.WithTimeoutCause(ctx, maxUploadWait,
		fmt.Errorf("%s is still being written: run again when it is complete", s.pathOf(name)))
	defer cancel()
	for start := time.Now(); ; {
		f, err := statFile(s.pathOf(name))
		if errors.Is(err, os.ErrNotExist) {
			return nil, nil // opening it reports that
		}
		if err != nil {
			return nil, err
		}
		writtenAt := time.Unix(0, written(f))
		if writtenAt.After(time.Now()) { // a file server's clock is ahead
			writtenAt = start
		}
		if time.Since(writtenAt) > maxUploadStall {
			return nil, nil
		}
		_, found, _ := s.findUnterminatedRow(f) // reading the file reports the error
		if !found {
			return nil, nil
		}
		if time.Since(writtenAt) >= defaultSettle {
			return []string{"the last row has no line end, and was read as complete " +
				"(if the file may still be uploading, set settle on the connection)"}, nil
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
