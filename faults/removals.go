package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/testenv"
)

// removal takes a safeguard out of Sluice, to show that the harness would miss it.
type removal struct {
	edits []edit
	// checks are those of which one must then fail.
	checks []check
}

type edit struct{ file, old, new string }

var removals = map[string]removal{
	// An old attempt may commit, and keeps its sessions. A run then fails if its checkpoint gets ahead of its file.
	"fence": {checks: []check{exactlyOnce, countsAddUp, noLateWrite, trueHistory}, edits: []edit{
		{"internal/connector/sqldb/ledger.go", `" AND fence_run = %[5]s AND fence_attempt = %[6]s", checkpoints, 6)`, `" AND (fence_run, fence_attempt) >= (%[5]s, %[6]s)", checkpoints, 6)`},
		{"internal/connector/postgres/session.go", "SELECT pg_terminate_backend(pid)", "SELECT pid"},
		{"internal/connector/mysql/tag.go", `fmt.Sprint("KILL ", id)`, `fmt.Sprint("DO ", id)`},
	}},
	// An activity goes on to the end of its turn.
	"gate": {checks: []check{stopsAtTheGate}, edits: []edit{
		{"internal/step/step.go", "return g.shut || g.supervisor.Halted().Err() != nil", "return g.shut"},
	}},
	// Each process takes the whole of max_active for itself.
	"semaphore": {checks: []check{withinLimit}, edits: []edit{
		{"pool/member.go", "s.usable, s.charged = told.Allowed,", "s.usable, s.charged = p.limits.MaxActive,"},
	}},
}

// apply returns the text of the edited file.
func (e edit) apply() (string, error) {
	source, err := os.ReadFile(filepath.Join(testenv.Root(), e.file))
	if found := strings.Count(string(source), e.old); err == nil && found != 1 {
		err = fmt.Errorf("%s has %d of %q, and should have one", e.file, found, e.old)
	}
	return strings.Replace(string(source), e.old, e.new, 1), err
}

// build leaves the source alone: the edits reach the compiler as an overlay.
func build(ctx context.Context, binary, without string) error {
	removed, known := removals[without]
	if without != "" && !known {
		return fmt.Errorf("-without takes fence, gate or semaphore, not %q", without)
	}
	dir, err := os.MkdirTemp("", "sluice-overlay")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	replace := map[string]string{}
	for i, e := range removed.edits {
		text, err := e.apply()
		if err != nil {
			return err
		}
		edited := filepath.Join(dir, fmt.Sprint(i, ".go"))
		if err := os.WriteFile(edited, []byte(text), 0o600); err != nil {
			return err
		}
		replace[filepath.Join(testenv.Root(), e.file)] = edited
	}
	overlay, _ := json.Marshal(struct{ Replace map[string]string }{replace}) // strings always encode
	list := filepath.Join(dir, "overlay.json")
	if err := os.WriteFile(list, overlay, 0o600); err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, "go", "build", "-overlay", list, "-o", binary, testenv.Root()).CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w\n%s", err, output)
	}
	return nil
}

// caught returns an error unless a check that the safeguard serves has failed.
func caught(without string, total *score) error {
	var noticed []string
	for _, c := range removals[without].checks {
		if slices.ContainsFunc(total.violations, func(v violation) bool { return v.check == c }) {
			noticed = append(noticed, string(c))
		}
	}
	if noticed == nil {
		return fmt.Errorf("no check noticed that the %s is gone", without)
	}
	fmt.Printf("\nWithout the %s, these checks fail: %s.\n", without, strings.Join(noticed, "; "))
	return nil
}
