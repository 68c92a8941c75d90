package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector/document"
	"github.com/sluice/sluice/internal/record"
)

// page is one answer with a list of records.
type page struct {
	records []string
	body    string
	from    url.URL
	status  int
	header  http.Header
	// listPath is the path of the records in body.
	listPath string
	signs
}

// signs are what an answer shows of the pages after it.
type signs struct {
	// link is the URL of the next page: the Link header's, or one in the body such as OData's.
	link string
	// more and done name the member that says so, if one does.
	more, done string
	// flagged says that more names a flag, which cannot be mistaken as a stray cursor can.
	flagged bool
	// total and pages count the records and the pages in all, or are -1.
	total, pages int64
	counter      string
	// mayCountPage is set if total is named count and is within the page, since many APIs so count one page.
	mayCountPage bool
}

// hasListTotal reports whether total is known to count the whole list.
func (s signs) hasListTotal() bool { return s.total >= 0 && !s.mayCountPage }

func (s *Session) readPage(ctx context.Context, c *collection, r request) (*page, error) {
	a, err := s.do(ctx, r)
	if err != nil {
		return nil, err
	}
	p := &page{from: a.from, status: a.status, header: a.header, total: -1, pages: -1}
	if p.body, err = s.json(r, a); err != nil || a.status == http.StatusNoContent {
		return p, err
	}
	if p.body == "" {
		return nil, s.fault(r, "the answer is empty, and a list of records was expected")
	}
	if reportsError(p.body) {
		return nil, s.quoting(r, a, "the answer reports an error")
	}
	list, listPath, complaint := c.listIn(p.body)
	if complaint != "" {
		return nil, s.quoting(r, a, complaint)
	}
	if list != "null" {
		p.records = document.Items(list)
	}
	p.listPath = listPath
	p.read(c, a.header)
	return p, nil
}

var usualLists = []string{"data", "items", "results", "records", "value"}

// listIn returns the list of records in an answer and its path, or else what is wrong.
func (c *collection) listIn(body string) (list, listPath, complaint string) {
	if c.Records != "" {
		list, found := document.At(body, c.Records)
		if !found || (list[0] != '[' && list != "null") {
			return "", "", fmt.Sprintf("the answer has no list at %s, which is where records leads", c.Records)
		}
		return list, c.Records, ""
	}
	if body[0] == '[' {
		return body, "", ""
	}
	var names []string
	if body[0] == '{' {
		for name, member := range record.JSONMembers(body) {
			if member[0] == '[' && (strings.EqualFold(name, c.name) || slices.Contains(usualLists, name)) {
				list, names = member, append(names, name)
			}
		}
	}
	if len(names) != 1 {
		return "", "", "set records to where the answer has its list of records"
	}
	return list, names[0], ""
}

var (
	linkInHeader = regexp.MustCompile(`<([^>]*)>((?:[^<"]|"[^"]*")*)`)
	relNext      = regexp.MustCompile(`(?i);\s*rel\s*=\s*(?:"(?:[^"]*\s)?next(?:\s[^"]*)?"|next\s*(?:[;,]|$))`)
	// leadsOn matches a member that is named as a link to the next page, and whose value starts as a URL does.
	leadsOn     = regexp.MustCompile(`(?i)(?:^|[._@])next[_-]?(?:page|records)?[_-]?(?:link|ur[il])?(?:\.(?:href|link|ur[il]))?="(?:https?:|/|\\/|\?)|odata\.nextLink="[^"]`)
	totalNames  = []string{"total", "totalcount", "totalresults", "totalrecords", "totalitems", "totalelements", "totalentries", "totalsize", "count", "odatacount"}
	pagesNames  = []string{"totalpages", "pagecount", "pages", "lastpage"}
	moreNames   = []string{"hasmore", "more", "hasnext", "hasnextpage", "moreresults", "morerecords", "istruncated"}
	lastNames   = []string{"islast", "last", "done", "islastpage", "endofstream"}
	nextNames   = []string{"after", "cursor", "continuation", "continuationtoken", "scrollid"}
	punctuation = strings.NewReplacer("_", "", "-", "", "@", "", ".", "")
)

