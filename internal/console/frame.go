package console

import (
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/internal/access"
)

//go:embed pages assets examples
var files embed.FS

// pages has each page's templates by its name. The files whose names begin with "shared" are part of all.
var pages = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions()).ParseFS(files, "pages/shared*.html"))
	paths, _ := fs.Glob(files, "pages/*.html") // the pattern is well formed
	all := map[string]*template.Template{}
	for _, file := range paths {
		all[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, file))
	}
	return all
})

const assetPrefix = "/assets/"

// assetFolder changes with any asset, so that browsers may keep them for good.
var assetFolder = sync.OnceValue(func() string {
	sum := xxhash.New()
	paths, _ := fs.Glob(files, "assets/*") // the pattern is well formed
	for _, file := range paths {
		content, _ := files.ReadFile(file) // it is embedded
		_, _ = sum.Write(content)
	}
	return fmt.Sprintf("%s%x/", assetPrefix, sum.Sum64())
})

func serveAsset(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, assetFolder()) { // else a page from before an upgrade is asking
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	assets, _ := fs.Sub(files, "assets") // the name is valid
	http.ServeFileFS(w, r, assets, r.PathValue("file"))
}

// pace is the milliseconds after which the script asks for a page again.
type pace int

const (
	still pace = 0
	calm  pace = 2000
	brisk pace = 500
)

func briskIf(busy bool) pace {
	if busy {
		return brisk
	}
	return calm
}

// frame is what every page's view embeds.
type frame struct {
	Title string
	// Section is the path of the menu bar's entry that the page belongs to.
	Section string
	Pace    pace
	Caller  access.Caller
	Version string
	// Refresh says that the script is asking, and has no use for what it never replaces.
	Refresh bool
	// Address, if set, is where a page that answers a form is to be asked for again.
	Address string
	url     *url.URL
}

func (v *visit) frame(title, section string, pace pace) frame {
	return frame{Title: title, Section: section, Pace: pace, Caller: v.caller, Version: v.console.Version, Refresh: v.scripted, url: v.URL}
}

func (f frame) IsOperator() bool { return f.Caller.Role.Includes(access.Operator) }
func (f frame) IsAdmin() bool    { return f.Caller.Role.Includes(access.Admin) }

// Query returns one of the page's parameters.
func (f frame) Query(key string) string { return f.url.Query().Get(key) }

// With returns the address of the first page of this list, with one parameter changed.
func (f frame) With(key, value string) string {
	query := f.url.Query()
	query.Del("cursor")
	query.Set(key, value)
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return (&url.URL{Path: f.url.Path, RawQuery: query.Encode()}).String()
}

// link is an entry of a menu bar, or of a row of tabs.
type link struct {
	Label, Path, Count string
	Current            bool
}

func (f frame) Menu() []link {
	menu := []link{{Label: "Solutions", Path: home}, {Label: "History", Path: "/history"}, {Label: "Service packages", Path: "/packages"}, {Label: "Agents", Path: "/agents"}}
	if f.IsAdmin() {
		menu = append(menu, link{Label: "Users", Path: "/users"})
	}
	for i := range menu {
		menu[i].Current = menu[i].Path == f.Section
	}
	return menu
}

// pager has the addresses of a list's first and next pages, each empty where there is no going there.
type pager struct{ First, Next string }

func (f frame) Pager(next string) (p pager) {
	if f.Query("cursor") != "" {
		p.First = f.With("cursor", "")
	}
	if next != "" {
		p.Next = f.With("cursor", next)
	}
	return p
}
