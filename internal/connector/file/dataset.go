package file

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/record"
)

// A dataset is a directory tree whose files are one entity, as Spark, Hive, DuckDB and Arrow write a table. Each
// directory named KEY=VALUE is a partition, and gives the files below it a column.

const (
	datasetExtension = ".parquet"
	// nullPartition is Hive's spelling of NULL in a partition's name.
	nullPartition = "__HIVE_DEFAULT_PARTITION__"
	// rootDirectory is the session's own directory, as a relative path.
	rootDirectory = "."
)

func hasDatasetExtension(name string) bool {
	return strings.EqualFold(filepath.Ext(name), datasetExtension)
}

func isPartition(name string) bool { return strings.Index(name, "=") > 0 && !isPassedOver(name) }

// getDatasetName returns the entity's name for a dataset in a directory.
func getDatasetName(directory string) string {
	name := filepath.Base(directory)
	if hasDatasetExtension(name) {
		return name[:len(name)-len(datasetExtension)]
	}
	return name
}

// isRootDataset reports whether every file under the session's directory belongs to one dataset.
func (s *Session) isRootDataset() bool {
	return s.isFolder && hasDatasetExtension(s.path) && len(s.arrivals.Globs) == 0
}

// listDatasets returns, by entity, the relative paths of the directories that are recognisable as datasets: by their
// extension, a partition or Hadoop's _SUCCESS file. Any other may be an archive of files that were loaded before.
// If onlyEntity is not "", no other entity's subdirectory is read.
func (s *Session) listDatasets(onlyEntity string) map[string][]string {
	datasets := map[string][]string{}
	if s.isRootDataset() {
		datasets[getDatasetName(s.path)] = []string{rootDirectory}
		return datasets
	}
	entries, _ := os.ReadDir(s.path) // a file has none, and contents reports any other error
	if slices.ContainsFunc(entries, isPartitionEntry) {
		datasets[getDatasetName(s.path)] = []string{rootDirectory}
	}
	for _, entry := range entries {
		name, entity := entry.Name(), getDatasetName(entry.Name())
		if isPlainSubdirectory(entry) && (onlyEntity == "" || entity == onlyEntity) && s.hasDatasetLayout(name) {
			datasets[entity] = append(datasets[entity], name)
		}
	}
	return datasets
}

func isPartitionEntry(entry os.DirEntry) bool { return entry.IsDir() && isPartition(entry.Name()) }

// isPlainSubdirectory is true for a directory that is neither a partition nor metadata.
func isPlainSubdirectory(entry os.DirEntry) bool {
	return entry.IsDir() && !isPartition(entry.Name()) && !isMetadata(entry.Name())
}

func (s *Session) hasDatasetLayout(directory string) bool {
	if hasDatasetExtension(directory) {
		return true
	}
	entries, _ := os.ReadDir(s.pathOf(directory)) // one that cannot be read is selected only by name, and then fails
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return isPartitionEntry(entry) || entry.Name() == "_SUCCESS"
	})
}

// FindUnlisted implements connector.UnlistedFinder. It returns the subdirectories that only a name selects.
func (s *Session) FindUnlisted(context.Context) (directories []connector.UnlistedRelation, err error) {
	if !s.isFolder || s.isRootDataset() {
		return nil, nil
	}
	entries, err := os.ReadDir(s.path)
	for _, entry := range entries {
		if isPlainSubdirectory(entry) && !s.hasDatasetLayout(entry.Name()) {
			directories = append(directories, connector.UnlistedRelation{Kind: "directory", Name: entry.Name()})
		}
	}
	return directories, err
}

// isMetadata reports whether a name within a dataset is no data, as _SUCCESS and _temporary are.
func isMetadata(name string) bool {
	return isPassedOver(name) || (strings.HasPrefix(name, "_") && !isPartition(name))
}

