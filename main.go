// Sluice copies data between databases and files, in runs that can be stopped at any moment.
package main

import (
	"fmt"
	"os"

	"github.com/sluice/sluice/internal/cli"
	"github.com/sluice/sluice/internal/embedded"
	"github.com/sluice/sluice/internal/launcher"
)

func main() {
	if len(os.Args) != 3 || os.Args[1] != launcher.Command {
		os.Exit(cli.Main(os.Args[1:], embedded.ServeUI))
	}
	if err := embedded.Serve(os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
