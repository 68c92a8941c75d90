package definition

import "fmt"

// PartError is a fault in a definition that only its live connections show, such as a column that is not there.
type PartError struct {
	// Path leads to the part at fault, as File.Errorf takes it.
	Path string
	Err  error
}

func (e *PartError) Error() string { return e.Err.Error() }
func (e *PartError) Unwrap() error { return e.Err }

// PartErrorf returns a PartError.
func PartErrorf(path, format string, args ...any) error {
	return &PartError{Path: path, Err: fmt.Errorf(format, args...)}
}
