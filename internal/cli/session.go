package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"go.temporal.io/sdk/client"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/history"
	"github.com/sluice/sluice/internal/launcher"
	"github.com/sluice/sluice/internal/logging"
	"github.com/sluice/sluice/internal/settings"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/starter"
	"github.com/sluice/sluice/worker"
)

// session is what a command has opened so far.
type session struct {
	settings settings.Settings
	store    *store.Store
	control  *control.Control

	lease    *launcher.Lease
	temporal client.Client
	// log is that of serve or worker, and nil for any other command.
	log *zap.Logger
	// temporalLog takes the SDK's messages. Nil means lines on standard error.
	temporalLog        *zap.Logger
	address, namespace string
	// namespaceID is set once the namespace has been claimed.
	namespaceID string
	starter     *starter.Client
	// unusualAddress is the embedded server's, if that is not where the user would look for it.
	unusualAddress string
}

func (s *session) loadSettings() (err error) {
	if s.settings, err = settings.Load(); err != nil {
		return invalid("%w", err)
	}
	return nil
}

func environment(dir string) systems.Environment {
	return systems.Environment{Dir: dir, Lookup: os.LookupEnv}
}

// open opens the store, unless it is open.
func (a *app) open(ctx context.Context) error {
	if a.store != nil {
		return nil
	}
	if err := a.loadSettings(); err != nil {
		return err
	}
	return a.openStore(ctx)
}

// openStore is open for a command that has loaded the settings.
func (a *app) openStore(ctx context.Context) (err error) {
	if a.store, err = a.settings.OpenStore(ctx); err != nil {
		return a.blameHome(err)
	}
	if a.store.Replaces {
		a.warn(fmt.Errorf("the store in %s was gone, so this is a new one, with no history, users or net-change marks", a.settings.Home))
	}
	a.control = &control.Control{
		Store: a.store, Warn: a.warn,
		Starter: func(ctx context.Context) (*starter.Client, error) {
			err := a.connect(ctx)
			return a.starter, err
		},
	}
	return nil
}

// warn tells of what went wrong without ending the command.
func (a *app) warn(err error) {
	if a.log != nil {
		a.log.Warn(err.Error())
	} else {
		a.say("sluice: %v", err)
	}
}

// blameHome returns what is wrong with the state folder, if anything is, since that is plainer than the error that it led to.
func (s *session) blameHome(err error) error { return cmp.Or(s.settings.CheckHome(), err) }

// dial connects to Temporal, and starts the embedded server if that is the one and it is absent.
func (a *app) dial(ctx context.Context) (err error) {
	if a.temporal != nil {
		return nil
	}
	var options client.Options
	if a.settings.Outside != nil {
		options = *a.settings.Outside
	} else if options, err = a.embedded(ctx); err != nil {
		return err
	}
	options.Identity = settings.Identity()
	options.Logger = logging.Temporal{To: cmp.Or(a.temporalLog, logging.New(os.Stderr, a.settings.LogLevel)).Sugar()}
	if a.temporal, err = client.DialContext(ctx, options); err != nil {
		return fmt.Errorf("connect to Temporal at %s: %w", options.HostPort, err)
	}
	a.address, a.namespace, a.starter = options.HostPort, cmp.Or(options.Namespace, client.DefaultNamespace), starter.New(a.temporal)
	return nil
}

func (a *app) embedded(ctx context.Context) (options client.Options, err error) {
	if err := a.settings.CheckHome(); err != nil {
		return options, err
	}
	if a.lease, err = launcher.Acquire(a.settings.Home, a.settings.TemporalPort); err != nil {
		return options, err
	}
	a.lease.Warn = a.warn
	if options.HostPort, err = a.lease.Address(ctx); err != nil {
		return options, a.blameHome(err)
	}
	options.ConnectionOptions.DialOptions = []grpc.DialOption{grpc.WithContextDialer(a.lease.Dial), grpc.WithNoProxy()}
	if !strings.HasSuffix(options.HostPort, ":"+strconv.Itoa(cmp.Or(a.settings.TemporalPort, launcher.DefaultPort))) {
		a.unusualAddress = options.HostPort
	}
	return options, nil
}

// connect is dial, for a command that will act on the namespace's runs.
func (a *app) connect(ctx context.Context) error {
	if err := a.dial(ctx); err != nil || a.namespaceID != "" {
		return err
	}
	// The embedded server's namespace is this state folder's, even if its store has been replaced.
	id, err := worker.Claim(ctx, a.temporal, a.namespace, a.store.ID(), a.lease != nil)
	if err == nil {
		err = a.checkTemporal(ctx, id)
	}
	if err == nil {
		a.namespaceID = id
	}
	return err
}

// checkTemporal refuses another Temporal than the Cloud's and the Agents', in which their runs would seem to be lost.
func (s *session) checkTemporal(ctx context.Context, namespaceID string) error {
	processes, err := s.store.Processes(ctx)
	if len(processes) == 0 {
		return err
	}
	for _, p := range processes {
		if history.IsUp(p) && p.Namespace != namespaceID && (p.Temporal == "" || p.Temporal != s.address) {
			return fmt.Errorf("process %d on %s serves this store through another Temporal: set TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE as it has them", p.PID, p.Host)
		}
	}
	last := slices.MaxFunc(processes, func(a, b store.Process) int { return a.SeenAt.Compare(b.SeenAt) })
	if last.Temporal != "" && s.lease != nil && s.log == nil {
		return fmt.Errorf("this store was last served through Temporal at %s: set TEMPORAL_ADDRESS, or move to the embedded server with sluice serve", last.Temporal)
	}
	return nil
}

func (s *session) close() {
	if s.temporal != nil {
		s.temporal.Close()
	}
	if s.lease != nil {
		_ = s.lease.Close()
	}
	if s.store != nil {
		_ = s.store.Close()
	}
}

// typist names who is at the keyboard, for the history.
func (s *session) typist(ctx context.Context) string {
	return cmp.Or(s.settings.User(ctx), settings.Identity())
}
