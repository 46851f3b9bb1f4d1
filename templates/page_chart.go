package templates

import (
	"fmt"
	"math"
	"slices"

	"github.com/fencepost/fencepost/internal/record"
)

// The plot's area, in the units of its viewBox.
const plotLeft, plotRight, plotTop, plotBottom = 40, 268, 14, 122

const mostTicks = 6

// chart is a job's spend after each step, as shares of its bounds.
type chart struct {
	Levels []chartLevel
	Points []chartPoint
}

// chartLevel is a line across the plot.
type chartLevel struct {
	Label string
	Y     float64
	Bound bool
}

// scales are the shares that the plot's height can stand for. On the bound's own, a cheap job would lie flat on the floor.
var scales = []float64{0.01, 0.02, 0.05, 0.1, 0.2, 1}

type chartPoint struct {
	Step          string
	Tick          string // its label on the axis, if it has one
	Spend         record.Spend
	X, Cost, Time float64
}

// chartOf returns nil for a job that has spent nothing.
func chartOf(rec record.Record, now record.Spend) *chart {
	if rec.Start == nil || now == (record.Spend{}) {
		return nil
	}
	points := []chartPoint{{Step: "Start", Tick: "start"}}
	every := len(rec.Rounds)/mostTicks + 1
	for _, round := range rec.Rounds {
		point := chartPoint{Step: fmt.Sprint("Round ", round.Number), Spend: round.Spend}
		if round.Number%every == 0 {
			point.Tick = fmt.Sprint(round.Number)
		}
		points = append(points, point)
		if review := rec.ReviewOf(round.Number); review != nil {
			points = append(points, chartPoint{Step: fmt.Sprint("Review of round ", round.Number), Spend: review.Spend})
		}
	}
	if rec.Ending == nil {
		points = append(points, chartPoint{Step: "Now", Spend: now})
	} else if now.Cost != points[len(points)-1].Spend.Cost || len(points) == 1 {
		points = append(points, chartPoint{Step: "End", Spend: now})
	}

	bounds, top := rec.Start.Writ.Bounds, 0.0
	shares := func(s record.Spend) (cost, time float64) {
		return shareOf(s.Cost, bounds.Cost), shareOf(s.WallClock.Seconds(), bounds.WallClock.Seconds())
	}
	for _, point := range points {
		cost, time := shares(point.Spend)
		top = max(top, cost, time)
	}
	scale := 1.0
	if i := slices.IndexFunc(scales, func(scale float64) bool { return top <= scale }); i >= 0 {
		scale, top = scales[i], scales[i]
	}
	height := func(share float64) float64 { return math.Round(plotBottom - share/top*(plotBottom-plotTop)) }
	for i := range points {
		cost, time := shares(points[i].Spend)
		points[i].X = math.Round(plotLeft + float64(i*(plotRight-plotLeft))/float64(len(points)-1))
		points[i].Cost, points[i].Time = height(cost), height(time)
	}
	level := func(share float64) chartLevel {
		if share == 1 {
			return chartLevel{"bound", height(share), true}
		}
		return chartLevel{Label: fmt.Sprintf("%.3g%%", 100*share), Y: height(share)}
	}
	return &chart{Levels: []chartLevel{level(0), level(scale / 2), level(scale)}, Points: points}
}

func shareOf(used, bound float64) float64 {
	if bound <= 0 {
		return 0
	}
	return used / bound
}
