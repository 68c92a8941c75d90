package console

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/definition"
)

// editorView is a definition in the editor. Subject is nil for one that is new.
type editorView struct {
	frame
	Subject *subject
	Source  string
	// Base is the revision that saving takes the place of, and Shown the one whose text this began as.
	Base, Shown int64
	// Problem is what keeps the text from being saved.
	Problem  *definition.Error
	Drawings []drawing
}

// Action is where the editor's form goes.
func (e editorView) Action() string {
	if e.Subject == nil {
		return "/new"
	}
	return "/solutions/" + e.Subject.Name
}

var examples = []link{{Label: "Replication", Path: definition.TypeReplication}, {Label: "Integration", Path: definition.TypeIntegration}, {Label: "Service package", Path: definition.TypePackage}}

// Examples are the templates that a new definition may start from.
func (e editorView) Examples() (links []link) {
	for _, example := range examples {
		links = append(links, link{Label: example.Label, Path: "/new?template=" + example.Path, Current: example.Path == cmp.Or(e.Query("template"), examples[0].Path)})
	}
	return links
}

func (c *Console) editor(v *visit) (view editorView, err error) {
	switch {
	case v.name() != "":
		view.Subject, view.frame, err = c.subject(v, "")
	case v.Form.Get("template") == definition.TypePackage:
		view.frame = v.frame("New Service package", "/packages", still)
	default:
		view.frame = v.frame("New Solution", home, still)
	}
	return view, err
}

func (c *Console) editorPage(v *visit) error {
	view, err := c.editor(v)
	switch {
	case err != nil, view.Refresh:
	case view.Subject == nil:
		err = view.fromExample(cmp.Or(v.Form.Get("template"), examples[0].Path))
	case view.Subject.Revision == 0:
		err = c.fromForeground(v, &view)
	default:
		err = c.fromRevision(v, &view)
	}
	if err != nil {
		return err
	}
	return v.show("editor", view)
}

func (e *editorView) fromExample(name string) error {
	text, err := files.ReadFile("examples/" + name + ".yaml")
	if err != nil {
		return control.Refuse(control.NotFound, "there is no template %.40q", name)
	}
	e.read("", strings.ReplaceAll(string(text), "ops@example.com", strconv.Quote(e.Caller.Email)))
	return nil
}

// fromForeground has only a drawing to give, since the store has no text of a file that was never applied.
func (c *Console) fromForeground(v *visit, view *editorView) error {
	stored, err := c.Control.Stored(v.ctx, v.name())
	if err != nil {
		return err
	}
	solution, err := definition.Decode(stored.Current())
	view.Drawings = draw(solution)
	return err
}

func (c *Console) fromRevision(v *visit, view *editorView) error {
	asked, _ := strconv.ParseInt(v.Form.Get("revision"), 10, 64)
	view.Base, view.Shown = view.Subject.Revision, cmp.Or(asked, view.Subject.Revision)
	revision, err := c.Control.Revision(v.ctx, v.name(), view.Shown)
	view.read(v.name(), revision.Source)
	return err
}

// read takes a text into the editor, and returns its definition unless there is a Problem. A name, if given, is the one it must have.
func (e *editorView) read(name, source string) *definition.File {
	e.Source = strings.ReplaceAll(source, "\r\n", "\n") // as a form sends it, which must not count against the limit
	file, err := definition.Parse("", []byte(e.Source))
	if err == nil {
		e.Drawings, err = draw(file.Solution), file.CheckApplicable()
	}
	if err == nil && name != "" && file.Name != name {
		err = file.Errorf("name", "the name must stay %s: another name is another Solution, which starts as a new one", name)
	}
	if err != nil {
		e.Problem = problemOf(err, err.Error())
		return nil
	}
	return file
}

func problemOf(err error, words string) *definition.Error {
	if placed, ok := errors.AsType[*definition.Error](err); ok {
		return placed
	}
	return &definition.Error{Message: words}
}

func (c *Console) check(v *visit) error {
	var view editorView
	view.read(v.name(), v.PostForm.Get("source"))
	return v.render(http.StatusOK, "editor", "checked", view)
}

func (c *Console) save(v *visit) error {
	view, err := c.editor(v)
	if err != nil {
		return err
	}
	view.Base, _ = strconv.ParseInt(v.PostForm.Get("revision"), 10, 64) // 0 can undo nothing
	view.Shown = view.Base
	status := http.StatusUnprocessableEntity
	if file := view.read(v.name(), v.PostForm.Get("source")); file != nil {
		applied, err := c.Control.Edit(v.ctx, v.caller.Email, file, view.Base)
		if err == nil && view.Subject == nil {
			return v.redirect(pathOf(applied.Solution))
		} else if err == nil {
			return v.saved(applied)
		}
		var words string
		if status, words = v.explain(err); status == http.StatusConflict && view.Subject == nil {
			err = file.Errorf("name", "the name %s is taken", file.Name)
		}
		view.Problem = problemOf(err, words)
	}
	if v.scripted {
		return v.render(status, "editor", "checked", view)
	}
	view.Address = view.Action()
	return v.render(status, "editor", "layout", view)
}

func (v *visit) saved(applied control.Applied) error {
	v.w.Header().Set(revisionHeader, strconv.FormatInt(applied.Revision, 10))
	if applied.Change == control.Unchanged {
		return v.done(nil, "Nothing has changed since revision %d.", applied.Revision)
	}
	return v.done(nil, "Saved as revision %d.", applied.Revision)
}

func (c *Console) revisionsPage(v *visit) (err error) {
	var view struct {
		frame
		Subject *subject
		control.List[control.Revision]
	}
	if view.Subject, view.frame, err = c.subject(v, "/revisions"); err != nil {
		return err
	}
	if view.List, err = c.Control.Revisions(v.ctx, v.name(), v.page(rowsOnPage)); err != nil {
		return err
	}
	return v.show("revisions", view)
}