// read notes the signs that an entity's paging names, and those that APIs commonly give.
func (p *page) read(c *collection, header http.Header) {
	for _, found := range linkInHeader.FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		if relNext.MatchString(found[2]) {
			p.link = found[1]
		}
	}
	for name := range header {
		if plain, ok := strings.CutPrefix(name, "X-"); ok && header.Get(name) != "" {
			p.note("the header "+name, strings.TrimPrefix(strings.TrimPrefix(plain, "Wp-"), "Pagination-"), header.Get(name))
		}
	}
	if match := contentRangeTotal.FindStringSubmatch(header.Get("Content-Range")); match != nil {
		p.note("the header Content-Range", "total", match[1])
	}
	p.search("", p.body)
	if flag, found := at(p.body, c.paging.More); found {
		if p.more, p.done, p.flagged = c.paging.More, "", true; isBlank(flag) {
			p.more, p.done = "", c.paging.More
		}
	}
	if c.paging.Total != "" {
		total, _ := at(p.body, c.paging.Total)
		p.total = -1
		p.note(c.paging.Total, "total", total)
	}
}

// search looks through the objects of an answer, and not into its lists.
func (p *page) search(path, object string) {
	const deepest = 3
	if object[0] != '{' || strings.Count(path, ".") > deepest {
		return
	}
	for name, member := range record.JSONMembers(object) {
		if p.link == "" && leadsOn.MatchString(path+name+"="+member[:min(len(member), len(`"https:`))]) {
			p.link = record.FromJSON(member).Raw()
		}
		if member[0] != '[' {
			p.note(path+name, name, member)
			p.search(path+name+".", member)
		} else if p.link == "" && path+name != p.listPath {
			p.link = findNextLink(member)
		}
	}
}

// contentRangeTotal matches a Content-Range that counts records and not bytes.
var contentRangeTotal = regexp.MustCompile(`^(?:[^b]\D*)?[\d*-]+/(\d+)$`)

// findNextLink returns the target of the relation next in an array of link objects, or "".
func findNextLink(array string) string {
	for _, link := range record.JSONMembers(array) {
		if strings.EqualFold(getString(link, "rel", "relation"), "next") {
			return getString(link, "href", "url", "uri")
		}
	}
	return ""
}

// getString returns the first of the named members of object that is a string, or "".
func getString(object string, names ...string) string {
	for _, name := range names {
		if member, found := document.At(object, name); found && member[0] == '"' {
			return record.FromJSON(member).Raw()
		}
	}
	return ""
}

func (p *page) note(path, name, value string) {
	name = punctuation.Replace(strings.ToLower(name))
	number, notNumber := strconv.ParseInt(strings.Trim(value, `"`), 10, 64)
	switch {
	case slices.Contains(totalNames, name) && notNumber == nil && (name != "count" || p.total < 0):
		p.total, p.counter = number, path
		p.mayCountPage = name == "count" && number <= int64(len(p.records))
	case slices.Contains(pagesNames, name) && notNumber == nil:
		p.pages = number
	case slices.Contains(moreNames, name) && value == "false", slices.Contains(lastNames, name) && value == "true":
		p.done = path
	case slices.Contains(moreNames, name) && value == "true", slices.Contains(lastNames, name) && value == "false":
		p.more, p.flagged = path, true
	case (strings.HasPrefix(name, "next") && !strings.Contains(name, "sync") || slices.Contains(nextNames, name)) && !isBlank(value),
		name == "offset" && notNumber != nil && !isBlank(value): // Airtable's cursor
		p.more = path
	}
}

// beyond names what shows that there are more than so many records and pages, or returns "".
func (s signs) beyond(records, pages int64) string {
	switch {
	case s.done != "":
		return ""
	case s.more != "":
		return s.more
	case s.link != "":
		return "a link to the next page"
	case s.total > records:
		return s.counter
	case s.pages > pages:
		return "a count of pages"
	default:
		return ""
	}
}

// at is document.At for a path that may be empty, and in which -1 is the last item of a list.
func at(body, path string) (string, bool) {
	if path == "" || body == "" {
		return "", false
	}
	if before, after, ok := strings.Cut("."+path+".", ".-1."); ok {
		list, found := document.At(body, strings.TrimPrefix(before, "."))
		if !found || list[0] != '[' || isBlank(list) {
			return "null", found
		}
		items := document.Items(list)
		return document.At(items[len(items)-1], strings.TrimSuffix(after, "."))
	}
	return document.At(body, path)
}