// findDataset returns the relative path of an entity's directory, or "" if it has none. fileNames are the files that
// have the entity's name. If there are none, any subdirectory with that name is a dataset.
func (s *Session) findDataset(entity string, fileNames []string) (directory string, err error) {
	if !s.isFolder || s.arrivals.Globs[entity] != "" {
		return "", nil
	}
	directories := s.listDatasets(entity)[entity]
	switch candidates := slices.Concat(directories, fileNames); {
	case len(directories) > 0 && len(candidates) > 1:
		return "", fmt.Errorf("both %s and %s would be the entity %s: rename one",
			s.pathOf(candidates[0]), s.pathOf(candidates[1]), entity)
	case len(directories) > 0:
		return directories[0], nil
	case len(fileNames) > 0 || entity == rootDirectory || entity != filepath.Base(entity) || !filepath.IsLocal(entity):
		return "", nil
	}
	if info, err := os.Stat(s.pathOf(entity)); err == nil && info.IsDir() {
		return entity, nil
	}
	return "", nil
}

// isDataset reports whether an entity is a dataset.
func (s *Session) isDataset(entity string) bool {
	contents, _ := s.contents() // filesOf reports both errors
	directory, _ := s.findDataset(entity, contents[entity])
	return directory != ""
}

// listDatasetFiles returns the data files under a directory in name order, each named by its relative path.
func (s *Session) listDatasetFiles(directory string) (files []connector.File, err error) {
	if err := s.confine.Allow(s.pathOf(directory)); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(s.pathOf(directory))
	if err != nil {
		return nil, err
	}
	hasOtherEntities := directory == rootDirectory && !s.isRootDataset()
	for _, entry := range entries {
		name := path.Join(directory, entry.Name())
		if isTransactionLog(entry.Name()) {
			return nil, fmt.Errorf("%s belongs to a Delta Lake, Hudi or Iceberg table, whose files also hold deleted "+
				"rows: export the table as plain Parquet", s.pathOf(name))
		}
		if isMetadata(entry.Name()) || (hasOtherEntities && !isPartitionEntry(entry)) {
			continue
		}
		info, err := os.Stat(s.pathOf(name)) // it follows a link
		if err != nil {
			return nil, err
		}
		switch parsed := parseName(name); {
		case info.IsDir():
			nestedFiles, err := s.listDatasetFiles(name)
			if err != nil {
				return nil, err
			}
			files = append(files, nestedFiles...)
		case s.settings.Format != "" || parsed.isData() || parsed.extension == "": // Hive gives its files none
			files = append(files, connector.File{Name: name})
		}
	}
	slices.SortFunc(files, func(a, b connector.File) int { return strings.Compare(a.Name, b.Name) })
	return files, nil
}

func isTransactionLog(name string) bool {
	return name == "_delta_log" || name == ".hoodie" || strings.HasSuffix(name, ".metadata.json")
}

// findEnclosingDatasets returns the entities of a source directory that would come to include a target file.
func findEnclosingDatasets(source connector.Config, targetPath string) (entities []string) {
	s, err := Open(source)
	if err != nil {
		return nil
	}
	relativePath, err := filepath.Rel(connector.RealPath(s.path), targetPath)
	if err != nil || !filepath.IsLocal(relativePath) {
		return nil
	}
	top, _, _ := strings.Cut(filepath.ToSlash(relativePath), "/")
	if s.isRootDataset() || isPartition(top) {
		top = rootDirectory
	}
	for entity, directories := range s.listDatasets("") {
		if slices.Contains(directories, top) {
			entities = append(entities, entity)
		}
	}
	return entities
}

// parsePartitions returns the columns and values that the directories in a file's relative path give it.
// A column that the file has itself is left out.
func parsePartitions(fileName string, own []connector.Column) (columns []connector.Column, values []record.Value) {
	if len(own) == 0 {
		return nil, nil // an empty file
	}
	for directory := range strings.SplitSeq(path.Dir(fileName), "/") {
		key, text, _ := strings.Cut(directory, "=")
		key = unescapePartition(key)
		if !isPartition(directory) || connector.Index(own, key) >= 0 || connector.Index(columns, key) >= 0 {
			continue
		}
		value := record.NewText(unescapePartition(text))
		if text == nullPartition {
			value = record.Value{}
		}
		columns, values = append(columns, format.Untyped(key)), append(values, value)
	}
	return columns, values
}

// unescapePartition takes a % that starts no escape as itself, as Hive does.
func unescapePartition(text string) string {
	if unescaped, err := url.PathUnescape(text); err == nil {
		return unescaped
	}
	return text
}
