package replication

import (
	"context"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/step"
)

// ListSameSourceSolutions returns the sorted names of the other Replications that load the Job's target from its
// source, however their URLs are spelled. It returns none if the Job's own Solution has run into that target, or if
// the source is an API, whose identity omits the URL's query. It writes nothing.
func (j *Job) ListSameSourceSolutions(ctx context.Context) ([]string, error) {
	if j.files != nil || j.source.API != nil {
		return nil, nil
	}
	target, err := j.openTarget(ctx, connector.Inspect, connector.Tag{})
	if err != nil {
		return nil, err
	}
	defer target.Close()
	leases, err := target.ListLeases(ctx)
	if err != nil || len(leases) == 0 {
		return nil, err
	}
	fences, err := target.ListFences(ctx, j.solution.Name)
	if err != nil || len(fences) > 0 {
		return nil, err
	}
	source, err := systems.OpenSource(ctx, j.source)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	ownership := step.Ownership{Solution: j.solution.Name, Source: source, Target: target}
	return ownership.ListSameSourceReplications(ctx)
}
