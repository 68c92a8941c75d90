// Package cli is the sluice command.
package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/secret"
)

// app is one invocation.
type app struct {
	// Results go to stdout, and progress to stderr.
	stdout, stderr io.Writer
	json           bool
	webUI          WebUI
	session
}

// Main runs the command line, and returns the exit code.
func Main(args []string, webUI WebUI) int {
	a := &app{stdout: os.Stdout, stderr: os.Stderr, webUI: webUI}
	// Left to itself, the SDK would hash the whole binary, which takes longer than a small run.
	sdkworker.SetBinaryChecksum("sluice " + version())
	defer a.close()
	root := &cobra.Command{
		Use:           "sluice",
		Short:         "Sluice copies and integrates data between databases and files, in runs that can be stopped at any moment.",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("sluice {{.Version}}\n")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	accepted := false
	root.PersistentPreRun = func(*cobra.Command, []string) { accepted = true }
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	cobra.EnableCommandSorting = false
	section("In the foreground", a.initCommand(), a.runCommand(), a.copyCommand(), a.checkCommand(), a.verifyCommand())
	section("As a service", a.serveCommand(), a.workerCommand(), a.applyCommand(), a.removeCommand(), a.revisionsCommand(),
		a.startCommand(), a.pauseCommand(), a.unpauseCommand(), a.poolCommand(), a.agentsCommand(), a.userCommand(), a.tokenCommand())
	section("For any Solution", a.stopCommand(), a.listCommand(), a.historyCommand(),
		a.failedCommand(), a.reprocessCommand(), a.dismissCommand(), a.rewindCommand(), a.mailCommand())
	root.AddCommand(a.schemaCommand(), a.versionCommand())
	root.SetArgs(args)
	command, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return exitCompleted
	}
	if _, silent := errors.AsType[exitError](err); !silent {
		a.say("sluice: %s", secret.MaskText(err.Error()))
	}
	if !accepted {
		a.say("Try: %s --help", command.CommandPath())
		return exitInvalid
	}
	return codeOf(err)
}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of definitions, for an editor",
		Args:  arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(definition.Schema())
			return err
		},
	}
}
