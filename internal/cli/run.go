package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/platform"
)

const stopHelp = `Ctrl-C or SIGTERM stops the run after the operation under way. A second one forces the stop,
and rolls that operation back. After a crash, the same command picks the run up.`

func (a *app) runCommand() *cobra.Command {
	var (
		resume, dryRun, takeOver bool
		limit                    int
	)
	command := &cobra.Command{
		Use:               "run FILE",
		Short:             "Run a Solution in the foreground",
		Long:              "Run a Solution in the foreground, with this process as its Agent.\n\n" + stopHelp,
		Args:              arguments(1, 1),
		ValidArgsFunction: completeDefinitions,
		RunE: func(command *cobra.Command, args []string) error {
			file, err := definition.Load(args[0])
			if err != nil {
				return err
			}
			path, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			r := request{
				file: file, path: path, dir: filepath.Dir(path), resume: resume, takeOver: takeOver,
				resumeCommand: platform.Command("sluice", "run", path, "--resume"),
			}
			switch {
			case file.Type == definition.TypePackage:
				return invalid("%s is a Service package, which is served and not run: start sluice serve, and then: %s",
					file.Name, platform.Command("sluice", "apply", args[0]))
			case limit < 1, !dryRun && command.Flags().Changed("limit"):
				return invalid("--limit goes with --dry-run, and is 1 or more")
			case dryRun && resume:
				return invalid("a dry run starts from the top, so it does not go with --resume")
			case dryRun && takeOver:
				return invalid("a dry run claims no table, so it does not go with --take-over")
			case dryRun:
				return a.dryRun(command.Context(), r, limit)
			default:
				return a.foreground(command.Context(), r)
			}
		},
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "show what the first records would do, Block by Block, and change nothing")
	command.Flags().IntVar(&limit, "limit", 10, "how many records of each Map a dry run takes")
	addResumeFlag(command, &resume)
	addTakeOverFlag(command, &takeOver)
	return command
}

func addResumeFlag(command *cobra.Command, resume *bool) {
	command.Flags().BoolVar(resume, "resume", false, "go on from where the last run stopped or failed")
}

func addTakeOverFlag(command *cobra.Command, takeOver *bool) {
	const usage = "claim tables that another installation loads from another source"
	command.Flags().BoolVar(takeOver, "take-over", false, usage)
}

func completeDefinitions(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
}
