package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/secret"
)

// These are keys of server.verified.
type (
	// existingRecordPath is a record_path that has returned a record.
	existingRecordPath string
	// patchableRecordPath is a record_path that has accepted a PATCH.
	patchableRecordPath string
)

// confirmNotFound returns nil if a 404 from record_path means that no record has key. A default record_path may be
// no route at all, so until it has returned a record, the list decides.
func (s *Session) confirmNotFound(ctx context.Context, c *collection, key []connector.Named) error {
	if !c.hasDefaultRecordPath || s.server.isVerified(existingRecordPath(c.RecordPath)) {
		return nil
	}
	listURL, err := s.locate(c.Path, placed(c.Path, key))
	if err != nil {
		return err
	}
	first, err := s.readProbePage(ctx, c, listURL)
	switch {
	case s.server.isVerified(existingRecordPath(c.RecordPath)): // by a concurrent lookup
		return nil
	case isMissing(err) && len(definition.Placeholders(c.Path)) > 0: // the parent record is missing
		return nil
	case isPermanentFault(err):
		return connector.Rejected(fmt.Errorf("the default record_path %s gave 404, and the list of %s cannot be read "+
			"to verify that this path exists: set record_path on the entity, even if the default is right",
			secret.RedactPath(c.RecordPath), c.name))
	case err != nil || len(first.records) == 0:
		return err
	}
	exists, err := s.probeRecordPath(ctx, c, key, first.records[0])
	if err != nil || exists {
		return err
	}
	found, err := s.search(ctx, c, key, 1)
	if err != nil || len(found) == 0 {
		return err
	}
	return fmt.Errorf("the default record_path %s gives 404 for a record that is in the list of %s: "+
		"set record_path on the entity to the path of one record", secret.RedactPath(c.RecordPath), c.name)
}

// confirmWriteNotFound is confirmNotFound for the 404 of a write. Some servers give that status for a method that
// a route lacks, so until the default update_method has been accepted, a GET of the record decides.
func (s *Session) confirmWriteNotFound(ctx context.Context, c *collection, call connector.Call) error {
	isDefaultUpdate := call.Method == http.MethodPatch && c.UpdateMethod == ""
	if !isDefaultUpdate || s.server.isVerified(patchableRecordPath(c.RecordPath)) {
		return s.confirmNotFound(ctx, c, call.Args)
	}
	found, err := s.get(ctx, c, call.Args)
	switch {
	case hasStatus(err, http.StatusMethodNotAllowed): // the route exists, for writes only
		return nil
	case len(found) > 0:
		return fmt.Errorf("PATCH %s gives 404 for a record that GET returns: set update_method on the entity %s "+
			"to the method that the API updates with", secret.RedactPath(c.RecordPath), c.name)
	default:
		return err
	}
}

// probeRecordPath reports whether record_path is a route, by requesting the listed record sample in place of key.
func (s *Session) probeRecordPath(
	ctx context.Context, c *collection, key []connector.Named, sample string,
) (bool, error) {
	sampleKey, found := document.At(sample, c.Key[0])
	if !found || sampleKey == "null" {
		return false, nil
	}
	args := slices.Insert(slices.Clone(key), 0, connector.Named{Name: c.Key[0], Value: record.FromJSON(sampleKey)})
	recordURL, err := s.locate(c.RecordPath, args)
	if err != nil {
		return false, err
	}
	response, err := s.send(ctx, request{method: http.MethodGet, url: recordURL, shown: c.RecordPath, isProbe: true})
	if err != nil || !response.succeeded() && response.status != http.StatusMethodNotAllowed {
		return false, err
	}
	s.server.markVerified(existingRecordPath(c.RecordPath))
	return true, nil
}
