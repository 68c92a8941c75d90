package httpapi

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/record"
)

// APIs signal further pages in any number of ways, so the metadata of a page that leads to no other is presumed to be
// such a signal unless it is recognised as descriptive. A name that is missing from these lists causes an error that
// paging: none resolves, and never a truncated list.
var (
	// pagingWords override descriptiveWords, as in next_id.
	pagingWords = strings.Fields(`next cursor continue continuation marker bookmark scroll after before more offset
		page pages paging pagination range locator resume token start from last until truncated partial remaining`)
	// completionWords name a flag that is true on the last page.
	completionWords = strings.Fields(`last done complete completed finished final end eof exhausted all`)
	// countWords name a number that is descriptive unless it exceeds the page's record count.
	countWords = strings.Fields(`count total size length num number found results records items rows returned hits`)
	// pageSizeWords name the capacity of a page.
	pageSizeWords = strings.Fields(`limit per pagesize top`)
	// descriptiveWords end the name of a member that describes the request, the server or the data.
	descriptiveWords = strings.Fields(`status ok success code message msg description title name kind type object
		version api schema context self request trace correlation transaction etag server generated source query
		timestamp time date at of updated modified took elapsed duration ms runtime warnings copyright license currency
		locale language timezone region environment cache cached`)
	// descriptiveHeaderWords are in the names of standard headers and of those that proxies add.
	descriptiveHeaderWords = strings.Fields(`id rate ratelimit quota content accept access allow vary connection keep
		transfer age expires pragma cookie via security policy options protection powered cf amz amzn alt report
		reporting nel link served envoy robots policies prefetch cluster timer timing latency traceparent tracestate
		forwarded upstream backend host varnish scopes expect ua upgrade`)

	word = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)
	// plainText matches a value that is too ordinary to be a cursor.
	plainText = regexp.MustCompile(`^"[\pL ,.!'-]*"$`)
	// countHeader matches the name of a header that may count the whole list.
	countHeader = regexp.MustCompile(`(?i)(?:count|total|results|records|items|rows)$`)
	// unrelatedHeader matches the headers that have one of pagingWords in another sense.
	unrelatedHeader = regexp.MustCompile(`(?i)rate-?limit|quota|[cx]srf|auth|session|access|modified|cache|speed|` +
		`nextjs|accept-range|content-range|request|refresh`)
)

func splitWords(name string) []string {
	words := word.FindAllString(name, -1)
	for index := range words {
		words[index] = strings.ToLower(words[index])
	}
	return words
}

func containsAny(words, vocabulary []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(vocabulary, word) })
}

// metadataMember is a value in a response's envelope that is not an object.
type metadataMember struct {
	path  string
	words []string
	value string
}

// envelope is a page and its metadata.
type envelope struct {
	*page
	members []metadataMember
	// mayBeFull is set if the record count is a usual page size, which makes any unrecognised metadata suspect.
	mayBeFull bool
	// hasSpareCapacity is set if the page states a size that its records do not fill.
	hasSpareCapacity bool
	// ignoresCounts is set by total: none.
	ignoresCounts bool
}

// findUnrecognisedMetadata names a part of the response that may signal further pages, or returns "".
func findUnrecognisedMetadata(p *page, ignoresCounts bool) string {
	recordCount := len(p.records)
	isPowerOfTwo := recordCount >= 16 && recordCount&(recordCount-1) == 0
	e := &envelope{page: p, ignoresCounts: ignoresCounts}
	e.mayBeFull = recordCount > 0 && (recordCount%10 == 0 || recordCount%25 == 0 || isPowerOfTwo)
	if strings.HasPrefix(p.body, "{") {
		e.collectMembers("", p.body)
	}
	if p.done != "" || p.pages >= 0 || slices.ContainsFunc(e.members, metadataMember.marksEnd) {
		return ""
	}
	// Even a member named total may count only this page, so it does not explain a cursor.
	hasTotal := p.hasListTotal()
	e.mayBeFull = e.mayBeFull && !hasTotal
	e.hasSpareCapacity = hasTotal || slices.ContainsFunc(e.members, func(m metadataMember) bool {
		size, isNumber := m.parseNumber()
		return isNumber && size > int64(recordCount) && m.isPageSize()
	})
	if p.status == http.StatusPartialContent && !hasTotal {
		return "the status 206 Partial Content"
	}
	for _, m := range e.members {
		if !e.isDescriptive(m, hasTotal) {
			return m.path
		}
	}
	return e.findUnrecognisedHeader(hasTotal)
}

