package parquet

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	pq "github.com/parquet-go/parquet-go"

	"github.com/sluice/sluice/internal/record"
)

// pandasMetadata is the part of a file's metadata "pandas" that says what the schema does not.
type pandasMetadata struct {
	// IndexColumns holds a column's name for an index that is stored, and a rangeIndex for one that is not.
	IndexColumns []json.RawMessage `json:"index_columns"`
	Columns      []struct {
		FieldName string `json:"field_name"`
		NumpyType string `json:"numpy_type"`
	} `json:"columns"`
}

// rangeIndex is Python's range(Start, Stop, Step). Name is JSON, since pandas takes any label.
type rangeIndex struct {
	Kind  string          `json:"kind"`
	Name  json.RawMessage `json:"name"`
	Start int64           `json:"start"`
	Stop  int64           `json:"stop"`
	Step  int64           `json:"step"`
}

// unnamedIndexColumn is the name under which pandas stores an index that has none, or has a column's.
const unnamedIndexColumn = "__index_level_0__"

func readPandasMetadata(file *pq.File) (metadata pandasMetadata) {
	text, _ := file.Lookup("pandas")
	_ = json.Unmarshal([]byte(text), &metadata) // most files have none
	return metadata
}

// listNumpyTypes returns the dtype of each column, by name.
func (m pandasMetadata) listNumpyTypes() map[string]string {
	types := map[string]string{}
	for _, column := range m.Columns {
		types[column.FieldName] = column.NumpyType
	}
	return types
}

func (r *rangeIndex) countValues() int64 {
	span, step := r.Stop-r.Start, r.Step
	if step < 0 {
		span, step = -span, -step
	}
	return max(0, (span+step-1)/step)
}

// addRangeIndex adds a column for an index that is only in the metadata. The default index, which has no name and
// counts from 0, is no data.
func (t *table) addRangeIndex(metadata pandasMetadata) (notes []string) {
	var index rangeIndex
	if len(metadata.IndexColumns) != 1 {
		return nil
	}
	if err := json.Unmarshal(metadata.IndexColumns[0], &index); err != nil || index.Kind != "range" || index.Step == 0 {
		return nil
	}
	name := unnamedIndexColumn
	if len(index.Name) > 0 && string(index.Name) != "null" {
		name = record.FromJSON(string(index.Name)).String()
	} else if index.Start == 0 && index.Step == 1 {
		return nil
	}
	if index.countValues() != t.rows {
		return []string{fmt.Sprintf("the pandas index %q is not in the file, which holds only part of its DataFrame: "+
			"write it with index=True", name)}
	}
	if slices.ContainsFunc(t.columns, func(f *field) bool { return f.name == name }) {
		name = unnamedIndexColumn
	}
	t.columns = append(t.columns, &field{name: name, as: record.Type{Kind: record.Int}, rangeIndex: &index})
	return nil
}

// notePeriods names the columns of periods, which pandas stores as bare numbers.
func (t *table) notePeriods(metadata pandasMetadata) (notes []string) {
	numpyTypes := metadata.listNumpyTypes()
	for _, column := range t.columns {
		if numpyType := numpyTypes[column.name]; strings.HasPrefix(numpyType, "period[") {
			notes = append(notes, fmt.Sprintf("the column %s is a pandas %.40s, and is read as the number of "+
				"periods since 1970", column.name, numpyType))
		}
	}
	return notes
}
