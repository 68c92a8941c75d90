package launcher

import (
	"io"
	"os"
)

// mostLog is the size at which the log starts again.
const mostLog = 4 << 20

// Log returns what the server logs to, in its folder, given its standard error. It keeps one earlier part beside the file.
func Log(stderr *os.File) io.Writer { return &boundedLog{file: stderr} }

// boundedLog copies and empties its file rather than rename it, so that a crash is still reported there.
type boundedLog struct {
	file    *os.File
	written int
}

func (l *boundedLog) Write(entry []byte) (int, error) {
	if l.written += len(entry); l.written > mostLog {
		if earlier, err := os.ReadFile(logFile); err == nil {
			_ = os.WriteFile(logFile+".1", earlier, 0o600) // on a full disk, making room matters more
		}
		if err := l.file.Truncate(0); err != nil {
			return 0, err
		}
		if _, err := l.file.Seek(0, io.SeekStart); err != nil {
			return 0, err
		}
		l.written = len(entry)
	}
	return l.file.Write(entry)
}
