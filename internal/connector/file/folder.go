package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/platform"
)

// defaultSettle is waited out, so that a run which follows an upload at once still gets the file.
const defaultSettle = 5 * time.Second

// unfinished are the endings that programs give a file while they write it.
var unfinished = []string{".part", ".partial", ".filepart", ".tmp", ".temp", ".crdownload", ".download", ".uploading", "~"}

func isPassedOver(name string) bool {
	name = strings.ToLower(name)
	ends := func(ending string) bool { return strings.HasSuffix(name, ending) }
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || slices.ContainsFunc(unfinished, ends)
}

// contents returns the names of the files, in order, by entity. A folder's other files, such as a README, are of none.
func (s *Session) contents() (map[string][]string, error) {
	if !s.isFolder {
		return map[string][]string{parseName(s.path).entity: {filepath.Base(s.path)}}, nil
	}
	entities := map[string][]string{}
	if s.isRootDataset() {
		return entities, nil
	}
	for entity := range s.arrivals.Globs {
		entities[entity] = nil
	}
	entries, err := os.ReadDir(s.path)
	for _, entry := range entries {
		name, alone := entry.Name(), true
		if entry.IsDir() || isPassedOver(name) {
			continue
		}
		for entity, glob := range s.arrivals.Globs {
			if matches(glob, name) {
				entities[entity], alone = append(entities[entity], name), false
			}
		}
		if n := parseName(name); alone && (s.settings.Format != "" || n.isData()) {
			entities[n.entity] = append(entities[n.entity], name)
		}
	}
	return entities, err
}

func matches(glob, name string) bool {
	ok, _ := path.Match(strings.ToLower(glob), strings.ToLower(name)) // the definition has checked the glob
	return ok
}

// Entities implements connector.Session.
func (s *Session) Entities(ctx context.Context) ([]string, error) {
	contents, err := s.contents()
	entities := slices.Collect(maps.Keys(s.listDatasets("")))
	for entity, names := range contents {
		var sheets []string
		if len(names) == 1 && s.arrivals.Globs[entity] == "" {
			sheets = s.listSheetEntities(ctx, names[0])
		}
		if len(sheets) > 1 {
			entities = append(entities, sheets...)
		} else {
			entities = append(entities, entity)
		}
	}
	slices.Sort(entities)
	return slices.Compact(entities), err
}

// filesOf returns an entity's files, with only Name and Sheet set. Without a glob or a dataset, it has one.
func (s *Session) filesOf(ctx context.Context, entity string) ([]connector.File, error) {
	entities, err := s.contents()
	if err != nil {
		return nil, err
	}
	names, glob := entities[entity], s.arrivals.Globs[entity]
	switch directory, err := s.findDataset(entity, names); {
	case err != nil:
		return nil, err
	case directory != "":
		return s.listDatasetFiles(directory)
	}
	files := s.findSheets(ctx, entities, entity)
	if s.isFolder || len(files) == 0 { // a single workbook may have a sheet of its own name
		for _, name := range names {
			files = append(files, connector.File{Name: name})
		}
	}
	switch stray := slices.IndexFunc(files, func(f connector.File) bool { return !matches(glob, f.Name) }); {
	case glob != "" && stray >= 0:
		return nil, fmt.Errorf("both %s and the files %s would be the entity %s: rename the first, or widen the glob", s.pathOf(files[stray].Name), glob, entity)
	case glob == "" && len(files) == 0:
		return nil, connector.ErrNoEntity
	case glob == "" && len(files) > 1:
		return nil, fmt.Errorf("both %s and %s would be the entity %s: rename one", s.pathOf(files[0].Name), s.pathOf(files[1].Name), entity)
	}
	return files, nil
}

func (s *Session) pathOf(name string) string {
	if s.isFolder {
		return filepath.Join(s.path, name)
	}
	return s.path
}

func statFile(path string) (connector.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return connector.File{}, err
	}
	changed, err := platform.Changed(path)
	return connector.File{Name: filepath.Base(path), Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: changed}, err
}

// written is when a file was last written to. The time that it shows may be one that its sender's clock set in the future.
func written(f connector.File) int64 { return min(f.Modified, f.Changed) }

// Drops implements connector.Folder.
func (s *Session) Drops(entity string) bool {
	return s.arrivals.Globs[entity] != "" || s.arrivals.Settle != nil
}

// List implements connector.Folder.
func (s *Session) List(ctx context.Context, entity string, cutoff *connector.Cutoff) (l connector.Listing, err error) {
	if cutoff != nil {
		l.Cutoff = *cutoff
	} else if l.Cutoff, err = s.cutOff(ctx, entity); err != nil {
		return l, err
	}
	files, err := s.statFiles(ctx, entity)
	for _, f := range files {
		isInNameRange := l.Cutoff.LastName == "" || f.Name <= l.Cutoff.LastName
		if isInNameRange && f.Changed <= l.Cutoff.Changed && written(f) <= l.Cutoff.Written {
			s.addListedFile(ctx, &l, entity, f)
		} else {
			l.Late = append(l.Late, f)
		}
	}
	return l, err
}

func (s *Session) statFiles(ctx context.Context, entity string) (files []connector.File, err error) {
	named, err := s.filesOf(ctx, entity)
	for _, listed := range named {
		if f, err := statFile(s.pathOf(listed.Name)); err == nil {
			f.Name, f.Sheet = listed.Name, listed.Sheet
			files = append(files, f)
		} else if !errors.Is(err, os.ErrNotExist) { // it may have been archived this moment
			return nil, err
		}
	}
	return files, err
}

// cutOff goes by the files' own times where it can, since a file server's clock need not be this one.
func (s *Session) cutOff(ctx context.Context, entity string) (connector.Cutoff, error) {
	files, err := s.statFiles(ctx, entity)
	cutoff, youngest := connector.Cutoff{Written: math.MaxInt64}, int64(0)
	for _, f := range files {
		cutoff.Changed, youngest = max(cutoff.Changed, f.Changed), max(youngest, written(f))
	}
	if s.arrivals.Settle == nil || *s.arrivals.Settle > 0 {
		cutoff.Recent = time.Now().Add(-maxUploadStall).UnixNano()
	}
	switch settle := s.arrivals.Settle; {
	case err != nil || !s.Drops(entity):
	case settle == nil:
		select {
		case <-time.After(min(time.Until(time.Unix(0, youngest).Add(defaultSettle)), defaultSettle)):
		case <-ctx.Done():
			err = ctx.Err()
		}
	case *settle > 0:
		cutoff.Written = time.Now().Add(-*settle).UnixNano()
	}
	return cutoff, err
}

// Fingerprint implements connector.Folder.
func (s *Session) Fingerprint(ctx context.Context, listed connector.File) (string, error) {
	f, err := s.open(s.pathOf(listed.Name))
	if err != nil {
		return "", err
	}
	defer f.Close()
	if known := s.recall(s.pathOf(listed.Name), f, listed); known != nil {
		return known.fingerprint, nil
	}
	return digest(ctx, io.NewSectionReader(f, 0, listed.Size))
}
