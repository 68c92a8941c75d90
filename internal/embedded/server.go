// Package embedded runs a Temporal server on a SQLite file. It is slow to link, so only main imports it.
package embedded

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/sluice/sluice/internal/embedded/examiner"
	"github.com/sluice/sluice/internal/launcher"
	"github.com/sluice/sluice/internal/logging"
)

const (
	clusterName = "active"
	loopback    = "127.0.0.1" // the server has no authentication
	// workerDelay outlasts a short command, and is within the least catch-up window of a schedule.
	workerDelay = 5 * time.Second
)

// Serve runs the server of the current folder until its last user has gone. It does not shut the server down,
// which takes a second: every write is a SQLite transaction, so the process can simply exit.
func Serve(port string) error {
	frontend, err := strconv.Atoi(port)
	if err != nil {
		return fmt.Errorf("port: %w", err)
	}
	return launcher.Host(func() (string, error) {
		// Start-up is mostly allocation, and a command is waiting for it.
		defer debug.SetGCPercent(debug.SetGCPercent(400))
		return address(frontend), start(frontend)
	})
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

func start(frontend int) error {
	if err := createDatabase(); err != nil {
		return fmt.Errorf("create Temporal's database: %w", err)
	}
	database, err := examiner.Open()
	if err == nil {
		err = database.Glance()
	}
	if err != nil {
		return fmt.Errorf("open Temporal's database: %w", err)
	}
	n := node{
		// Nothing calls the worker service, so it takes any port when it starts.
		ports:  map[primitives.ServiceName]int{primitives.FrontendService: frontend, primitives.WorkerService: 0},
		logger: logging.New(launcher.Log(os.Stderr), zap.WarnLevel).WithOptions(zap.Hooks(database.Watch())),
	}
	for _, service := range []primitives.ServiceName{primitives.HistoryService, primitives.MatchingService} {
		if n.ports[service], err = launcher.FreePort(0); err != nil {
			return err
		}
	}
	// Only schedules need the worker service, so a short command neither waits for it nor shares a core with its start.
	wanted, want := context.WithTimeout(context.Background(), workerDelay)
	err = n.start(onScheduleCall(want), temporal.ForServices([]string{
		string(primitives.FrontendService), string(primitives.HistoryService), string(primitives.MatchingService),
	}))
	if err != nil {
		return cmp.Or(database.Examine(), err)
	}
	context.AfterFunc(wanted, func() {
		if err := n.start(temporal.ForServices([]string{string(primitives.WorkerService)})); err != nil {
			n.logger.Fatal("start the worker service", zap.Error(err)) // a user then starts the server again
		}
		if err := shortenRetention(frontend); err != nil {
			n.logger.Warn("shorten the namespace's retention", zap.Error(err))
		}
	})
	return awaitFrontend(frontend)
}

// awaitFrontend returns once calls are taken. The frontend refuses them for a moment after it has started.
func awaitFrontend(port int) error {
	conn, err := dialFrontend(port)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for ; ; time.Sleep(time.Millisecond) {
		_, err := workflowservice.NewWorkflowServiceClient(conn).GetSystemInfo(ctx, &workflowservice.GetSystemInfoRequest{})
		if status.Code(err) != codes.Unavailable {
			return err
		}
	}
}

func dialFrontend(port int) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///"+address(port), grpc.WithTransportCredentials(insecure.NewCredentials()))
}

func onScheduleCall(do func()) temporal.ServerOption {
	return temporal.WithChainedFrontendGrpcInterceptors(
		func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
			if _, ok := request.(interface{ GetScheduleId() string }); ok {
				do()
			}
			return next(ctx, request)
		})
}

// node is what the services of this process share.
type node struct {
	ports  map[primitives.ServiceName]int
	logger *zap.Logger
}

func (n node) start(options ...temporal.ServerOption) error {
	cfg, hosts := serverConfig(n.ports[primitives.FrontendService]), map[primitives.ServiceName]static.Hosts{}
	for service, port := range n.ports {
		cfg.Services[string(service)] = config.Service{RPC: config.RPC{GRPCPort: port, BindOnIP: loopback}}
		hosts[service] = static.SingleLocalHost(address(port))
	}
	server, err := temporal.NewServer(append(options,
		temporal.WithConfig(cfg),
		temporal.WithStaticHosts(hosts),
		temporal.WithLogger(log.NewZapLogger(n.logger)),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithDynamicConfigClient(tuning),
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()),
	)...)
	if err != nil {
		return err
	}
	return server.Start()
}

func serverConfig(frontend int) *config.Config {
	const store = "sqlite"
	cfg := &config.Config{
		Persistence: config.Persistence{
			DefaultStore:     store,
			VisibilityStore:  store,
			NumHistoryShards: 1,
			DataStores:       map[string]config.DataStore{store: {SQL: databaseConfig()}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10,
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: address(frontend)},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
		PublicClient:        config.PublicClient{HostPort: address(frontend)},
		Services:            map[string]config.Service{},
	}
	cfg.Global.Membership.BroadcastAddress = loopback
	return cfg
}
