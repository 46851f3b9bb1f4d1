package templates

import (
	"fmt"
	"math"

	"github.com/fencepost/fencepost/internal/record"
)

// The plot's area, in the units of its viewBox.
const plotLeft, plotRight, plotTop, plotBottom = 40, 268, 14, 122

const mostTicks = 6

// chart is a job's spend after each step, as shares of its bounds.
type chart struct {
	Bound, Half float64 // the heights of all and of half of a bound
	Points      []chartPoint
}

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

	bounds, top := rec.Start.Writ.Bounds, 1.0
	shares := func(s record.Spend) (cost, time float64) {
		return shareOf(s.Cost, bounds.Cost), shareOf(s.WallClock.Seconds(), bounds.WallClock.Seconds())
	}
	for _, point := range points {
		cost, time := shares(point.Spend)
		top = max(top, cost, time)
	}
	height := func(share float64) float64 { return math.Round(plotBottom - share/top*(plotBottom-plotTop)) }
	for i := range points {
		cost, time := shares(points[i].Spend)
		points[i].X = math.Round(plotLeft + float64(i*(plotRight-plotLeft))/float64(len(points)-1))
		points[i].Cost, points[i].Time = height(cost), height(time)
	}
	return &chart{Bound: height(1), Half: height(0.5), Points: points}
}

func shareOf(used, bound float64) float64 {
	if bound <= 0 {
		return 0
	}
	return used / bound
}
