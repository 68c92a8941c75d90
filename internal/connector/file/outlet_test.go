package file_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/file"
	"github.com/sluice/sluice/internal/record"
)

// press is one target file, and the attempts at writing it.
type press struct {
	*testing.T
	connector.Outlet
	cfg      connector.Config
	attempts int64
}

func newPress(t *testing.T, name string, settings connector.TextFormat) *press {
	t.Helper()
	p := &press{T: t, cfg: connector.Config{URL: "file:" + name, Dir: t.TempDir(), Text: settings}}
	var err error
	p.Outlet, err = file.OpenOutlet(p.cfg, "t")
	p.sound(err)
	return p
}

func (p *press) sound(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *press) tag() connector.Tag {
	p.attempts++
	return connector.Tag{Work: "work", Fence: connector.Fence{Run: 1, Attempt: p.attempts}}
}

func (p *press) begin(columns ...connector.Field) connector.Draft {
	p.Helper()
	if columns == nil {
		columns = []connector.Field{{Name: "n", Type: record.Type{Kind: record.Int}}}
	}
	draft, err := p.Begin(p.tag(), columns)
	p.sound(err)
	return draft
}

func (p *press) resume(from connector.Extent) connector.Draft {
	p.Helper()
	draft, err := p.Continue(p.Context(), p.tag(), from)
	p.sound(err)
	return draft
}

func (p *press) add(draft connector.Draft, numbers ...int64) connector.Extent {
	p.Helper()
	for _, n := range numbers {
		p.sound(draft.Add([]record.Value{record.NewInt(n)}))
	}
	extent, err := draft.Flush()
	p.sound(errors.Join(err, draft.Sync()))
	return extent
}

func (p *press) publish(draft connector.Draft) {
	p.Helper()
	p.add(draft)
	p.sound(draft.Finish(p.Context()))
	p.sound(draft.Publish())
	draft.Close()
	p.Clear(p.tag())
}

func (p *press) content() string {
	p.Helper()
	content, err := os.ReadFile(p.Path())
	p.sound(err)
	return string(content)
}

// readBack reads the file as a source with the same settings would.
func (p *press) readBack() (names []string, rows [][]record.Value) {
	p.Helper()
	session, err := file.Open(p.cfg)
	p.sound(err)
	entity, err := session.Describe(p.Context(), "t")
	p.sound(err)
	cursor, err := session.Scan(p.Context(), connector.Query{Entity: entity, Columns: entity.Columns})
	p.sound(err)
	defer cursor.Close()
	for page := (connector.Page{}); !page.Last; {
		page, err = cursor.Next(p.Context(), connector.Limit{Rows: 100, Bytes: 1 << 20})
		if p.sound(err); len(page.Faults) > 0 {
			p.Fatalf("%q has the faults %v", p.content(), page.Faults)
		}
		for i := range page.Rows.Len() {
			rows = append(rows, page.Rows.Row(i))
		}
	}
	return connector.Names(entity.Columns), rows
}

func (p *press) expectNumbers(want string) {
	p.Helper()
	if _, rows := p.readBack(); fmt.Sprint(slices.Concat(rows...)) != want {
		p.Errorf("the file has %v, want %s", rows, want)
	}
	if entries, _ := os.ReadDir(p.cfg.Dir); len(entries) != 1 {
		p.Errorf("the folder has %v", entries)
	}
}

func everyFormat(t *testing.T, test func(p *press)) {
	t.Parallel()
	for _, name := range []string{"t.csv", "t.tsv.gz", "t.json", "t.jsonl.gz", "t.parquet", "t.xlsx"} {
		t.Run(name, func(t *testing.T) { test(newPress(t, name, connector.TextFormat{})) })
	}
}

func TestADraftGoesOnFromItsCheckpoint(t *testing.T) {
	everyFormat(t, func(p *press) {
		draft := p.begin()
		committed := p.add(draft, 1, 2)
		p.add(draft, 98, 99)
		draft.Close()

		draft = p.resume(committed)
		committed = p.add(draft, 3)
		p.sound(draft.Finish(p.Context()))
		draft.Close()
		if p.Stamp() != "" {
			p.Fatal("the file is there before it is published")
		}
		p.publish(p.resume(committed))
		p.expectNumbers("[1 2 3]")
	})
}

