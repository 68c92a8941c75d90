package connector

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
)

var (
	// ErrNoEntity says that there is no table or file of that name.
	ErrNoEntity = errors.New("no such table or file")
	// ErrFenced says that a later attempt has taken the checkpoint over.
	ErrFenced = errors.New("a later attempt has taken over")
)

// An error is one of three kinds, and the connector decides which: passing, a rejection, or else final.
type (
	passingError  struct{ error }
	rejectedError struct{ error }
)

func (e passingError) Unwrap() error  { return e.error }
func (e rejectedError) Unwrap() error { return e.error }

// Passing marks a fault that may clear by itself, such as a lost connection or a deadlock.
func Passing(err error) error { return passingError{err} }

// IsPassing reports whether trying again later may succeed.
func IsPassing(err error) bool { return errors.As(err, new(passingError)) }

// Rejected marks an error that one record caused, such as a broken constraint.
func Rejected(err error) error { return rejectedError{err} }

// IsRejected reports whether the same write could succeed without one of its records.
func IsRejected(err error) bool { return errors.As(err, new(rejectedError)) }

// ClassifyNetwork marks a fault of the network as passing, unless it is an unknown name or a bad certificate.
func ClassifyNetwork(err error) error {
	dns, isDNS := errors.AsType[*net.DNSError](err)
	switch {
	case isDNS && dns.IsNotFound, errors.As(err, new(*tls.CertificateVerificationError)):
		return err
	case errors.As(err, new(net.Error)), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF), errors.Is(err, context.DeadlineExceeded):
		return Passing(err)
	default:
		return err
	}
}
