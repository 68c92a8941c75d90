package console

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
)

// The headers that the script and the server have in common.
const (
	// scriptHeader marks the script's own requests.
	scriptHeader = "Sluice-Script"
	// goHeader tells it to leave for another page.
	goHeader = "Sluice-Go"
	// revisionHeader tells it that a form has been saved, and as which revision.
	revisionHeader = "Sluice-Revision"
)

// visit is one request, and the ways to answer it.
type visit struct {
	*http.Request
	w http.ResponseWriter
	// ctx is the request's, with a time limit.
	ctx     context.Context
	console *Console
	caller  access.Caller
	// login is the cookie's secret.
	login    string
	scripted bool
}

func (v *visit) name() string { return v.PathValue("name") }

// page returns the part of a list that the request asks for.
func (v *visit) page(limit int) control.Page {
	return control.Page{Cursor: v.Form.Get("cursor"), Limit: limit}
}

// show answers with a whole page.
func (v *visit) show(page string, view any) error {
	return v.render(http.StatusOK, page, "layout", view)
}

// render answers with one template of a page. A script that has that answer already is only told so.
func (v *visit) render(status int, page, template string, view any) error {
	var body bytes.Buffer
	if err := pages()[page].ExecuteTemplate(&body, template, view); err != nil {
		return err
	}
	if v.scripted && v.Method == http.MethodGet && status == http.StatusOK {
		tag := fmt.Sprintf(`"%x"`, xxhash.Sum64(body.Bytes()))
		if v.w.Header().Set("ETag", tag); v.Header.Get("If-None-Match") == tag {
			v.w.WriteHeader(http.StatusNotModified)
			return nil
		}
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = body.WriteTo(v.w) // the caller may have gone
	return nil
}

// say answers the script with words to show.
func (v *visit) say(status int, words string) {
	v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = io.WriteString(v.w, words) // the caller may have gone
}

func (v *visit) redirect(path string) error {
	if v.scripted {
		v.w.Header().Set(goHeader, path)
	} else {
		http.Redirect(v.w, v.Request, path, http.StatusSeeOther)
	}
	return nil
}

// done answers an action: the script gets its error or its words, and a plain form goes back to its page.
func (v *visit) done(err error, format string, args ...any) error {
	switch {
	case err != nil:
		return err
	case v.scripted:
		v.say(http.StatusOK, fmt.Sprintf(format, args...))
		return nil
	default:
		return v.redirect(v.back())
	}
}

func (v *visit) back() string {
	from, err := url.Parse(v.Referer())
	if err != nil {
		return home
	}
	return localPath(from.RequestURI())
}

const home = "/solutions"

// localPath returns home for a path that a browser could take to be on another host.
func localPath(path string) string {
	parsed, err := url.Parse(path)
	if err != nil || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.Contains(parsed.Path, `\`) {
		return home
	}
	return path
}

// denialError is an error that has a status of its own.
type denialError struct {
	status int
	words  string
}

func (d denialError) Error() string { return d.words }

// explain returns an error's status and what the visitor may read of it. The words of a failure go to the log.
func (v *visit) explain(err error) (status int, words string) {
	denied, _ := errors.AsType[denialError](err)
	if status = cmp.Or(denied.status, control.StatusOf(v.ctx, err)); status < http.StatusInternalServerError {
		if name := v.name(); name != "" && strings.HasPrefix(err.Error(), name) { // a name keeps its case
			return status, closed(err.Error())
		}
		return status, sentence(err.Error())
	}
	if v.Context().Err() == nil { // else the visitor has just left the page
		v.console.Control.Warn(fmt.Errorf("%s: %w", v.Pattern, err)) // the path itself may hold a link's secret
	}
	if status == http.StatusServiceUnavailable {
		return status, "Temporal or the store did not answer in time. What you asked for may still take effect."
	}
	return status, "That failed. The Cloud's log has the cause."
}

var headings = map[int]string{http.StatusUnauthorized: "Log in first", http.StatusForbidden: "Not allowed", http.StatusNotFound: "Not found"}

func (v *visit) fail(err error) {
	status, words := v.explain(err)
	switch {
	case v.scripted:
		v.say(status, words)
	case status == http.StatusUnauthorized && v.Method == http.MethodGet:
		_ = v.redirect("/login?" + url.Values{"next": {v.URL.RequestURI()}}.Encode())
	default:
		view := struct {
			frame
			Words, Back string
		}{v.frame(cmp.Or(headings[status], "That did not work"), "", still), words, v.back()}
		if v.render(status, "problem", "layout", view) != nil {
			v.say(status, words)
		}
	}
}
