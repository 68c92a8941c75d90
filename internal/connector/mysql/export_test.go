package mysql

import "context"

// UseZone makes the session behave as if the server's time zone were another.
func (s *Session) UseZone(zone string) { s.zone, s.zoneName = zone, zone }

// ForbidLoad makes the session behave as if the server had local_infile off.
func (s *Session) ForbidLoad() { s.loads = false }

// Run sends a statement unchecked.
func (s *Session) Run(ctx context.Context, sql string) error { return s.run(ctx, sql) }
