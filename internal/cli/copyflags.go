package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/secret"
)

// copyFlags are the flags that stand for a definition, in copy and in verify with two URLs.
type copyFlags struct {
	name, format, deletes                       string
	entities, keyColumns                        []string
	sourceOptions, targetOptions, entityOptions []string
}

func (c *copyFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&c.entities, "entity", nil,
		"a table or file to copy, a glob, or '!glob' to leave out (default: all)")
	flags.StringVar(&c.name, "name", "", "the Solution's name (default: made from the two addresses)")
	flags.StringVar(&c.format, "format", "", "the format of the target's files: csv, tsv, json, jsonl, parquet "+
		"or xlsx; add .gz to compress text (default: the extension, else csv)")
	flags.StringArrayVar(&c.keyColumns, "key", nil,
		"a `COLUMN` that identifies a row; repeat it or use commas for several (default: the primary key)")
	flags.StringVar(&c.deletes, "deletes", "",
		"the `MODE` for rows that the source no longer has: mirror, soft or keep")
	flags.StringArrayVar(&c.sourceOptions, "source-option", nil,
		"a key of the source connection as `KEY=VALUE`, such as header_row=3 or 'auth.bearer=${TOKEN}'")
	flags.StringArrayVar(&c.targetOptions, "target-option", nil,
		"a key of the target connection as `KEY=VALUE`, such as schema=staging")
	flags.StringArrayVar(&c.entityOptions, "entity-option", nil,
		"a key of every selected entity as `KEY=VALUE`, such as max_deletes=100% or columns.zip.type=text")
}

// buildFile returns the validated definition that the flags and the two URLs stand for.
func (c *copyFlags) buildFile(sourceURL, targetURL string) (*definition.File, error) {
	source := definition.Connection{URL: absolute(sourceURL)}
	target := definition.Connection{URL: absolute(targetURL)}
	if c.format != "" && !systems.IsFiles(target.URL) {
		return nil, invalid("--format is for a target of files, such as file:out")
	}
	target.Format, target.Gzip = strings.CutSuffix(strings.ToLower(c.format), ".gz")
	if target.Format == "tsv" {
		target.Format, target.Separator = "csv", "tab"
	}
	file := &definition.File{
		Type: definition.TypeReplication, Source: "source", Target: "target",
		Connections: map[string]definition.Connection{"source": source, "target": target}}
	for _, entity := range c.entities {
		file.Entities = append(file.Entities, definition.Entity{Name: entity})
	}
	if err := c.applyOptions(file); err != nil {
		return nil, err
	}
	file.Name = cmp.Or(c.name, copyName(file.Connections[file.Source], file.Connections[file.Target]))
	if err := file.Validate(); err != nil {
		return nil, invalid("%v", err)
	}
	return file, nil
}

func (c *copyFlags) applyOptions(file *definition.File) error {
	for _, option := range c.sourceOptions {
		if err := file.SetConnectionOption(file.Source, option); err != nil {
			return invalid("--source-option: %v", err)
		}
	}
	for _, option := range c.targetOptions {
		if err := file.SetConnectionOption(file.Target, option); err != nil {
			return invalid("--target-option: %v", err)
		}
	}
	var entityOptions []string
	for _, columns := range c.keyColumns {
		for column := range strings.SplitSeq(columns, ",") {
			entityOptions = append(entityOptions, "key="+column)
		}
	}
	if c.deletes != "" {
		entityOptions = append(entityOptions, "deletes="+c.deletes)
	}
	for _, option := range append(entityOptions, c.entityOptions...) {
		if err := file.SetEntityOption(option); err != nil {
			return invalid("--entity-option: %v", err)
		}
	}
	return nil
}

// buildResumeArguments returns the command line that resumes the copy of file, with its secrets masked.
func (c *copyFlags) buildResumeArguments(file *definition.File) ([]string, error) {
	source, target := file.Connections[file.Source], file.Connections[file.Target]
	args := []string{
		"sluice", "copy", secret.RedactURL(source.URL), secret.RedactURL(target.URL),
		"--name", file.Name, "--resume",
	}
	appendFlag := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, flag, value)
			}
		}
	}
	appendMaskedOptions := func(flag string, connection definition.Connection, options []string) error {
		for _, option := range options {
			maskedOption, err := connection.MaskOption(option)
			if err != nil {
				return err
			}
			appendFlag(flag, maskedOption)
		}
		return nil
	}
	appendFlag("--entity", c.entities...)
	appendFlag("--format", c.format)
	appendFlag("--key", c.keyColumns...)
	appendFlag("--deletes", c.deletes)
	appendFlag("--entity-option", c.entityOptions...)
	sourceErr := appendMaskedOptions("--source-option", source, c.sourceOptions)
	targetErr := appendMaskedOptions("--target-option", target, c.targetOptions)
	return args, cmp.Or(sourceErr, targetErr)
}

// printOptionHelp says how to give a definition's key without a file, if one of the messages names a key.
func (a *app) printOptionHelp(messages []string) {
	if !definition.NamesOptionKey(strings.Join(messages, " ")) {
		return
	}
	a.say("To set a connection's key here: --source-option KEY=VALUE or --target-option KEY=VALUE.")
	a.say("To set an entity's: --key COLUMN, --deletes MODE, or --entity-option KEY=VALUE, " +
		"such as max_deletes=100%% or columns.NAME.type=TYPE.")
}