func TestAFrozenAttemptNeitherDamagesTheDraftNorPublishes(t *testing.T) {
	everyFormat(t, func(p *press) {
		frozen := p.begin()
		committed := p.add(frozen, 1)
		successor := p.resume(committed)
		committed = p.add(successor, 2, 3)

		p.add(frozen, 97, 98, 99)
		_ = frozen.Finish(p.Context())
		frozen.Close()
		if _, err := p.Continue(p.Context(), connector.Tag{Work: "work", Fence: connector.Fence{Run: 1}}, committed); !errors.Is(err, connector.ErrFenced) {
			p.Errorf("an earlier attempt went on, with %v", err)
		}
		p.Clear(connector.Tag{Work: "work", Fence: connector.Fence{Run: 1, Attempt: 1}})

		p.sound(successor.Finish(p.Context()))
		if published, err := p.Seal(p.tag(), committed); published || err != nil {
			p.Fatalf("the seal gave %t, %v", published, err)
		}
		if err := successor.Publish(); !errors.Is(err, connector.ErrFenced) || p.Stamp() != "" {
			p.Fatalf("a sealed attempt published, with %v", err)
		}
		successor.Close()
		p.publish(p.resume(committed))
		p.expectNumbers("[1 2 3]")
	})
}

func TestAPublishedDraftIsNotTakenForALostOne(t *testing.T) {
	everyFormat(t, func(p *press) {
		killed := p.begin()
		committed := p.add(killed, 1)
		p.sound(killed.Finish(p.Context()))
		p.sound(killed.Publish())
		defer killed.Close()
		if stamp := p.Stamp(); stamp != killed.Stamp() {
			p.Errorf("the stamp is %s, and was to be %s", stamp, killed.Stamp())
		}
		if published, err := p.Seal(p.tag(), committed); !published || err != nil {
			p.Errorf("the seal gave %t, %v", published, err)
		}
		draft := p.resume(committed)
		p.sound(errors.Join(draft.Finish(p.Context()), draft.Publish()))
		draft.Close()
		p.Clear(p.tag())
		p.expectNumbers("[1]")
	})
}

func TestAStopEndsAnAssemblyAndLosesNothing(t *testing.T) {
	for _, name := range []string{"t.parquet", "t.xlsx"} {
		p := newPress(t, name, connector.TextFormat{})
		draft := p.begin()
		committed := p.add(draft, 1)
		stopped, stop := context.WithCancel(t.Context())
		stop()
		if err := draft.Finish(stopped); !errors.Is(err, context.Canceled) {
			t.Errorf("%s was finished, with %v", name, err)
		}
		draft.Close()
		p.publish(p.resume(committed))
		p.expectNumbers("[1]")
	}
}

func TestAGzipFileIsOneMemberHoweverManyAttemptsWroteIt(t *testing.T) {
	p := newPress(t, "t.csv.gz", connector.TextFormat{})
	draft := p.begin()
	committed := p.add(draft, 1)
	draft.Close()
	draft = p.resume(committed)
	p.add(draft, 2)
	p.publish(draft)
	unpacker, err := gzip.NewReader(strings.NewReader(p.content()))
	p.sound(err)
	unpacker.Multistream(false)
	if text, err := io.ReadAll(unpacker); string(text) != "n\n1\n2\n" || err != nil {
		t.Errorf("the first member is %q, %v", text, err)
	}
}

func TestAFileKeepsItsPermissionsAndItsLink(t *testing.T) {
	everyFormat(t, func(p *press) {
		link, elsewhere := p.Path(), filepath.Join(p.TempDir(), "real")
		p.sound(errors.Join(os.WriteFile(elsewhere, nil, 0o600), os.Chmod(elsewhere, 0o440), os.Symlink(elsewhere, link)))
		var err error
		p.Outlet, err = file.OpenOutlet(p.cfg, "t")
		p.sound(err)
		draft := p.begin()
		p.add(draft, 1)
		if desk, err := os.Stat(filepath.Join(filepath.Dir(elsewhere), ".real.sluice")); err != nil || desk.Mode().Perm() != 0o700 {
			p.Errorf("the work in progress is in %v, %v", desk, err)
		}
		p.publish(draft)
		p.expectNumbers("[1]")
		if info, _ := os.Lstat(elsewhere); info.Mode() != 0o440 || info.Size() == 0 {
			p.Errorf("the file is %v, of %d bytes", info.Mode(), info.Size())
		}
	})
}

