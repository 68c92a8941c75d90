package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/daemon"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/logging"
	"github.com/sluice/sluice/internal/platform"
)

// WebUI starts Temporal's Web UI for a server, on a port or for 0 on one that it finds.
type WebUI func(temporalAddress string, port int) (url string, stop func(), err error)

const handOverHelp = `On SIGTERM or Ctrl-C it completes the operations under way and exits. Their runs are not stopped:
they go on, on another process of the Agent or when this one is back. A second signal exits at once.`

func (a *app) serveCommand() *cobra.Command {
	command, _ := a.daemonCommand(daemon.Config{Cloud: true, Agent: definition.DefaultAgent}, control.DefaultListen)
	command.Use, command.Short = "serve", "Run the Cloud, with the Agent default inside it"
	command.Long = "Run the Cloud: workflows, schedules, mail, the API and the console, with the Agent default inside it.\n\n" + handOverHelp
	return command
}

func (a *app) workerCommand() *cobra.Command {
	command, cfg := a.daemonCommand(daemon.Config{}, "")
	command.Use, command.Short = "worker --agent NAME", "Run an Agent, on the Cloud's store"
	command.Long = "Run a process of an Agent, on the Cloud's store and Temporal. Several may share a name.\n\n" + handOverHelp
	command.Flags().StringVar(&cfg.Agent, "agent", "", "the Agent's name, as Solutions give it")
	return command
}

func (a *app) daemonCommand(cfg daemon.Config, listen string) (*cobra.Command, *daemon.Config) {
	command := &cobra.Command{
		Args: arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error { return a.daemon(command.Context(), cfg, listen) },
	}
	command.Flags().StringVar(&listen, "listen", listen, "the address for HTTP, as HOST:PORT")
	command.Flags().StringVar(&cfg.Dir, "dir", ".", "the folder that holds every file that Solutions may reach")
	command.Flags().IntVar(&cfg.Slots, "max-slots", 16, "how many runs this process works on at once, apart from those in a pool")
	return command, &cfg
}

// addresses are where a process that is ready can be reached.
type addresses struct {
	Cloud      string `json:"cloud,omitempty"`
	Listen     string `json:"listen,omitempty"`
	Agent      string `json:"agent"`
	Dir        string `json:"dir"`
	Temporal   string `json:"temporal"`
	TemporalUI string `json:"temporalUI,omitempty"`
	// FirstLink creates the admin, and is there until one can log in.
	FirstLink string `json:"firstLink,omitempty"`
}

func (a *app) daemon(ctx context.Context, cfg daemon.Config, listen string) (err error) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	signal.Ignore(syscall.SIGPIPE) // a closed pipe must not end the process
	ctx, asked := context.WithCancel(ctx)
	defer asked()
	go func() {
		<-signals
		asked()
		<-signals
		os.Exit(exitFailed) // as safe as a crash: the next attempt starts from the last commit
	}()

	if err := a.prepareDaemon(ctx, &cfg, listen); err != nil {
		return err
	}
	where := addresses{Agent: cfg.Agent, Dir: cfg.Dir, Temporal: a.address}
	if cfg.Listener != nil {
		where.Listen = "http://" + cfg.Listener.Addr().String()
	}
	if cfg.Cloud {
		if a.lease != nil {
			url, stop, err := a.webUI(a.address, a.settings.TemporalUIPort)
			if err != nil {
				return fmt.Errorf("start Temporal's Web UI: %w: set SLUICE_TEMPORAL_UI_PORT to a free port, or unset it", err)
			}
			defer stop()
			cfg.Settings.TemporalUIURL = cmp.Or(cfg.Settings.TemporalUIURL, url)
		}
		where.Cloud, where.Listen, where.TemporalUI = where.Listen, "", cfg.Settings.TemporalUIURL
	}
	process, err := daemon.Start(cfg)
	if err != nil {
		return err
	}
	defer process.Stop()
	where.FirstLink = process.FirstLink
	a.printAddresses(where)
	<-ctx.Done()
	cfg.Log.Info("handing over after the operations under way; a second signal exits at once")
	return nil
}

// prepareDaemon checks the flags, and fills in the rest of the configuration.
func (a *app) prepareDaemon(ctx context.Context, cfg *daemon.Config, listen string) (err error) {
	if cfg.Dir, err = filepath.Abs(cfg.Dir); err != nil {
		return err
	}
	switch info, err := os.Stat(cfg.Dir); {
	case cfg.Agent == "":
		return invalid("say which Agent this is, with --agent NAME")
	case cfg.Slots < 1:
		return invalid("--max-slots must be 1 or more")
	case err != nil || !info.IsDir():
		return invalid("--dir must be a folder, and %s is none", cfg.Dir)
	}
	if err := definition.CheckAgentName(cfg.Agent); err != nil {
		return invalid("%w", err)
	}
	if err := a.open(ctx); err != nil {
		return err
	}
	if err := a.store.Examine(ctx); err != nil {
		return err
	}
	if listen != "" || cfg.Cloud {
		if _, _, err := net.SplitHostPort(listen); err != nil {
			return invalid("--listen must be HOST:PORT, such as 127.0.0.1:8080, not %q", listen)
		}
		if cfg.Listener, err = new(net.ListenConfig).Listen(ctx, "tcp", listen); platform.IsPortTaken(err) {
			return fmt.Errorf("%w: choose another with --listen", err)
		} else if err != nil {
			return err
		}
	}
	cfg.Log = logging.NewJSON(a.stderr, a.settings.ServiceLogLevel)
	a.log, a.temporalLog = cfg.Log, logging.NewJSON(a.stderr, a.settings.LogLevel)
	if err := a.connect(ctx); err != nil {
		return err
	}
	cfg.Settings, cfg.Store, cfg.Version = a.settings, a.store, version()
	cfg.Temporal, cfg.Namespace, cfg.NamespaceID = a.temporal, a.namespace, a.namespaceID
	return nil
}

// printAddresses lets its errors go: nobody need be reading.
func (a *app) printAddresses(where addresses) {
	if a.json {
		_ = a.printJSON(where)
		return
	}
	t := a.table()
	for _, line := range [][2]string{
		{"Cloud", where.Cloud}, {"Agent", where.Agent + ", with its files in " + where.Dir}, {"Listening", where.Listen},
		{"Temporal", where.Temporal}, {"Temporal's Web UI", where.TemporalUI},
	} {
		if line[1] != "" {
			t.row(line[0]+":", line[1])
		}
	}
	_ = t.flush()
	if where.FirstLink != "" {
		fmt.Fprintf(a.stdout, "\nTo create the console's admin, open this link. It works once, within a day:\n\n  %s\n\n", where.FirstLink)
	}
}
