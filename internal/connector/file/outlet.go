package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/connector/file/publish"
	"github.com/sluice/sluice/internal/record"
)

// outlet implements connector.Outlet.
type outlet struct {
	publish.File
	// named is the path as the connection gives it, which may be a link.
	named string
}

// OpenOutlet returns the file that an entity is written to. It writes nothing.
func OpenOutlet(cfg connector.Config, entity string) (_ connector.Outlet, err error) {
	o := &outlet{Name: entity, Settings: cfg.Text, Confine: cfg.Confine}
	if o.named, err = cfg.Path(); err != nil {
		return nil, err
	}
	if namesFolder(cfg.URL, o.named) {
		name, err := fileFor(entity, cfg.Text)
		if err != nil {
			return nil, err
		}
		o.named = filepath.Join(o.named, name)
	}
	name := parseName(o.named)
	if cfg.Text.Format == "" && (unreadable[name.extension] != "" || slices.Contains(otherFormats, name.extension)) {
		return nil, fmt.Errorf("%s: Sluice writes no %s files: end the name in .csv, .tsv, .json, .jsonl, .xlsx or .parquet, or for a database write sqlite:PATH", o.named, name.extension)
	}
	if o.Format, err = name.format(cfg.Text.Format); err != nil {
		return nil, fmt.Errorf("%s: %w", o.named, err)
	}
	switch {
	case cfg.Text.Gzip && !name.gzipped:
		return nil, fmt.Errorf("%s: the connection asks for gzip, so the name must end in .gz", o.named)
	case cfg.Text.NoHeader || cfg.Text.NoQuotes:
		return nil, fmt.Errorf("%s: header: false and quote: none apply only to files that are read: remove them from "+
			"the target's connection", o.named)
	case name.extension == ".xlsm":
		return nil, fmt.Errorf("%s: a workbook is written with no macros, so the name must end in .xlsx", o.named)
	}
	if o.Gzip = name.gzipped; name.extension == tabbed {
		o.Settings.Separator = cmp.Or(o.Settings.Separator, '\t')
	}
	if err := cfg.Confine.Allow(o.named); err != nil {
		return nil, err
	}
	o.Target = connector.RealPath(o.named)
	return o, o.checkPlace()
}

const tabbed = ".tsv"

// otherFormats are extensions under which nobody expects CSV.
var otherFormats = []string{".arrow", ".avro", ".db", ".duckdb", ".feather", ".htm", ".html", ".orc", ".pdf", ".sql", ".sqlite", ".sqlite3", ".xml", ".yaml", ".yml"}

// namesFolder goes by what is there, and else by the spelling.
func namesFolder(url, path string) bool {
	if os.IsPathSeparator(url[len(url)-1]) {
		return true
	}
	if info, err := os.Stat(path); err == nil {
		return info.IsDir()
	}
	return filepath.Ext(path) == ""
}

// longestName leaves room, within the 255 bytes of most file systems, for the name of the folder of drafts.
const longestName = 240

// fileFor returns an entity's name within a folder. One that ends as a file's does keeps that ending, and so its format.
func fileFor(entity string, settings format.Settings) (string, error) {
	given, file := parseName(entity), entity
	kind, err := given.format(settings.Format)
	switch {
	case given.hasExtensionOf(kind):
	case kind.Name == formats[0].Name && settings.Separator == '\t':
		file += tabbed
	default:
		file, err = file+kind.Extensions[0], nil
	}
	if settings.Gzip && !parseName(file).gzipped {
		file += ".gz"
	}
	unfit := func(r rune) bool { return r == '/' || r == '\\' || unicode.IsControl(r) }
	switch {
	case strings.ContainsFunc(entity, unfit) || !filepath.IsLocal(file):
		err = errors.New("has a character that a file's name cannot")
	case strings.HasPrefix(file, ".") || strings.HasPrefix(file, "~$"):
		err = errors.New("would make a hidden file")
	case len(file) > longestName:
		err = errors.New("is too long for a file")
	default:
		return file, err
	}
	return "", fmt.Errorf("the name %q %w: choose another with into", entity, err)
}

func (o *outlet) checkPlace() error {
	switch info, err := os.Lstat(o.Target); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file, so it cannot be replaced whole", o.named)
	case o.Settings.Format+o.Settings.Encoding == "" && !parseName(o.named).isData() && o.isBinary():
		return fmt.Errorf("%s is not text, and would be replaced by CSV: for a database write sqlite:, or else remove the file", o.named)
	default:
		return nil
	}
}

func (o *outlet) isBinary() bool {
	f, err := o.Confine.Open(o.Target)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 512))
	return slices.Contains(head, 0)
}

func (o *outlet) Verbatim() bool {
	return o.Format.Name == formats[0].Name && o.Settings.Notation == record.Notation{} && !o.Settings.Spreadsheet
}

func (o *outlet) ReadAs(source connector.Config) (entities []string) {
	path, err := source.Path()
	if err != nil {
		return nil
	}
	var names []string
	if isSame(path, o.Target) {
		names = append(names, filepath.Base(path))
	}
	if isSame(path, filepath.Dir(o.Target)) {
		names = append(names, filepath.Base(o.Target))
	}
	entries, _ := os.ReadDir(path) // what is no folder has none
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 && isSame(filepath.Join(path, entry.Name()), o.Target) {
			names = append(names, entry.Name())
		}
	}
	info, err := os.Stat(path)
	reader := &Session{path: path, isFolder: err == nil && info.IsDir(), settings: source.Text, confine: source.Confine}
	for _, name := range names {
		entities = append(entities, parseName(name).entity)
		entities = append(entities, reader.listSheetEntities(context.Background(), name)...)
		for entity, glob := range source.Arrivals.Globs {
			if matches(glob, name) {
				entities = append(entities, entity)
			}
		}
	}
	return append(entities, findEnclosingDatasets(source, o.Target)...)
}

func isSame(path, other string) bool {
	a, _ := os.Stat(path)
	b, _ := os.Stat(other)
	return os.SameFile(a, b)
}

func (o *outlet) Read(ctx context.Context) (connector.Scanner, *connector.Entity, error) {
	if o.Stamp() == "" {
		return nil, nil, connector.ErrNoEntity
	}
	settings := o.Settings
	settings.HasHeader, settings.HasQuotes = true, true
	if settings.HeaderRow, settings.FooterRows = 1, connector.NoFooter; o.Format.Name == formats[0].Name {
		settings.Separator, settings.Notation.Point = cmp.Or(settings.Separator, ','), cmp.Or(settings.Notation.Point, '.')
	}
	s := &Session{path: o.named, settings: settings, confine: o.Confine}
	entity, err := s.Describe(ctx, parseName(o.named).entity)
	return s, entity, err
}
