package csv

import (
	"errors"
	"regexp"
	"strings"
)

var (
	markupStart = regexp.MustCompile(`^\s*<[\pL?!]`)
	// markupEvidence tells markup from a header such as <TICKER>,<DATE>.
	markupEvidence = regexp.MustCompile(`(?i)<\?xml|<!doctype|<html|</\pL|/>`)
	jsonStart      = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"[^"]*"\s*:`)
)

// refuseOtherFormats returns an error for text whose lines could be split, but are not the rows of a table.
func refuseOtherFormats(sample string) error {
	start := sample[:min(len(sample), 4<<10)]
	switch {
	case markupStart.MatchString(start) && markupEvidence.MatchString(sample):
		return errors.New("line 1: this is XML or HTML, which is not supported: convert it to CSV, JSON or xlsx")
	case jsonStart.MatchString(start):
		return errors.New("line 1: this is JSON, not CSV: set format to json or jsonl on the connection")
	case strings.HasPrefix(start, "%PDF-"):
		return errors.New("line 1: this is PDF, which is not supported: convert it to CSV, JSON or xlsx")
	default:
		return nil
	}
}
