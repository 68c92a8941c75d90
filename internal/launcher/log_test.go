package launcher

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheLogIsBoundedAndKeepsItsLatestEntries(t *testing.T) {
	t.Chdir(t.TempDir())
	file, err := os.Create(logFile)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	const size, perPart = mostLog / 64, 64
	entries := func(from, to int) string {
		var text strings.Builder
		for i := from; i < to; i++ {
			fmt.Fprintf(&text, "%*d\n", size-1, i)
		}
		return text.String()
	}
	log := Log(file)
	for i := range 3*perPart + 5 {
		fmt.Fprint(log, entries(i, i+1))
	}
	for name, want := range map[string]string{logFile + ".1": entries(2*perPart, 3*perPart), logFile: entries(3*perPart, 3*perPart+5)} {
		if got, _ := os.ReadFile(name); string(got) != want {
			t.Errorf("%s has %d bytes, and not the %d that were written to it last", name, len(got), len(want))
		}
	}
}
