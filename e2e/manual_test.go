package e2e

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testenv"
)

// manual returns the text of each page, by its path in the checkout.
func manual(t *testing.T) map[string]string {
	pages := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, err := fs.Glob(os.DirFS(testenv.Root()), pattern)
		must(t, err)
		for _, path := range paths {
			pages[path] = read(t, filepath.Join(testenv.Root(), path))
		}
	}
	return pages
}

// listings returns a page's blocks of code in one language.
func listings(page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestGettingStartedDoesWhatItSays(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	steps := strings.Split(strings.Join(listings(manual(t)["docs/getting-started.md"], "console"), ""), "$ sluice ")[1:]
	equal(t, "whether the page has its steps", len(steps) > 10, true)
	for _, step := range steps {
		line, shown, _ := strings.Cut(step, "\n")
		command, remark, _ := strings.Cut(line, "#")
		if command == "serve &" {
			u.serve()
			continue
		}
		p, code := u.start(strings.Fields(command)...), exitCompleted
		if strings.Contains(remark, "Ctrl-C") {
			p.says("Running")
			p.signal(os.Interrupt)
			code = exitStopped
		}
		printed := p.exits(code).stdout.String()
		for piece := range strings.SplitSeq(shown, "…") {
			contains(t, printed, strings.TrimSpace(piece))
		}
	}
}

func TestTheManualsDefinitionsRun(t *testing.T) {
	t.Parallel()
	u, pages := newUser(t).with("SHOP_URL=sqlite:shop.db", "ERP_URL=sqlite:erp.db"), manual(t)
	u.open("shop.db").Exec(`
		CREATE TABLE customers (id INTEGER PRIMARY KEY, company TEXT, city TEXT, tier TEXT);
		CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, status TEXT, amt TEXT, amount INTEGER, card_number TEXT, updated_at TIMESTAMP);
		CREATE TABLE audit_log (line TEXT);
		INSERT INTO customers VALUES (1, 'Example Bakery', 'Dresden', 'gold');
		INSERT INTO orders VALUES (7, 1, 'paid', '9.5', 100, '4111', '2027-01-01 09:00:00'), (8, 1, 'draft', '1', 10, NULL, NULL)`)
	erp := u.open("erp.db")
	erp.Exec("CREATE TABLE invoices (order_id INTEGER PRIMARY KEY, amount TEXT, priority TEXT)")
	define := func(page string) string {
		u.write(page+".yaml", listings(pages["docs/"+page+".md"], "yaml")[0])
		return page + ".yaml"
	}

	u.sluice(exitCompleted, "run", define("integration"))
	erp.Expect("SELECT * FROM invoices", "7|119.00|high", "8|11.90|high")

	u.open("shop.db").Exec("ALTER TABLE orders DROP COLUMN amount")
	u.sluice(exitCompleted, "run", define("replication"))
	lake := u.open("lake.db")
	lake.Expect("SELECT id, amount FROM shop_orders", "7|9.5")
	lake.Expect("SELECT count(*) FROM sqlite_schema WHERE name = 'audit_log'", "0")

	u.write("inbox/prices_1.csv", "sku,price\nFL-01,22.00\n")
	earlier := time.Now().Add(-time.Hour)
	must(t, os.Chtimes(filepath.Join(u.dir, "inbox", "prices_1.csv"), earlier, earlier))
	u.sluice(exitCompleted, "run", define("files"))
	lake.Expect("SELECT * FROM prices", "FL-01|22.00")

	contains(t, u.sluice(exitCompleted, "check", define("services")).stdout.String(), "GET /services/crm/customers/{id}")
	u.sluice(exitCompleted, "apply", define("pools"))
}

var (
	documentedCommand = regexp.MustCompile("(?m)(?:^|[`(]|\\$ |&& )sluice((?: [a-z]+){1,2})([^`#\n]*)")
	documentedFlag    = regexp.MustCompile(`[ \[](--[a-z-]+)`)
)

func TestTheManualNamesOnlyCommandsAndFlagsThatExist(t *testing.T) {
	t.Parallel()
	u, help := newUser(t), map[string]string{}
	for path, page := range manual(t) {
		for _, match := range documentedCommand.FindAllStringSubmatch(page, -1) {
			words := strings.Fields(match[1])
			if !slices.Contains([]string{"user", "token", "pool"}, words[0]) {
				words = words[:1]
			}
			command := strings.Join(words, " ")
			if help[command] == "" {
				help[command] = u.sluice(exitCompleted, append(words, "--help")...).stdout.String()
				contains(t, help[command], "sluice "+command)
			}
			for _, flag := range documentedFlag.FindAllStringSubmatch(match[2], -1) {
				if !strings.Contains(help[command], flag[1]+" ") && !strings.Contains(help[command], flag[1]+"[=") {
					t.Errorf("%s: sluice %s has no %s", path, command, flag[1])
				}
			}
		}
	}
	equal(t, "whether the commands were found", len(help) > 20, true)
}

var (
	link        = regexp.MustCompile(`\]\(([^:)#]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
	inBackticks = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
)

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	t.Parallel()
	pages := manual(t)
	for path, page := range pages {
		if path != "README.md" && !strings.Contains(pages["README.md"], "]("+path) {
			t.Errorf("the README does not lead to %s", path)
		}
		for _, match := range link.FindAllStringSubmatch(inBackticks.ReplaceAllString(page, ""), -1) {
			target := filepath.Join(filepath.Dir(path), cmp.Or(match[1], filepath.Base(path)))
			_, err := os.Stat(filepath.Join(testenv.Root(), target))
			isAnchor := func(title []string) bool {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == match[2]
			}
			if err != nil || (match[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(pages[target], -1), isAnchor)) {
				t.Errorf("%s: %s leads nowhere", path, match[0][1:])
			}
		}
	}
}