func (e *envelope) collectMembers(prefix, object string) {
	const maxDepth = 8
	for name, value := range record.JSONMembers(object) {
		switch path := prefix + name; {
		case path == e.listPath, strings.HasPrefix(e.listPath, path+".") && value[0] == '[':
		case value[0] == '{' && strings.Count(path, ".") < maxDepth && !isCursorObject(name, value):
			e.collectMembers(path+".", value)
		default:
			e.members = append(e.members, metadataMember{path: path, words: splitWords(name), value: value})
		}
	}
}

// isCursorObject reports whether an object is itself a position, as LastEvaluatedKey is, and not a group of members.
func isCursorObject(name, object string) bool {
	words := splitWords(name)
	isGroup := containsAny(words, []string{"page", "pages", "paging", "pagination"}) && !slices.Contains(words, "next")
	return !isBlank(object) && !isGroup && containsAny(words, pagingWords)
}

// marksEnd reports whether the member states that no page follows.
func (m metadataMember) marksEnd() bool {
	return slices.Contains(m.words, "next") && (m.value == "null" || m.value == `""`) ||
		m.value == "true" && len(m.words) <= 2 && containsAny(m.words, completionWords)
}

func (m metadataMember) parseNumber() (int64, bool) {
	number, err := strconv.ParseInt(strings.Trim(m.value, `"`), 10, 64)
	return number, err == nil
}

func (m metadataMember) isPageSize() bool {
	return containsAny(m.words, pageSizeWords) || slices.Equal(m.words, []string{"page", "size"})
}

// hasDescriptiveName judges a name by its last word. An ID or a URL is judged by what it belongs to, as in request_id.
func (m metadataMember) hasDescriptiveName() bool {
	words := m.words
	if len(words) > 0 && slices.Contains([]string{"id", "url", "href"}, words[len(words)-1]) {
		words = words[:len(words)-1]
		if len(words) == 0 {
			return true
		}
	}
	return len(words) > 0 && slices.Contains(descriptiveWords, words[len(words)-1])
}

func (e *envelope) isDescriptive(m metadataMember, hasTotal bool) bool {
	number, isNumber := m.parseNumber()
	switch {
	case m.value == "false":
		return !containsAny(m.words, completionWords)
	case isBlank(m.value), containsAny(m.words, []string{"sync", "delta"}): // a sync token leads to later changes
		return true
	case m.isPageSize() && isNumber, isNumber && number <= 1 && containsAny(m.words, []string{"page", "start", "from"}):
		return e.hasSpareCapacity
	case hasTotal && (isNumber || strings.Contains(m.value, "/")): // positions and links within a complete list
		return true
	case containsAny(m.words, pagingWords) && !containsAny(m.words, []string{"updated", "modified"}):
		return false
	case isNumber && containsAny(m.words, countWords):
		return number <= int64(len(e.records)) || e.ignoresCounts
	case m.hasDescriptiveName(), e.echoesRequest(m), isLinkArray(m.value):
		return true
	default:
		return hasTotal || !e.mayBeFull && (plainText.MatchString(m.value) || strings.HasPrefix(m.value, "[{"))
	}
}

// echoesRequest reports whether the member repeats a parameter of the request.
func (e *envelope) echoesRequest(m metadataMember) bool {
	return slices.ContainsFunc(parseQuery(e.from.RawQuery), func(p param) bool {
		_, value := p.split()
		return value == record.FromJSON(m.value).String()
	})
}

// isLinkArray reports whether value is an array of link objects, in which findNextLink has found no next page.
func isLinkArray(value string) bool {
	return value[0] == '[' && getString(value, "0.rel", "0.relation") != "" && !strings.Contains(value, `"next"`)
}

func (e *envelope) findUnrecognisedHeader(hasTotal bool) string {
	for _, name := range slices.Sorted(maps.Keys(e.header)) {
		value, words := e.header.Get(name), splitWords(name)
		number, isNumber := metadataMember{value: value}.parseNumber()
		isPosition := slices.ContainsFunc(words, isPagingWordCompound) && (!hasTotal || !isNumber)
		isLargerCount := countHeader.MatchString(name) && number > int64(len(e.records)) && !e.ignoresCounts
		isPagingHeader := (isPosition || isLargerCount && !hasTotal) && !unrelatedHeader.MatchString(name)
		isUnknown := name == "Content-Range" ||
			!containsAny(words, slices.Concat(descriptiveWords, descriptiveHeaderWords, countWords))
		if !isBlank(value) && (isPagingHeader || isUnknown && e.mayBeFull) {
			return "the header " + name
		}
	}
	return ""
}

// isPagingWordCompound reports whether word starts or ends with one of pagingWords. A header's name has no camel case.
func isPagingWordCompound(word string) bool {
	return slices.ContainsFunc(pagingWords, func(pagingWord string) bool {
		return strings.HasPrefix(word, pagingWord) || strings.HasSuffix(word, pagingWord)
	})
}
