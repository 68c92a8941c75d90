package cli

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
)

//go:embed example
var example embed.FS

// exampleTarget is the file that running the example writes.
const exampleTarget = "example.db"

// suggestion is a command to try.
type suggestion struct {
	Command string `json:"command"`
	Does    string `json:"does"`
}

var exampleTour = []suggestion{
	{"sluice run copy-shop.yaml", "copies the CSV files into " + exampleTarget},
	{"sluice verify copy-shop.yaml", "compares the two, row by row"},
	{"sluice run invoice-orders.yaml", "makes an invoice a second: press Ctrl-C meanwhile, to stop it"},
	{"sluice history invoice-orders", "shows the stop, and who asked for it"},
	{"sluice run invoice-orders.yaml --resume", "goes on from the next order"},
}

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write an example into this folder",
		Long:  "Write an example into this folder: a Replication and a Map, which need no server. It overwrites nothing.",
		Args:  arguments(0, 0),
		RunE:  func(*cobra.Command, []string) error { return a.writeExample() },
	}
}

func (a *app) writeExample() error {
	files, err := fs.Sub(example, "example")
	if err != nil {
		return err
	}
	names, err := fs.Glob(files, "*")
	if err != nil {
		return err
	}
	for _, name := range slices.Concat(names, []string{exampleTarget}) {
		if _, err := os.Lstat(name); err == nil {
			return invalid("this folder already has %s, so nothing was written: run sluice init in an empty folder", name)
		}
	}
	if err := os.CopyFS(".", files); err != nil {
		return fmt.Errorf("write the example: %w", err)
	}
	if a.json {
		return a.printJSON(struct {
			Wrote []string     `json:"wrote"`
			Next  []suggestion `json:"next"`
		}{names, exampleTour})
	}
	fmt.Fprintf(a.stdout, "Wrote %s. Now try:\n\n", english.WordSeries(names, "and"))
	t := a.table()
	for _, next := range exampleTour {
		t.row("  "+next.Command, "# "+next.Does)
	}
	return t.flush()
}
