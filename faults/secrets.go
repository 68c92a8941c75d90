package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/testenv/remote"
)

// checkSecrets looks for the password everywhere, and for row data wherever a failed or waiting record may not be kept.
func (r *round) checkSecrets() {
	temporal := r.stock.File
	if r.embedded {
		temporal = filepath.Join(r.home(), "temporal")
	}
	// Each place must show something that it is known to hold, or the search would be blind there.
	for _, place := range []struct {
		name        string
		read        func() (string, error)
		holds       string
		mayHoldRows bool
	}{
		{"Temporal's database", files(temporal + "*"), "RunSolution", false},
		{"the logs", files(r.path("logs", "cloud-*"), r.path("logs", "agent-*")), "run ended", false},
		{"the mail", func() (string, error) { return fmt.Sprint(r.inbox.Letters()), nil }, "", false},
		{"the state folders", files(r.path("state")), "RunSolution", true},
		{"the store", r.dumpStore, "${TO_postgres}", true},
		{"the console, the API and the metrics", r.pages, "${TO_postgres}", true},
	} {
		text, err := place.read()
		if err == nil && !strings.Contains(text, place.holds) {
			err = fmt.Errorf("the search of %s does not find %q", place.name, place.holds)
		}
		r.must(err)
		for planted, forbidden := range map[string]bool{password: true, rowMark: !place.mayHoldRows} {
			if at := strings.Index(text, planted); at >= 0 && forbidden {
				r.violate(noSecret, "%s: %q", place.name, text[max(at-200, 0):at+len(planted)])
			}
		}
	}
}

// files reads every file that matches, or is in a folder that does.
func files(patterns ...string) func() (string, error) {
	return func() (_ string, err error) {
		var all strings.Builder
		for _, pattern := range patterns {
			matches, _ := filepath.Glob(pattern) // the patterns are well formed
			for _, match := range matches {
				err = errors.Join(err, filepath.WalkDir(match, func(path string, _ fs.DirEntry, _ error) error {
					content, _ := os.ReadFile(path) // it may be a folder, or a journal that has just gone
					all.Write(content)
					return nil
				}))
			}
		}
		return all.String(), err
	}
}

func (r *round) dumpStore() (string, error) {
	if r.embedded {
		return files(filepath.Join(r.home(), "sluice.db*"))()
	}
	dump, err := exec.CommandContext(r.ctx, "pg_dump", r.databases.inPostgres("postgres", "store")).Output()
	return string(dump), err
}

// pages logs in to the console as an admin, who sees the most.
func (r *round) pages() (string, error) {
	admin := r.users[0]
	link, err := remote.Call[struct{ URL string }](r.settled, r.api(admin), "POST /users/"+admin.email+"/link", "")
	if err != nil {
		return "", err
	}
	jar, _ := cookiejar.New(nil) // it never fails
	cloud := reach(r.clouds, "", admin)
	cloud.HTTP = &http.Client{Jar: jar}
	_, err = cloud.Send(r.settled, "POST "+control.LinkPath+path.Base(link.URL), "password=a+long+enough+phrase", "Content-Type", "application/x-www-form-urlencoded")
	paths := []string{"/solutions", "/history", "/history.csv", "/agents", "/packages/" + packageName + "/pooling", "/metrics", "/api/v1/solutions?limit=1000", "/api/v1/runs?limit=1000"}
	for _, l := range r.lanes {
		for _, p := range l.passes {
			paths = append(paths, "/solutions/"+p.name, "/solutions/"+p.name+"/failed", "/runs/"+p.runs[0].ID)
		}
	}
	var all strings.Builder
	for _, page := range paths {
		answer, unsent := cloud.Send(r.settled, "GET "+page, "")
		if all.WriteString(answer.Body); answer.Status != http.StatusOK {
			err = cmp.Or(err, unsent, fmt.Errorf("GET %s: status %d", page, answer.Status))
		}
	}
	return all.String(), err
}