func TestALongAbandonedDraftGoesWhenItsFolderIsNextWritten(t *testing.T) {
	p := newPress(t, "t.csv", connector.TextFormat{})
	for name, age := range map[string]time.Duration{"old.csv": 31 * 24 * time.Hour, "recent.csv": 29 * 24 * time.Hour} {
		other, err := file.OpenOutlet(connector.Config{URL: "file:" + name, Dir: p.cfg.Dir}, "t")
		p.sound(err)
		draft, err := other.Begin(p.tag(), []connector.Field{{Name: "n"}})
		p.sound(err)
		p.add(draft, 1)
		draft.Close()
		left, _ := filepath.Glob(filepath.Join(p.cfg.Dir, "."+name+".sluice", "*"))
		p.sound(os.Chtimes(left[0], time.Time{}, time.Now().Add(-age)))
	}
	p.publish(p.begin())
	if left, _ := filepath.Glob(filepath.Join(p.cfg.Dir, ".*")); len(left) != 1 || filepath.Base(left[0]) != ".recent.csv.sluice" {
		t.Errorf("the folder has %q", left)
	}
}

func TestAnEntityNamesAFileInItsFolder(t *testing.T) {
	dir := connector.RealPath(t.TempDir())
	for _, c := range []struct {
		url, entity string
		settings    connector.TextFormat
		want        string
	}{
		{"out", "orders", connector.TextFormat{}, "out/orders.csv"},
		{"v1.2/", "a.b", connector.TextFormat{Format: "parquet"}, "v1.2/a.b.parquet"},
		{"out", "orders", connector.TextFormat{Separator: '\t', Gzip: true}, "out/orders.tsv.gz"},
		{"out", "orders.JSONL.gz", connector.TextFormat{}, "out/orders.JSONL.gz"},
		{"out", "a.json", connector.TextFormat{Format: "csv"}, "out/a.json.csv"},
		{"one.txt", "../any", connector.TextFormat{}, "one.txt"},
		{"out", "..", connector.TextFormat{}, "hidden"},
		{"out", `a\b`, connector.TextFormat{}, "a file's name cannot"},
		{"out", "/etc/x", connector.TextFormat{}, "a file's name cannot"},
		{"out", strings.Repeat("a", 240), connector.TextFormat{}, "too long"},
		{"out", "a", connector.TextFormat{Format: "xlsx", Gzip: true}, "cannot be gzipped"},
		{"one.csv", "a", connector.TextFormat{Gzip: true}, "must end in .gz"},
		{"one.xlsm", "a", connector.TextFormat{}, "no macros"},
		{"one.XML", "a", connector.TextFormat{}, "writes no .xml files"},
		{"one.csv.zst", "a", connector.TextFormat{}, "writes no .zst files"},
		{"one.db", "a", connector.TextFormat{Format: "csv"}, "one.db"},
		{"one.xls", "a", connector.TextFormat{}, ".xlsx"},
	} {
		outlet, err := file.OpenOutlet(connector.Config{URL: "file:" + c.url, Dir: dir, Text: c.settings}, c.entity)
		if (err == nil && outlet.Path() != filepath.Join(dir, c.want)) || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s in %s gave %v, %v, want %s", c.entity, c.url, outlet, err, c.want)
		}
	}
}

func TestWhatIsNotTextIsNotReplacedByCSVUnasked(t *testing.T) {
	p := newPress(t, "shop.data", connector.TextFormat{})
	p.sound(os.WriteFile(p.Path(), []byte("SQLite format 3\x00"), 0o600))
	if _, err := file.OpenOutlet(p.cfg, "t"); err == nil || !strings.Contains(err.Error(), "is not text") {
		t.Errorf("opening it gave %v", err)
	}
}

