package step

import (
	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
)

// MayRemove guards against a source that has been emptied by accident. The limit is max_deletes, which may be nil.
func MayRemove(r connector.Removal, limit *definition.Share) bool {
	const fewRows = 100
	switch {
	case r.Gone <= 0:
		return true
	case limit != nil:
		return limit.Allows(r.Gone, r.Before)
	default:
		return r.Gone < r.Before && (r.Before <= fewRows || r.Gone <= r.Before/2)
	}
}
