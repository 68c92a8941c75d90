package mapping_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

func TestTheExamplesOfBlocksGiveWhatTheirPageSays(t *testing.T) {
	once(t, func(w *world) {
		content, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "blocks.md"))
		w.must(err)
		page, _, _ := strings.Cut(string(content), "\n## reply") // a service runs that one
		w.dst.Exec(regexp.MustCompile("(?s)```sql\n(.*?)```").FindStringSubmatch(page)[1])
		w.connections = "db: {url: '" + w.dst.URL + "'}"
		examples := regexp.MustCompile("(?s)```yaml\n(.*?)```\n\n`([^\n]*)`\n").FindAllStringSubmatch(page, -1)
		if sections := strings.Count(page, "\n## "); len(examples) != sections {
			w.Fatalf("the page has %d sections and %d examples", sections, len(examples))
		}
		for _, example := range examples {
			w.dst.Exec("DELETE FROM out")
			w.must(w.play("query: {from: db.orders, as: order}\nblocks:\n" + example[1]).err)
			w.dst.Expect("SELECT k || ' ' || v FROM out ORDER BY 1", strings.Split(example[2], "`, `")...)
		}
	})
}