func TestAStoredSolutionWritesOnlyWithinItsFolder(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	cfg := connector.Config{URL: "file:out", Dir: root, Confine: &connector.Confinement{Root: root}}
	p := &press{T: t}
	p.sound(errors.Join(os.Mkdir(filepath.Join(root, "out"), 0o700), os.WriteFile(filepath.Join(outside, "a.csv"), nil, 0o600),
		os.Symlink(filepath.Join(outside, "a.csv"), filepath.Join(root, "out", "a.csv")), os.Symlink(outside, filepath.Join(root, "out", ".b.csv.sluice"))))
	if _, err := file.OpenOutlet(cfg, "a"); err == nil || !strings.Contains(err.Error(), "outside the Agent's --dir") {
		t.Errorf("a link out of the folder gave %v", err)
	}
	outlet, err := file.OpenOutlet(cfg, "b")
	p.sound(err)
	if _, err := outlet.Begin(p.tag(), []connector.Field{{Name: "n"}}); err == nil {
		t.Error("a draft was begun through a link")
	}
	if left, _ := os.ReadDir(outside); len(left) != 1 {
		t.Errorf("the folder outside has %v", left)
	}
}

func texts(values ...string) (row []record.Value) {
	for _, value := range values {
		row = append(row, record.NewText(value))
	}
	return row
}

func textFields(names ...string) (fields []connector.Field) {
	for _, name := range names {
		fields = append(fields, connector.Field{Name: name, Type: record.Type{Kind: record.Text}})
	}
	return fields
}

func TestCSVComesBackAsItWent(t *testing.T) {
	values := append(texts("", " ", "NULL", `\N`, `\.`, " x ", `\x`, "null", "a,b", "a;b", "a|b", "a\tb", "\n", "\r", "a\r\nb", `"`, `""`, "é", "\u00a0", "\ufeff",
		"Total", "1", "2", "3", "007", "=1+1", "'", "'=", "-1", "a;=1", "a,'=1", "\n\"-", ";'", "TRUE", "sep=;", "a", "b", "2026", "2027"), record.Value{}, record.Value{}, record.Value{}, record.Value{})
	settings := []connector.TextFormat{{}, {Separator: ';'}, {Separator: '\t'}, {Encoding: "utf-16le"}, {Spreadsheet: true}, {Spreadsheet: true, Separator: ';'}}
	rapid.Check(t, func(r *rapid.T) {
		p := newPress(t, rapid.SampledFrom([]string{"t.csv", "t.csv.gz"}).Draw(r, "file"), rapid.SampledFrom(settings).Draw(r, "settings"))
		names := rapid.SampledFrom([][]string{{"a"}, {"a b"}, {"a", "b"}, {"a b", "c d"}, {"a,b", "c", "=d"}, {"2026", "2027"}}).Draw(r, "names")
		rows := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(values), len(names), len(names)), 1, 6).Draw(r, "rows")
		draft := p.begin(textFields(names...)...)
		for _, row := range rows {
			p.sound(draft.Add(row))
		}
		p.publish(draft)
		if gotNames, got := p.readBack(); !slices.Equal(gotNames, names) || !slices.EqualFunc(got, rows, slices.Equal) {
			r.Fatalf("%q came back as %q, %q", p.content(), gotNames, got)
		}
	})
}

