package embedded

import (
	"context"
	"time"

	"go.temporal.io/api/namespace/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/types/known/durationpb"
)

const (
	// retention bounds the database file: a closed run takes about 60 KB, and its history is in the store anyway.
	retention = 12 * time.Hour
	// initialRetention is what the first release gave the namespace. Any other value is the user's choice.
	initialRetention = 30 * 24 * time.Hour
)

// shortenRetention migrates a namespace from initialRetention to retention.
func shortenRetention(frontendPort int) error {
	conn, err := dialFrontend(frontendPort)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	service := workflowservice.NewWorkflowServiceClient(conn)
	described, err := service.DescribeNamespace(ctx,
		&workflowservice.DescribeNamespaceRequest{Namespace: client.DefaultNamespace})
	if err != nil || described.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration() != initialRetention {
		return err
	}
	_, err = service.UpdateNamespace(ctx, &workflowservice.UpdateNamespaceRequest{
		Namespace: client.DefaultNamespace,
		Config:    &namespace.NamespaceConfig{WorkflowExecutionRetentionTtl: durationpb.New(retention)},
	})
	return err
}
