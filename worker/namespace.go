package worker

import (
	"context"
	"errors"
	"fmt"

	namespacepb "go.temporal.io/api/namespace/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
)

// storeKey is the entry in a namespace's data that names the store that it belongs to.
const storeKey = "sluice.store"

// Claim ties a namespace to a store, since a worker would otherwise take up runs that its store knows nothing of.
// It refuses a namespace that belongs to another store, unless overrule is set. It returns the namespace's ID.
func Claim(ctx context.Context, c client.Client, namespace, storeID string, overrule bool) (string, error) {
	description, err := c.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: namespace})
	if err != nil {
		return "", fmt.Errorf("describe Temporal's namespace %s: %w", namespace, err)
	}
	info := description.GetNamespaceInfo()
	return info.GetId(), mark(ctx, c, info, storeID, overrule)
}

func mark(ctx context.Context, c client.Client, info *namespacepb.NamespaceInfo, storeID string, overrule bool) error {
	namespace := info.GetName()
	switch owner := info.GetData()[storeKey]; {
	case owner == storeID:
		return nil
	case owner != "" && !overrule:
		return fmt.Errorf("the Temporal namespace %[1]s belongs to another Sluice store: use that store's SLUICE_HOME or SLUICE_DATABASE_URL, or another "+
			"TEMPORAL_NAMESPACE, or free it with: temporal operator namespace update --namespace %[1]s --data %[2]s=", namespace, storeKey)
	}
	_, err := c.WorkflowService().UpdateNamespace(ctx, &workflowservice.UpdateNamespaceRequest{
		Namespace:  namespace,
		UpdateInfo: &namespacepb.UpdateNamespaceInfo{Data: map[string]string{storeKey: storeID}},
	})
	// A hosted cluster may not let its clients change a namespace, which must not keep Sluice off it.
	if err != nil && !errors.As(err, new(*serviceerror.PermissionDenied)) {
		return fmt.Errorf("claim Temporal's namespace %s: %w", namespace, err)
	}
	return nil
}
