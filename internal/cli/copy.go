package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/platform"
	"github.com/sluice/sluice/internal/replication"
	"github.com/sluice/sluice/internal/secret"
)

func (a *app) copyCommand() *cobra.Command {
	var (
		flags     copyFlags
		maxFailed string
		resume    bool
		takeOver  bool
	)
	command := &cobra.Command{
		Use:   "copy SOURCE_URL TARGET_URL",
		Short: "Copy a database, files or an API, with no definition",
		Long:  "Copy a database, files or an API, as a Replication Solution that has no file.\n\n" + stopHelp,
		Example: `  sluice copy postgres://app@db/shop sqlite:shop.db
  sluice copy https://api.example.com/v2/contacts sqlite:crm.db
  sluice copy file:exports postgres://app@db/lake --entity 'orders*'
  sluice copy file:prices.csv sqlite:shop.db --key sku --source-option header_row=3
  sluice copy postgres://app@db/shop file:out --format parquet`,
		Args: arguments(2, 2),
		RunE: func(command *cobra.Command, args []string) error {
			file, err := flags.buildFile(args[0], args[1])
			if err != nil {
				return err
			}
			if flags.name == "" {
				file.Name = findCopyName(command.Context(), file.Solution)
			}
			again, err := flags.buildResumeArguments(file)
			if err != nil {
				return err
			}
			if maxFailed != "" {
				again, file.MaxFailed = append(again, "--max-failed", maxFailed), new(definition.Share)
				if err := file.MaxFailed.UnmarshalText([]byte(maxFailed)); err != nil {
					return invalid("--max-failed: %v", err)
				}
			}
			return a.foreground(command.Context(), request{
				file: file, dir: "/", resume: resume, takeOver: takeOver, resumeCommand: platform.Command(again...),
			})
		},
	}
	flags.addTo(command)
	command.Flags().StringVar(&maxFailed, "max-failed", "", "how many records may fail, such as 50 or 5% (default: any number, but none where a file is replaced)")
	addResumeFlag(command, &resume)
	addTakeOverFlag(command, &takeOver)
	return command
}

// absolute makes a URL mean the same from any folder.
func absolute(url string) string {
	if scheme, _, _ := strings.Cut(url, ":"); scheme == "file" || scheme == "sqlite" {
		if path, err := (connector.Config{URL: url}).Path(); err == nil {
			if _, err := os.Stat(path); err != nil && filepath.Ext(path) != "" && os.IsPathSeparator(url[len(url)-1]) {
				path += string(filepath.Separator) // nothing else says that it is to be a folder
			}
			return scheme + ":" + path
		}
	}
	return url
}

var (
	credentials = regexp.MustCompile(`//.*@`)
	notInName   = regexp.MustCompile(`[^a-z0-9]+`)
	// addressSettings are those of a server's URL that can lead to other tables.
	addressSettings = []string{"host", "port", "dbname", "service", "options", "search_path", "socket"}
)

// derivedName matches the results of copyName.
var derivedName = regexp.MustCompile(`-to-.*-[0-9a-f]{6}$`)

// findCopyName returns the name of an earlier copy between the same source and target under other URLs, or else
// the Solution's own. It ignores errors, since the run opens the same connections and reports them.
func findCopyName(ctx context.Context, solution definition.Solution) string {
	job, err := replication.NewJob(solution, environment("/"), "")
	if err != nil {
		return solution.Name
	}
	names, _ := job.ListSameSourceSolutions(ctx)
	if index := slices.IndexFunc(names, derivedName.MatchString); index >= 0 {
		return names[index]
	}
	return solution.Name
}

// copyName depends on the addresses alone, so that a new password or TLS setting leaves the tables with their Solution.
func copyName(source, target definition.Connection) string {
	address := func(url string) string {
		if definition.IsAPI(url) {
			return credentials.ReplaceAllString(secret.MaskURL(url), "//")
		}
		if !strings.HasPrefix(url, "postgres") && !strings.HasPrefix(url, "mysql:") {
			return url
		}
		url, query, _ := strings.Cut(credentials.ReplaceAllString(secret.MaskURL(url), "//"), "?")
		for setting := range strings.SplitSeq(query, "&") {
			if key, _, _ := strings.Cut(setting, "="); slices.Contains(addressSettings, key) {
				url += "?" + setting
			}
		}
		return url
	}
	label := func(address string) string {
		address, _, _ = strings.Cut(secret.RedactURL(address), "?")
		base := path.Base(filepath.ToSlash(address))
		return strings.Trim(notInName.ReplaceAllString(fmt.Sprintf("%.30s", strings.ToLower(strings.TrimSuffix(base, path.Ext(base)))), "-"), "-")
	}
	from, to := address(source.URL), address(target.URL)
	identity := from + "\x00" + to
	if source.Schema != "" || target.Schema != "" { // another schema holds other tables
		identity += "\x00" + source.Schema + "\x00" + target.Schema
	}
	sum := sha256.Sum256([]byte(identity))
	return fmt.Sprintf("%s-to-%s-%x", cmp.Or(label(from), "source"), cmp.Or(label(to), "target"), sum[:3])
}
