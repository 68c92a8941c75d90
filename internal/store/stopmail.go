package store

import (
	"strconv"
	"strings"
)

const recipientSeparator = ".recipient-"

// FormatStopMailID returns the ID of a run's stop mail to one recipient. The first recipient's is runID itself.
func FormatStopMailID(runID string, recipientIndex int) string {
	if recipientIndex == 0 {
		return runID
	}
	return runID + recipientSeparator + strconv.Itoa(recipientIndex)
}

// IsStopMailOf reports whether m is the stop mail of the run runID, to any recipient.
func (m Mail) IsStopMailOf(runID string) bool {
	prefix, _, _ := strings.Cut(m.ID, recipientSeparator)
	return prefix == runID
}
