package console

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/store"
)

// A chart's paths are in a box of this size, which the page stretches.
const chartWidth, chartHeight = 1000, 100

// chart is values over time, from zero up.
type chart struct {
	// Summary says in words what it shows.
	Summary             string
	From, Middle, Until time.Time
	// Ticks label the top, the middle and the bottom.
	Ticks  [3]string
	Series []series
	// Marks are upright lines, by their x.
	Marks []string
}

type series struct {
	Name string
	// Line and Area are the data of SVG paths.
	Line, Area string
}

type point struct {
	at    time.Time
	value float64
}

type curve struct {
	name   string
	points []point
}

// newChart returns one whose top is no lower than least.
func newChart(from, until time.Time, least float64, curves ...curve) *chart {
	top := least
	for _, c := range curves {
		for _, p := range c.points {
			top = max(top, p.value)
		}
	}
	top = roundUp(top)
	c := &chart{From: from, Middle: from.Add(until.Sub(from) / 2), Until: until, Ticks: [3]string{figure(top), figure(top / 2), "0"}}
	for _, curve := range curves {
		var line strings.Builder
		for _, p := range curve.points {
			fmt.Fprintf(&line, "%s,%.1f ", c.x(p.at), chartHeight*(1-p.value/top))
		}
		if n := len(curve.points); n > 0 {
			area := fmt.Sprintf("M%s,%d %s%s,%[2]dZ", c.x(curve.points[0].at), chartHeight, line.String(), c.x(curve.points[n-1].at))
			c.Series = append(c.Series, series{curve.name, "M" + line.String(), area})
		}
	}
	return c
}

func (c *chart) x(at time.Time) string {
	return fmt.Sprintf("%.1f", chartWidth*min(max(at.Sub(c.From).Seconds()/c.Until.Sub(c.From).Seconds(), 0), 1))
}

// roundUp returns a round number whose half is round too.
func roundUp(n float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(n)))
	steps := []float64{1, 2, 4, 6, 8, 10}
	at, _ := slices.BinarySearch(steps, n/unit)
	return steps[min(at, len(steps)-1)] * unit
}

// rates turns a run's samples into records a second, over even stretches of time.
func rates(samples []store.Sample) []point {
	const mostStretches, shortest = 60, 500 * time.Millisecond
	first, last := samples[0], samples[len(samples)-1]
	whole := last.At.Sub(first.At)
	stretches := max(min(int(whole/shortest), mostStretches), 1)
	stretch := whole / time.Duration(stretches)
	var points []point
	for i := range stretches {
		from := first.At.Add(stretch * time.Duration(i))
		points = append(points, point{from.Add(stretch / 2), (countAt(samples, from.Add(stretch)) - countAt(samples, from)) / stretch.Seconds()})
	}
	return slices.Concat([]point{{first.At, points[0].value}}, points, []point{{last.At, points[stretches-1].value}})
}

// countAt takes the records between two samples to have come evenly.
func countAt(samples []store.Sample, at time.Time) float64 {
	next, _ := slices.BinarySearchFunc(samples, at, func(s store.Sample, at time.Time) int { return s.At.Compare(at) })
	next = min(max(next, 1), len(samples)-1)
	before, after := samples[next-1], samples[next]
	return float64(before.Processed) + float64(after.Processed-before.Processed)*at.Sub(before.At).Seconds()/after.At.Sub(before.At).Seconds()
}
