package file

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector/file/csv"
	"github.com/sluice/sluice/internal/connector/file/format"
	"github.com/sluice/sluice/internal/connector/file/jsonfile"
	"github.com/sluice/sluice/internal/connector/file/parquet"
	"github.com/sluice/sluice/internal/connector/file/xlsx"
)

// formats begins with the one that a file of no known extension has.
var formats = []format.Format{
	{Name: "csv", Extensions: []string{".csv", ".tsv"}, Text: true, Inspect: csv.Inspect, NewAppender: csv.NewAppender, Ambiguous: csv.Ambiguous},

	{Name: "json", Extensions: []string{".json"}, Text: true, Inspect: jsonfile.Inspect, NewAppender: jsonfile.NewAppender},
	{Name: "jsonl", Extensions: []string{".jsonl", ".ndjson"}, Text: true, Inspect: jsonfile.InspectLines, NewAppender: jsonfile.NewLinesAppender},

	{Name: "xlsx", Extensions: []string{".xlsx", ".xlsm"}, Inspect: xlsx.Inspect, NewAssembler: xlsx.NewAssembler, Adopt: xlsx.Adopt},
	{Name: "parquet", Extensions: []string{".parquet"}, Inspect: parquet.Inspect, NewAssembler: parquet.NewAssembler, Adopt: parquet.Adopt},
}

// unreadable files are listed and then refused, so that a folder's data is never passed over in silence.
var unreadable = map[string]string{
	".xls": "save it as .xlsx", ".xlsb": "save it as .xlsx", ".ods": "save it as .xlsx",
	".zip": "unpack it", ".bz2": "unpack it", ".xz": "unpack it", ".zst": "unpack it",
}

// fileName is what a file's name says of it.
type fileName struct {
	// entity is the name without its extensions, and extension is the one before any .gz, in lower case.
	entity, extension string
	gzipped           bool
}

func parseName(path string) (n fileName) {
	name := filepath.Base(path)
	if n.gzipped = strings.EqualFold(filepath.Ext(name), ".gz"); n.gzipped {
		name = name[:len(name)-len(".gz")]
	}
	extension := filepath.Ext(name)
	n.entity, n.extension = strings.TrimSuffix(name, extension), strings.ToLower(extension)
	return n
}

func (n fileName) hasExtensionOf(f format.Format) bool {
	return slices.Contains(f.Extensions, n.extension)
}

// isData tells a folder's data from its other files, such as a README.
func (n fileName) isData() bool {
	return n.gzipped || unreadable[n.extension] != "" || slices.ContainsFunc(formats, n.hasExtensionOf)
}

// format returns the format that the connection names, or else that of the extension.
func (n fileName) format(named string) (format.Format, error) {
	at := slices.IndexFunc(formats, func(f format.Format) bool { return f.Name == named || (named == "" && n.hasExtensionOf(f)) })
	switch f := formats[max(at, 0)]; {
	case at < 0 && unreadable[n.extension] != "":
		return f, fmt.Errorf("the format %s is not supported: %s", n.extension, unreadable[n.extension])
	case n.gzipped && !f.Text:
		return f, fmt.Errorf("a file of the format %s is packed already, and cannot be gzipped as well", f.Name)
	default:
		return f, nil
	}
}
