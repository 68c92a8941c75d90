package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/workflows/wire"
)

// folder is the URL of the folder for a pass's files.
func (p *pass) folder() string { return "file:" + p.name }

// file is a part that Sluice publishes as CSV, with the columns id and note.
func (p *pass) file(name string) part {
	path := p.path("files", p.name, name+".csv")
	return part{name: filepath.Base(path), read: func() ([]write, error) {
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		defer file.Close()
		rows, err := csv.NewReader(file).ReadAll()
		writes := []write{}
		for _, row := range rows[min(len(rows), 1):] {
			writes = append(writes, newWrite(row[0], row[1]))
		}
		return writes, err
	}}
}

func export(p *pass) {
	const rows = 900
	p.steps = []step{{name: "second", records: rows, files: []part{p.file("second")}}}
	p.body = fmt.Sprintf(`type: replication
connections: {source: {url: "${FROM_postgres}"}, target: {url: %q}}
source: source
target: target
entities: [{name: second, where: %q}]
`, p.folder(), slowly(postgres, rows, 0.006))
}

func mapToFile(p *pass) {
	p.integration("", postgres)
	p.connect("out", p.folder())
	seen := p.stamped(postgres, "seen", "")
	p.addMap(step{name: "report", records: 60, fails: true, gated: true, parts: []part{seen.part()}, files: []part{p.file("report")}}, "", "",
		"create: {into: out.report, set: {id: r.id, note: r.note}}", create(seen), naps[postgres])
}

// checkPublished expects a file to be whole or absent, and to be there exactly if a run says that its step is complete.
func (p *pass) checkPublished(s step, now view) {
	complete := slices.ContainsFunc(p.runs, func(run wire.Run) bool { return isComplete(s.in(run).Result) })
	for _, file := range s.files {
		switch records := len(now[file.name]); {
		case records != 0 && records != s.landing():
			p.blame(noHalfDone, "%s was published with %d of its %d records", file.name, records, s.landing())
		case complete && records == 0, !complete && records != 0 && !slices.ContainsFunc(p.runs, unconfirmed):
			p.blame(trueHistory, "%s has %d records, and the history has %s as complete: %t", file.name, records, s.name, complete)
		}
	}
}

// drafts returns the hidden folders in which files wait to be published.
func (r *round) drafts() []string {
	found, _ := filepath.Glob(r.path("files", "*", ".*")) // the pattern is well formed
	return found
}
