package parquet

import (
	"fmt"
	"math"
	"strings"

	pq "github.com/parquet-go/parquet-go"

	"github.com/sluice/sluice/internal/record"
)

var scalesByNumpyType = map[string]int{
	"timedelta64[s]": 0, "timedelta64[ms]": 3, "timedelta64[us]": 6, "timedelta64[ns]": 9,
}

// restoreDurations makes text of the leaves that the metadata marks as durations. Parquet has no such type, so Arrow
// stores a bare integer, and fastparquet a TIME of any length.
func (t *table) restoreDurations(file *pq.File, metadata pandasMetadata) (notes []string) {
	arrowScales, numpyTypes := readArrowDurations(file, len(t.leaves)), metadata.listNumpyTypes()
	for _, column := range t.columns {
		hasDuration := false
		for _, leaf := range t.leaves[column.first:column.end] {
			scale, isDuration := arrowScales[leaf.first]
			if !isDuration && column.flat() {
				scale, isDuration = scalesByNumpyType[numpyTypes[column.name]]
			}
			if leaf.as.Kind == record.Time {
				scale = leaf.as.Scale
			}
			if isDuration && (leaf.as.Kind == record.Int || leaf.as.Kind == record.Time) {
				leaf.as, leaf.decode, hasDuration = record.Type{Kind: record.Text}, newDurationDecoder(scale), true
			}
		}
		if hasDuration {
			notes = append(notes, fmt.Sprintf("the column %s has durations, which are read as ISO 8601 text "+
				"such as PT36H30M0.5S", column.name))
		}
	}
	return notes
}

// newDurationDecoder reads ticks of 10^-scale seconds. Each part of a negative duration has the sign, which is the
// form that PostgreSQL's interval and Java's Duration parse.
func newDurationDecoder(scale int) decoder {
	ticksPerSecond := uint64(math.Pow10(scale))
	return func(ticks int64, _ string) (record.Value, error) {
		sign, magnitude := "", uint64(ticks)
		if ticks < 0 {
			sign, magnitude = "-", -magnitude
		}
		seconds, fraction := magnitude/ticksPerSecond, magnitude%ticksPerSecond
		text := []byte("PT")
		if hours := seconds / 3600; hours > 0 {
			text = fmt.Appendf(text, "%s%dH", sign, hours)
		}
		if minutes := seconds / 60 % 60; minutes > 0 {
			text = fmt.Appendf(text, "%s%dM", sign, minutes)
		}
		if seconds%60 > 0 || fraction > 0 || magnitude == 0 {
			decimals := strings.TrimRight(fmt.Sprintf(".%0*d", scale, fraction), ".0")
			text = fmt.Appendf(text, "%s%d%sS", sign, seconds%60, decimals)
		}
		return record.NewText(string(text)), nil
	}
}
