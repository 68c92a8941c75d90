package postgres

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// isRowSecurityOn returns the session's row_security. With off, a statement that a policy would filter fails, as in
// pg_dump. A target needs on for the writes that its policies allow, so its reads are checked one by one.
func isRowSecurityOn(cfg connector.Config) bool {
	return cfg.RowSecurity || cfg.Access != connector.Read
}

const insufficientPrivilege = "42501"

// isFilteredRead reports whether a statement failed because row_security is off. The routine's name is not translated.
func isFilteredRead(pg *pgconn.PgError) bool {
	return pg.Code == insufficientPrivilege && pg.Routine == "check_enable_rls"
}

// isPolicyViolation reports whether a policy has refused one row.
func isPolicyViolation(pg *pgconn.PgError) bool {
	return pg.Code == insufficientPrivilege && pg.Routine == "ExecWithCheckOptions"
}

const filteredReadRemedy = ", so some rows may be hidden: connect as a role with BYPASSRLS, or accept the filtered " +
	"rows with row_security: true on the connection (for copy and verify, --source-option or --target-option " +
	"row_security=true)"

// selectShowsAllRows tests whether a permissive policy shows every row to the role, and no restrictive one hides any.
const selectShowsAllRows = `
	SELECT coalesce(bool_or(polpermissive AND is_true) AND bool_and(polpermissive OR is_true), false)
	FROM pg_policy, coalesce(pg_get_expr(polqual, polrelid) = 'true', NOT polpermissive) AS is_true
	WHERE polrelid = $1::regclass AND polcmd IN ('r', '*')
	  AND EXISTS (SELECT FROM unnest(polroles) AS role WHERE role = 0 OR pg_has_role(role, 'USAGE'))`

// CheckEntityUnfiltered implements connector.RowSecurityChecker.
func (s *Session) CheckEntityUnfiltered(ctx context.Context, e *connector.Entity) error {
	if s.acceptsFilteredRows || !e.Borrows {
		return nil
	}
	if e.HasRowSecurity {
		showsAllRows, err := s.Execute(ctx, selectShowsAllRows, record.NewText(s.Table(e.Name)))
		if err != nil || showsAllRows.Cell(0, 0).Bool() {
			return err
		}
	}
	return s.CheckQueryUnfiltered(ctx, "SELECT FROM "+s.Table(e.Name))
}

// CheckQueryUnfiltered implements connector.RowSecurityChecker. The server applies policies when it parses a query.
func (s *Session) CheckQueryUnfiltered(ctx context.Context, query string) error {
	if s.acceptsFilteredRows {
		return nil
	}
	d := driver{s}
	previous, err := s.Execute(ctx, "SELECT current_setting('row_security')")
	if err != nil {
		return err
	}
	s.queued = append(s.queued, "SET row_security = off")
	_, err = d.parse(ctx, "", query)
	_, restoreErr := d.Exec(ctx, "SET row_security = "+previous.Cell(0, 0).Raw())
	return cmp.Or(err, restoreErr)
}
