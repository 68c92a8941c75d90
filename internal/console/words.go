package console

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sluice/sluice/workflows/wire"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"asset": func(name string) string { return assetFolder() + name },
		"count": humanize.Comma, "tally": func(n int) string { return humanize.Comma(int64(n)) }, "plural": plural,
		"when": when, "clock": clock, "prose": prose, "took": took, "span": span, "rate": rate, "clip": clip,
		"label": label, "badge": badge, "title": capital, "limit": limit,
	}
}

func plural(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, "")
}

// when writes a time in UTC, which the script puts into the viewer's zone.
func when(t time.Time) template.HTML { return timeElement(t, "", wire.Time{Time: t}.Text()) }

// clock is when without the day.
func clock(t time.Time) template.HTML {
	return timeElement(t, " data-clock", t.UTC().Format("15:04:05 UTC"))
}

// timeElement, badge and prose are the only sources of HTML besides the templates. Only prose takes anybody's text.
func timeElement(t time.Time, attribute, text string) template.HTML {
	if t.IsZero() {
		return `<span class="faint">–</span>`
	}
	return template.HTML(`<time datetime="` + t.UTC().Format(time.RFC3339) + `"` + attribute + `>` + text + `</time>`)
}

var (
	writtenTime = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC`)
	// forTerminals is advice that a link on the page takes the place of.
	forTerminals = regexp.MustCompile(`'sluice failed [a-z0-9-]+' lists the failed records\.`)
)

// prose writes a run's details as text, but for the times in them.
func prose(details string) template.HTML {
	escaped := template.HTMLEscapeString(strings.TrimSpace(forTerminals.ReplaceAllString(details, "")))
	return template.HTML(writtenTime.ReplaceAllStringFunc(escaped, func(written string) string {
		if t, err := time.Parse("2006-01-02 15:04:05 UTC", written); err == nil {
			return string(when(t))
		}
		return written
	}))
}

var labels = map[string]string{
	string(wire.InProgress): "In progress", string(wire.CompletedSuccessfully): "Completed", string(wire.CompletedWithErrors): "With errors",
	string(wire.FatalError): "Fatal error",
}

// label words a result or a status.
func label(phase any) string {
	name := fmt.Sprint(phase)
	return cmp.Or(labels[name], name)
}

func badge(phase any) template.HTML {
	return template.HTML(`<span class="badge ` + template.HTMLEscapeString(fmt.Sprint(phase)) + `">` + template.HTMLEscapeString(label(phase)) + `</span>`)
}

// took returns how long a run has taken, or has so far.
func took(run wire.Run) time.Duration {
	return max(cmp.Or(run.EndedAt.Time, time.Now()).Sub(run.StartedAt.Time), 0)
}

// span writes a length of time in no more than two units.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < 10*time.Second:
		return humanize.FtoaWithDigits(d.Seconds(), 1) + " s"
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
	case d < day:
		return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
	default:
		return fmt.Sprintf("%d d %d h", d/day, d%day/time.Hour)
	}
}

// rate writes records a second.
func rate(records int64, d time.Duration) string {
	if records == 0 || d <= 0 {
		return "–"
	}
	return figure(float64(records)/d.Seconds()) + "/s"
}

// figure keeps two digits of a small number, and all those before the point of a large one.
func figure(n float64) string {
	if n >= 10 || n <= 0 {
		return humanize.Comma(int64(math.Round(n)))
	}
	scale := math.Pow(10, 1-math.Floor(math.Log10(n)))
	return humanize.Ftoa(math.Round(n*scale) / scale)
}

// clip keeps a value of megabytes from filling a page.
func clip(most int, text string) string {
	if clipped := fmt.Sprintf("%.*s", most, text); len(clipped) < len(text) {
		return clipped + "…"
	}
	return text
}

func capital(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

func closed(text string) string { return strings.TrimSuffix(text, ".") + "." }

// sentence makes one of an error's words.
func sentence(text string) string { return closed(capital(text)) }
