package connector

import "context"

// Credentials selects the ambient credentials that a session may use: those that the process's environment and home
// directory hold, such as PGPASSWORD, a password file or a client certificate.
type Credentials uint8

const (
	// AllCredentials is for a URL that the process's operator wrote.
	AllCredentials Credentials = iota
	// HostCredentials is for a URL whose host the operator chose. It is BoundCredentials if a parameter overrides that.
	HostCredentials
	// BoundCredentials allows only those that the operator has bound to the URL's host.
	BoundCredentials
)

// RowSecurityChecker is a session whose reads a row security policy may filter with no error.
// Both methods return an error if one would, unless Config.RowSecurity is set. They need no open transaction.
type RowSecurityChecker interface {
	CheckEntityUnfiltered(ctx context.Context, e *Entity) error
	CheckQueryUnfiltered(ctx context.Context, query string) error
}

// CheckUnfiltered returns an error if row security may hide rows of e from session.
func CheckUnfiltered(ctx context.Context, session Session, e *Entity) error {
	if checker, ok := session.(RowSecurityChecker); ok {
		return checker.CheckEntityUnfiltered(ctx, e)
	}
	return nil
}