func TestCSVIsSpeltAsItsConnectionSays(t *testing.T) {
	day := record.NewDate(20849)
	row := append(texts("é", "007", "=A1", " @x", "12"), record.NewDecimal("-1.50"), day, record.NewClock(record.Timestamp, day.Int()*86400+60, 5e8), record.NewBytes(nil), record.Value{}, record.NewInt(1e15+1))
	const header = "a,b,c,d,e,f,g,h,i,j,k"
	for want, settings := range map[string]connector.TextFormat{
		header + "\né,007,=A1,\" @x\",12,-1.50,2027-01-31,2027-01-31 00:01:00.5,\\x,,1000000000000001\n":                 {},
		"\ufeff" + header + "\r\né,'007,'=A1,' @x,'12,-1.50,2027-01-31,2027-01-31 00:01:00.5,\\x,,'1000000000000001\r\n": {Spreadsheet: true},
		header + "\n\xe9,007,=A1,\" @x\",12,\"-1,50\",31.01.2027,31.01.2027 00:01:00.5,\\x,,1000000000000001\n":          {Encoding: "windows-1252", Notation: record.Notation{Point: ',', DateFormat: "DD.MM.YYYY"}},
	} {
		p := newPress(t, "t.csv", settings)
		draft := p.begin(textFields(strings.Split(header, ",")...)...)
		if err := draft.Add(slices.Concat(texts("\xff"), row[1:])); !connector.IsRejected(err) {
			t.Errorf("what is not text gave %v", err)
		}
		p.sound(draft.Add(row))
		if p.publish(draft); p.content() != want {
			t.Errorf("the file is %q, want %q", p.content(), want)
		}
	}
}

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	for text, want := range map[string]string{
		"12": "'12", "SEPT2": "'SEPT2", "5 Mai": "'5 Mai", "1:30 PM": "'1:30 PM", "$5": "'$5", "true": "'true", "#N/A": "'#N/A", "#DIV/0!": "'#DIV/0!",
		"a;=1+1": `"a;'=1+1"`, "a\t@b": "\"a\t'@b\"", "a\n\"+1": "\"a\n\"\"'+1\"", "a;'=1": `"a;''=1"`,
		"a,-1": `"a,-1"`, "a; - b": `"a; - b"`, "May": "May", "E4": "E4", "5 Market St": "5 Market St", "#1": "#1", "[1]": "[1]",
	} {
		p := newPress(t, "t.csv", connector.TextFormat{Spreadsheet: true})
		draft := p.begin(textFields("a", text)...)
		p.sound(draft.Add(texts("b", text)))
		p.publish(draft)
		content := strings.Replace(p.content(), `"a",`, "a,", 1) // a row that repeats a name may get the file marked as exact
		if content != "\ufeffa,"+want+"\r\nb,"+want+"\r\n" {
			t.Errorf("the file is %q, want %s as a name and as a value", p.content(), want)
		}
	}
}

func TestOnlyAFileThatNeedsItSaysThatItIsExact(t *testing.T) {
	total, plain, remark := texts("Total", "3"), texts("x", "1"), []record.Value{record.NewText("x"), {}}
	sum := []record.Value{{}, record.NewInt(3)}
	for _, c := range []struct {
		header string
		rows   [][]record.Value
	}{
		{`"a",b`, [][]record.Value{plain, plain, plain, total}},
		{`"a",b`, [][]record.Value{plain, plain, plain, total, remark, remark, remark}},
		{`"a",b`, [][]record.Value{plain, plain, plain, sum}},
		{`"a",b`, [][]record.Value{plain, plain, plain, {record.NewJSON(`"Total of"`), total[1]}}},
		{`"a",b`, [][]record.Value{texts("a", "b"), plain}},
		{`"a",b`, [][]record.Value{plain, plain, plain, total, plain}}, // a resumed draft cannot rule out a subtotal
		{`"a",b`, [][]record.Value{plain, plain, plain, total, remark, remark, remark, remark}},
		{`a,b`, [][]record.Value{plain, plain, plain, sum, plain}},
		{`a,b`, [][]record.Value{sum, plain, plain, plain, sum, sum}},
	} {
		p := newPress(t, "t.csv", connector.TextFormat{})
		draft := p.begin(textFields("a", "b")...)
		for _, row := range c.rows {
			p.sound(draft.Add(row))
			committed := p.add(draft)
			draft.Close()
			draft = p.resume(committed)
		}
		p.publish(draft)
		if _, rows := p.readBack(); !strings.HasPrefix(p.content(), c.header+"\n") || len(rows) != len(c.rows) {
			t.Errorf("the file is %q and gives %d rows, want the header %s", p.content(), len(rows), c.header)
		}
	}
}

func TestWrittenRowThatResemblesASubtotalIsReadBack(t *testing.T) {
	dataRow := texts("x", "1")
	for dataRowCount, expectedHeader := range map[int]string{3: "a,b\n", 150: `"a",b` + "\n"} {
		rows := slices.Repeat([][]record.Value{dataRow}, dataRowCount)
		rows = slices.Concat(rows, [][]record.Value{texts("Total", fmt.Sprint(dataRowCount))}, rows)
		p := newPress(t, "t.csv", connector.TextFormat{})
		draft := p.begin(textFields("a", "b")...)
		for _, row := range rows {
			p.sound(draft.Add(row))
		}
		p.publish(draft)
		if _, readRows := p.readBack(); !strings.HasPrefix(p.content(), expectedHeader) || len(readRows) != len(rows) {
			t.Errorf("%.20q gives %d rows, expected %q and %d", p.content(), len(readRows), expectedHeader, len(rows))
		}
	}
}
